package source

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/job"
)

var asNode = Options{Value: job.IgnoreValue}

func mustPrepare(t *testing.T, code string, opts Options) *Program {
	t.Helper()
	program, err := Prepare(code, opts)
	if err != nil {
		t.Fatalf("Prepare(%.200q): %v", code, err)
	}
	return program
}

func refusal(t *testing.T, code string, opts Options) *job.Error {
	t.Helper()
	_, err := Prepare(code, opts)
	failed, ok := errors.AsType[*job.Error](err)
	if !ok {
		t.Fatalf("Prepare(%.200q) = %v, want a *job.Error", code, err)
	}
	return failed
}

var plainJavaScript = []string{
	``,
	`console.log("héllo 😀") // comment`,
	"a\r\nb\r\n",
	`for (let i = 0; i < n && j > (k); i++) x = a < b, c > d`,
	`x = a ? (b) : c => d`,
	`x = a ? b ? (c) : d => e : f`,
	`switch (a) { case (b): c => d }`,
	`if (a) /re/.test(b); else x = y / z / w; {} /[/]\//v.exec("")`,
	"x = () => {}\n/re/.test(y)",
	"x = () => {}\n(y)",
	"x = `a${`b${{c: 1}.c}`}\\${`",
	`class A extends B { static #a = 1; static { this.b = #a in A } get; set; static async *[x]() {} 'k' = 2; ` +
		`static = 1 }`,
	"class A { declare\n x; readonly\n y; private() {} get\n *g() {} }",
	`var type, of, async, declare, namespace, abstract, as, let, using, yield; type = async(of) + namespace`,
	"type\nfoo\nusing\nbar\na\n!b",
	`for (using of x); for (async.a of b); for (const [a, , ...b] in c); for await (const {a = 1, ...b} of c);`,
	`import a, * as b from 'a' with {type: 'json'}; import {default as c, 'x y' as d, type, as as e} from 'b'; ` +
		`export {c as 'y z'}`,
	`import type from 'a'; import source from 'b'; export * as default from 'c'`,
	`x = 1_000n + .5e-3 + 0xFFn + 1..toString() + a?.[0]?.(1)?.b + (a ?.5 : 1); x ??= y >>>= z >= 1`,
	`function* g() { yield; yield* a; yield /re/; x = yield } async function* h() { for await (a of b) await a }`,
	`label: for (;;) { continue label } do x(); while (0) y(); new new A()(); new.target; new A`,
	`({a = 1, b: [c] = [], get, async, async *d() {}, get e() {}, 1: 2, [f]: 3, ...g} = h)`,
	`var \u0061b, \u{62}, ℮ = 1, 变量; var ab; function ab() {}`,
	`require('a'); function f(await) { return await + await(1) }`,
	"[" + strings.Repeat("a < b, ", 5000) + "]",
	"x = 1" + strings.Repeat(" + a.b()", 20000),
}

func TestPlainJavaScriptIsUnchanged(t *testing.T) {
	for _, code := range plainJavaScript {
		if program := mustPrepare(t, code, asNode); program.Code != code || program.Mapped() {
			t.Errorf("Prepare(%.200q) = %.200q", code, program.Code)
		}
	}
}

func TestWrappingIsRemoved(t *testing.T) {
	for code, want := range map[string]string{
		"\uFEFF#!/usr/bin/env node\r\na":   "///usr/bin/env node\r\na",
		"\n```js\na\n```\n":                "\n\na\n",
		"```\r\n#!node\r\na```":            "\r\n//node\r\na",
		"````ts title\nx = '```'\n````":    "\nx = '```'\n",
		"~~~js\na\n~~~":                    "\na\n",
		"```js\na":                         "\na",
		"~~~a\nb":                          "~~~a\nb",
		"x = `\n\\`\\`\\`js\n\\`\\`\\`\n`": "x = `\n\\`\\`\\`js\n\\`\\`\\`\n`",
	} {
		if got := mustPrepare(t, code, asNode).Code; got != want {
			t.Errorf("Prepare(%q) = %q, want %q", code, got, want)
		}
	}
}

func TestModuleKind(t *testing.T) {
	for code, want := range map[string]bool{
		`1`:                                         true,
		`require('a')`:                              false,
		`module.exports = 1`:                        false,
		`require('a'); await 1`:                     true,
		`require('a'); for await (a of b);`:         true,
		`require('a'); import.meta.url`:             true,
		`require('a'); export {}`:                   true,
		`require('a'); import 'b'`:                  true,
		`require('a'); import('b')`:                 false,
		`require('a'); async () => await 1`:         false,
		`require('a'); 'import x from "y"' //await`: false,
		"'require(1)'; /require(1)/; a.require(1)":  true,
		"`${require('a')}`":                         false,
		`import type A from 'a'; require('b')`:      false,
		`import a = require('a'); export = a`:       false,
	} {
		if got := mustPrepare(t, code, asNode).Module; got != want {
			t.Errorf("Prepare(%q).Module = %t", code, got)
		}
	}
}

func TestImports(t *testing.T) {
	program := mustPrepare(t, "import a from 'a'; export * from \"b\"; import type T from 'types'; import(`c`, {});"+
		"require('\\x64'); require('a'); require('e' + f); require(`${g}`); x.require('h'); let y: import('i').T = a",
		asNode)
	if want := []string{"a", "b", "c", "d"}; !slices.Equal(program.Imports, want) || !program.UsesRequire {
		t.Errorf("Imports = %q, UsesRequire = %t", program.Imports, program.UsesRequire)
	}
}

// erasable pairs TypeScript with what is left of it, but for spaces.
var erasable = map[string]string{
	`id<A>(5); new Map<string, Array<number>>(); f<<T>(a: T) => ` +
		`T>(g)`: `id(5);newMap();f(g)`,
	`let a: Array<Array<1>>= [], b!: -1 | 'x'; a![0]!.b = <const T,>(c?: T): ` +
		`c is T => c`: `leta=[],b;a[0].b=(c)=>c`,
	`x = a ? (b: T): U => c : d; y = (a as any as T[]) satisfies ` +
		`U`: `x=a?(b)=>c:d;y=(a)`,
	`function f<T extends {a?(): void}>(this: A, ...b: [c?: 1, ...d: T[]]): ` +
		`asserts b {}`: `functionf(...b){}`,
	"function f(a: 1): 1\nfunction f(a) {}": ";\nfunctionf(a){}",
	"a\ntype T<U> = U extends [infer V extends 1] ? {-readonly [K in V as `x${K}`]+?: 1} : " +
		"typeof a.b\n(c)": "a\n;\n(c)",
	"interface A<in out T> extends B<T>, C { new (): A; readonly [k: string]: 1\n get a(): 1 }": ";\n",
	"a as T\n(b)":                 "a;\n(b)",
	"x = (a): {\nb: 1} => a":      "x=(a\n)=>a",
	"x = async <T,\n>(a: T) => a": "x=async(\na)=>a",
	`abstract class A<T> extends B<T> implements C, D { private static readonly a?: T = 1; declare b: 1; ` +
		`abstract c(): void; [k: string]: 1; d(): void; d<T>(e?) {} }`: `classAextendsB{;statica=1;;;;;d(e){}}`,
	`declare const a: 1; declare module 'm' { export default 1; ` +
		`import b from 'b' } declare global { var c } declare enum E {}`: `;;;;`,
	`namespace N.M { export type T = 1 } export interface I {} export default interface J {} export type {T} ` +
		`from 't'`: `;;;;`,
	`import {a, B, type C} from 'a'; import D from 'd'; import {e} from 'e'; a as B | D; type F = 1; ` +
		`export {F, a}`: `import{a,}from'a';;import'e';a;;export{a}`,
	`import a, * as B from 'a'; try { a } catch (e: unknown) {} for (const x: ` +
		`B.T of y);`: `importa,*asBfrom'a';try{a}catch(e){}for(constxofy);`,
}

func TestTypesAreErasedInPlace(t *testing.T) {
	for code, want := range erasable {
		program := mustPrepare(t, code, asNode)
		if got := strings.ReplaceAll(program.Code, " ", ""); got != want || len(program.Code) != len(code) ||
			program.Mapped() {
			t.Errorf("Prepare(%q) = %q, want %q", code, program.Code, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for code, want := range map[string]string{
		"a\n  b c":                  "Unexpected identifier 'c' 2:5",
		"```js\r\nlet x = ;\r\n```": "Unexpected token ';' 2:9",
		"'😀'; f(1":                  "missing ) after argument list 1:10",
		"if (a) {":                  "Unexpected end of input 1:9",
		"x = 'a\n'":                 "Invalid or unexpected token 1:5",
		"x = “a”":                   "Invalid or unexpected token 1:5",
		"x = /a":                    "Invalid regular expression: missing / 1:5",
		"const a = 1; let a":        "Identifier 'a' has already been declared 1:18",
		"const a":                   "Missing initializer in const declaration 1:7",
		"a + b = 1":                 "Invalid left-hand side in assignment 1:1",
		"try {} a":                  "Missing catch or finally after try 1:8",
		"function f() { await g() }": "await is only valid in async functions and the top level bodies of " +
			"modules 1:16",
		"let a: number = 1\nlet b: = 2": "Unexpected token '=' 2:8",
		"import 'a'; if (a) return":     "Illegal return statement 1:20",
		"enum E {}\nx = a / b; break c": `There is no containing label named "c" 2:18`,
	} {
		err := refusal(t, code, asNode)
		frame := err.Stack[0].String()
		if got := err.Message + " " + strings.TrimPrefix(frame, "/workspace/index.js:"); got != want ||
			err.Code != job.CodeSyntax || err.Name != "SyntaxError" {
			t.Errorf("Prepare(%q): %s, want %s", code, got, want)
		}
	}
	if got, want := refusal(t, "a\nlet x = ;\nb", asNode).Hint, "2 | let x = ;\n            ^"; got != want {
		t.Errorf("hint = %q, want %q", got, want)
	}
	if hint := refusal(t, "x = <a href='b'>c</a>", asNode).Hint; !strings.Contains(hint, "JSX") {
		t.Errorf("hint = %q", hint)
	}
}

func TestPositionsAreThoseOfTheCodeAsSent(t *testing.T) {
	for _, code := range []string{
		"here()",
		"'😀é'; if (a) return 1; here()",
		"import a from 'a'\r\nif (a) return\r\nexport default 1; let b: T = here(); return 2",
		"if (a) return 1\n  import {here} from 'a'",
		"require('a'); try { return here() } finally {}",
		"```ts\nenum E { A }\nif (a) return /x/\nconst x: E = 1 / 2 + /é/.y + here()\n```",
		"class A { constructor(private a: string) {\n\n  here() } }\nawait using b = c",
	} {
		program := mustPrepare(t, code, Options{})
		prepared := positionOf(program.Code, strings.LastIndex(program.Code, "here"))
		line, column := program.Position(prepared.line, prepared.column)
		if want := positionOf(code, strings.Index(code, "here")); (position{line, column}) != want {
			t.Errorf("Prepare(%q): here is at %d:%d, want %v", code, line, column, want)
		}
	}
}

func TestStripTypes(t *testing.T) {
	if program, err := StripTypes("/workspace/a.cts", "exports.a = 1 as number", nil); err != nil || program.Module {
		t.Errorf("StripTypes = %+v, %v", program, err)
	}
	_, err := StripTypes("/workspace/a.ts", "let a: = 1", nil)
	if failed, ok := errors.AsType[*job.Error](err); !ok || failed.Stack[0].File != "/workspace/a.ts" {
		t.Errorf("StripTypes: %v", err)
	}
}

func BenchmarkPrepare(b *testing.B) {
	for name, code := range map[string]string{
		"hello": `console.log("hello")`,
		"types": `const greeting: string = "hello"; console.log(greeting)`,
		"enum":  `enum Greeting { Hello } console.log(Greeting.Hello)`,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Prepare(code, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestEndsInValue(t *testing.T) {
	for code, want := range map[string]bool{
		"1 + 1": true, "f(); function f() {}": true, "enum E { A }; E.A": true, "if (a) return require('a')": true,
		"": false, "let a = 1": false, "require('a'); return": false, "function f() { return 1 }": false,
	} {
		for _, options := range []Options{{}, asNode} {
			if got := mustPrepare(t, code, options).EndsInValue; got != want {
				t.Errorf("%q, %+v: got %v", code, options, got)
			}
		}
	}
}
