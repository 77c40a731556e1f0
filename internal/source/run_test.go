package source_test

import (
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

func TestPreparedCodeRuns(t *testing.T) {
	sandbox, err := jsandbox.New(jsandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer sandbox.Close()
	const imports = "import { format } from 'node:util'\n"
	for _, c := range []struct{ code, want string }{
		// A last expression.
		{"2 + 2 // comment", "4"},
		{"console.log(1); 2, 3;;", "1\n3"},
		{"main(); async function main() { return 4 }", "4"},
		{"1; let a = 2", ""},
		{"if (true) 1", ""},
		{"'a' as string\ntype T = 1", "a"},
		{"const f = () => {}\n;[1].length", "1"},

		// Returns in a module.
		{"return", ""},
		{"return\n1", ""},
		{"if (1) return 1; else return 2\n3", "1"},
		{"if (0) return 1\n(2)", ""},
		{"if (0) return 1;\n2", "2"},
		{"a: for (;;) switch (1) { case 1: return [1].map((x) => { return x + 1 })[0] }", "2"},
		{"try { return 1 } catch { console.log('caught') } finally { console.log(0) }", "0\n1"},
		{"try { return 1 } finally { return 2 }", "2"},
		{"setTimeout(() => console.log(2)); if (1) return await 1; console.log('no')", "1\n2"},
		{"if (1) return format('%d', f()); function f() { return 1 }\n" + imports, "1"},
		{
			imports + "export const a = 1; export { a as b }; export * from 'node:util'\n" +
				"export default class {}\nif (a) return format('%d', a)",
			"1",
		},
		{"export default function f() { return import.meta.url }\nif (f) return f()", "file:///workspace/index.js"},

		// Returns in CommonJS.
		{"require('util'); if (1) return this === module.exports; 2", "true"},
		{"'use strict'; require('util'); try { return 1 } finally { return (function () { return !this })() }", "true"},

		// TypeScript.
		{"const id = <A>(a: A) => a; type A = 1; id<A>(5)", "5"},
		{"const f = (a: number): number => a; f.toString()", "(a        )         => a"},
		{"import { format, InspectOptions } from 'node:util'; const o: InspectOptions = {}; format(1)", "1"},
		{"import { Shape } from 'not-installed'; const s: Shape = 1; s", "1"},
		{"1 + 1 as number * 3", "6"},
		{"enum E { A = 4 / 2, B }; /a/.test('a') ? E[E.B] + E.A : 0", "B2"},
		{"enum E { A }", ""},
		{imports + "namespace N { export const a = 1 }\nif (N.a) return format('%d', await N.a)\n2", "1"},
		{"enum E {}; if (1) return\nconsole.log('no')", ""},
		{
			"class A { static self = A; constructor(private a: number, readonly b = 2) {} };" +
				"A.name + JSON.stringify(new A(1))",
			`A{"a":1,"b":2}`,
		},
		{"enum E {}; const f = 1; { function f() {} return f.name }", "f"},
		{"import util = require('node:util'); util.format('%d', <number>1)", "1"},
		{"{ using a = { [Symbol.dispose]() { console.log('disposed') } }; if (a) return 1 }", "disposed\n1"},
		{"await using a = { async [Symbol.asyncDispose]() { console.log('disposed') } }; 1", "disposed\n1"},
		{"const twice = (f: () => number) => () => 2 * f(); class A { @twice one() { return 1 } }; new A().one()", "2"},
	} {
		result, err := sandbox.Run(t.Context(), job.Job{Code: c.code, Value: job.PrintValue})
		if err != nil || result.Error != nil || strings.TrimSuffix(result.Stdout, "\n") != c.want {
			t.Errorf("%s\n got: %q, %v, %v\nwant: %q", c.code, result.Stdout, result.Error, err, c.want)
		}
	}
}
