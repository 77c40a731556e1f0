package outline

import (
	"strings"
	"testing"
)

const sample = "\ufeff" + `import { A } from './a';
/** Starts one. */
export declare function start<T extends { a: 1 }, U>(
  /** Where. */ url: 'http://a', done?: () => void): Promise<T>;
export type Mode =
  | 'a;'
  | 'b'
export const version: string
export class Server<T = {}> extends Base implements A, B {
  private secret;
  /** Listens. */
  listen(port: number): this;
  listen(path: string): this;
  get type(): string;
}
declare module "./index" { interface Static { chunk(): void } }`

var declarations = Parse(sample, "declare module \"./index\" {\r\n interface Static { zip(): void } }")

func TestOutlineGivesTheMostThatFits(t *testing.T) {
	const full = `export declare function start<T extends { a: 1 }, U>( url: 'http://a', done?: () => void): Promise<T>;
export type Mode = | 'a;' | 'b'
export const version: string
export class Server<T = {}> extends Base implements A, B {
 listen(port: number): this;
 listen(path: string): this;
 get type(): string;
}
declare module "./index" {
 interface Static {
  chunk(): void
  zip(): void
 }
}
`
	if got := declarations.Outline(1000); got != full {
		t.Errorf("got\n%s", got)
	}
	const names = "start, Mode, version\nServer:\n listen, type\n./index:\n Static:\n  chunk, zip\n"
	if got := declarations.Outline(100); got != names {
		t.Errorf("got\n%s", got)
	}
}

func TestSymbol(t *testing.T) {
	for name, want := range map[string]string{
		"Server.listen": "// Server.listen\n/** Listens. */\nlisten(port: number): this;\nlisten(path: string): " +
			"this;\n",
		"_.zip": "// ./index.Static.zip\nzip(): void\n",
		"start": "// start\n/** Starts one. */\nexport declare function start<",
		"lisen": `// No declaration is named "lisen". The nearest are: listen, `,
	} {
		if got := declarations.Symbol(name, 1000); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func FuzzOutline(f *testing.F) {
	for _, seed := range []string{sample, "class A {", "}", "/*", "'", ">", "a\n", strings.Repeat("module a {", 99)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed := Parse(text)
		if got := max(len(parsed.Outline(200)), len(parsed.Symbol("a", 200))); got > 200 {
			t.Errorf("%d bytes", got)
		}
	})
}
