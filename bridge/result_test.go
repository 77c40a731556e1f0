package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/upstreamtest"
	"github.com/jsandbox/jsandbox/job"
)

// parrot returns a server whose tools answer with the text and the structured content that they are given.
func parrot() *upstreamtest.Server {
	s := upstreamtest.New()
	for name, schema := range map[string]any{"untyped": nil, "typed": object{"type": "object"}} {
		s.AddTool(&mcp.Tool{Name: name, InputSchema: object{"type": "object"}, OutputSchema: schema},
			func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				var args struct {
					Text       string
					Structured json.RawMessage
				}
				err := json.Unmarshal(request.Params.Arguments, &args)
				result := upstreamtest.Text(args.Text)
				if args.Structured != nil {
					result.StructuredContent = args.Structured
				}
				return result, err
			})
	}
	return s
}

// results are expressions about the server up, each with what console.log shows of its value.
var results = [][2]string{
	{`up.typed({ text: 'There are three.', structured: { n: 3 } })`, `{ n: 3 }`},
	{`up.typed({ text: '{"a":1}', structured: { content: '{"a":1}' } })`, `{ content: '{"a":1}' }`},
	{`up.typed({ structured: { ids: [1, 725000000000000001n] } })`, `{ ids: [ 1, 725000000000000001n ] }`},
	{`up.typed({ text: '{"a":1}' })`, `{ a: 1 }`},
	{`up.typed({ text: 'prose' }).catch((e) => /lacks the structured.*prose/.test(e.message))`, `true`},
	{`up.typed.text({ text: 'There are three.', structured: { n: 3 } })`, `'There are three.'`},
	{`up.untyped({ text: '1.10' })`, `'1.10'`},
	{`up.untyped({ text: 'true' })`, `'true'`},
	{`up.untyped({ text: '"quoted"' })`, `'"quoted"'`},
	{`up.untyped({ text: '725000000000000001' })`, `'725000000000000001'`},
	{`up.untyped({ text: '' })`, `''`},
	{`up.untyped({ text: '[FILE] a' })`, `'[FILE] a'`},
	{`up.untyped({ text: '\n [1.5, "é😀"]\n' })`, `[ 1.5, 'é😀' ]`},
	{`up.untyped({ text: '{"__proto__":-725000000000000001}' }).then(Object.values)`, `[ -725000000000000001n ]`},
	{`up.untyped({ text: '{"a":1,"a":2}' })`, `'{"a":1,"a":2}'`},
	{`up.untyped({ text: '[0.12345678901234567890123]' })`, `'[0.12345678901234567890123]'`},
	{`up.untyped.text({ text: '{"a": 1.10}' })`, `'{"a": 1.10}'`},
	{`up.blocks.text()`, `'a\nb'`},
	{`up.structured.text()`, `'{"n":1}'`},
	{`up.echo({ id: 725000000000000001n }).then((echoed) => up.echo.text(echoed))`, `'{"id":725000000000000001}'`},
}

func checkResults(t *testing.T, in *jsandbox.Sandbox) {
	b := newBridge(t, Options{}, Server{Name: "up", Connect: parrot().InMemory})
	e := executor(t, b)
	e.Sandbox = in
	var code, want string
	for _, result := range results {
		code += fmt.Sprintf("console.log(inspect(await %s));\n", result[0])
		want += result[1] + "\n"
	}
	module, err := b.Wrappers(t.Context(), "up")
	if err != nil {
		t.Fatal(err)
	}
	// The typed module is a second client of the same rules.
	for _, up := range []string{`const { up } = mcp;`, `import * as up from './up-wrappers';`,
		module + `const up = { typed, untyped, blocks, structured, echo };`} {
		got := output(t, e, up+"import { inspect } from 'node:util';\n"+code)
		if got+"\n" != want {
			t.Errorf("with %.40s:\n%s\nwant:\n%s", up, got, want)
		}
	}
	const raw = `const { structuredContent } = await callMCPTool('up.typed', { structured: { id:
		725000000000000001n } });
		JSON.stringify(structuredContent)`
	if got := output(t, e, raw); got != `{"id":725000000000000001}` {
		t.Errorf("a raw result, as JSON again: %s", got)
	}
}

func TestLargeIntegersSurviveEveryTransport(t *testing.T) {
	b := newBridge(t, Options{}, overHTTP(t, "sse", parrot(), nil),
		overHTTP(t, "stateful", parrot(), &mcp.StreamableHTTPOptions{}),
		overHTTP(t, "stateless", parrot(), &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}))
	for _, server := range b.Servers() {
		result, err := b.Call(t.Context(), server.Name, "typed",
			object{"structured": object{"a": []any{1, int64(1<<62 + 1)}}})
		if err != nil {
			t.Fatal(err)
		}
		got := result.StructuredContent.(object)["a"].([]any)
		if !slices.Equal(got, []any{1.0, json.Number("4611686018427387905")}) {
			t.Errorf("%s: %#v", server.Name, got)
		}
	}
}

// valueScripts are run like scripts.
var valueScripts = [][2]string{
	{`new Map([['a', new Set([1])]])`, `Map(1) { 'a' => Set(1) { 1 } }`},
	{`({ a: { b: { c: { d: [NaN, undefined, 1n] } } } })`,
		"{\n  a: {\n    b: { c: { d: [ NaN, undefined, 1n ] } }\n  }\n}"},
	{`Object.assign(new RangeError('bad'), { stack: '' })`, `[RangeError: bad]`},
	{`const a = { n: 1 }; a.a = a; a`, `<ref *1> { n: 1, a: [Circular *1] }`},
	{`const a = new Map(); a.set('a', a)`, `<ref *1> Map(1) { 'a' => [Circular *1] }`},
	{`10n ** 20n`, `100000000000000000000n`},
	{`Buffer.from('ab')`, `<Buffer 61 62>`},
	{`[mcp.other.read_file(), { a: Promise.resolve([Promise.resolve(1)]) }]`,
		"[\n  \"plain text\",\n  {\n    \"a\": [\n      1\n    ]\n  }\n]"},
	{`[mcp.other.fail()]`, `exception: Error: [other.fail] it broke`},
	{`({ a: undefined, at: new Date(0) })`, "{\n  \"at\": \"1970-01-01T00:00:00.000Z\"\n}"},
	{`null`, `null`},
	{`export default () => 1`, `1`},
}

// entryScripts need only one backend, since the host finds the function to call.
var entryScripts = [][2]string{
	{`async () => { return await mcp.other.read_file() }`, `plain text`},
	{`(async function () { return 1 });`, `1`},
	{`const run = (): number => 2; run`, `2`},
	{`export default async function () { return 3 }`, `3`},
	{"import os from 'node:os'\nexport default async function go() { return typeof os } // end", `object`},
	{`export default async (): Promise<number> => 4`, `4`},
	{`const go = () => 5; export default go`, `5`},
	{`export default { n: 6 }.n`, `6`},
	{`module.exports = async () => 7`, `7`},
	{`const n = 8; async function main() { return n }`, `8`},
	{`import 'node:os'; async function listAll() { return 9 }`, `9`},
	{`export const main = () => { throw new Error('in main') }`, `exception: Error: in main`},
	{`function main() { console.log('once') } const done = main(); export default main`, `once`},
	{`async function main() { console.log('once') } if (true) await main()`, `once`},
	{`function unused() { console.log('called') } for (const n of [1]) console.log(n)`, `1`},
	{`const on = () => function off() { console.log('called') }; on()`, `[Function: off]`},
	{`const n = 1`, ``},
}

func TestAScriptThatIsAFunctionIsCalled(t *testing.T) {
	other, _ := inMemory("other")
	e := executor(t, newBridge(t, Options{}, other))
	for _, script := range entryScripts {
		if got := output(t, e, script[0]); got != script[1] {
			t.Errorf("%s\n got: %s\nwant: %s", script[0], got, script[1])
		}
	}
}

func checkAttachments(t *testing.T, e Executor) {
	result := execute(t, e, `const png = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'), data = png.toString('base64');
		await Deno.writeTextFile('note.txt', 'a'); await Deno.writeTextFile('/tmp/scratch', 'a');
		return [
			{ content: [{ type: 'image', mimeType: 'image/png', data }] }, png, new Blob(['a,b'], { type: 'text/csv' }),
			{ type: 'audio', mimeType: 'audio/mpeg', data }, { uri: 'demo://a', blob: data },
			{ type: 'image', mimeType: 'image/png', data: 'https://example.com/a.png' },
		]`)
	got := strings.Join(namesOf(result.Files, func(file job.File) string {
		return fmt.Sprint(file.Path, " ", file.Size)
	}), ", ")
	const want = "note.txt 1, returned-1.png 8, returned-2.png 8, returned-3.csv 3, returned-4.mp3 8, returned-5.bin 8"
	if got != want || strings.Contains(result.Stdout, "iVBOR") {
		t.Errorf("files: %s\n%s%v", got, result.Stdout, result.Error)
	}
	wantAll(t, result.Stdout, `"[returned-1.png: image/png, 8 bytes]"`, "https://example.com/a.png")
}

func TestAFailureListsTheCallsThatHadCompleted(t *testing.T) {
	server, upstream := inMemory("up")
	upstream.AddMarked("look", &mcp.ToolAnnotations{ReadOnlyHint: true})
	server.Env = map[string]string{"API_TOKEN": "secret-0123"}
	e := executor(t, newBridge(t, Options{}, server))
	failed := execute(t, e, `await mcp.up.look(); await mcp.up.look();
		await mcp.up.effect({ body: 'x'.repeat(5000), name: 'secret-0123' }); await mcp.up.fail().catch(() => {});
		for (let n = 0; n < 60; n++) await mcp.up.effect({ n });
		throw new Error('late')`).Error
	wantAll(t, failed.Hint, "had completed", `- up.effect({"body": "xxx`, `more bytes), "name": "[redacted]"})`,
		"- up.fail({}) (the tool reported an error)", `- up.effect({"n": 47})`, "- 12 × up.effect",
		"- 2 × up.look, which is read-only")
	if len(failed.Hint) > 2000 {
		t.Errorf("the hint has %d bytes", len(failed.Hint))
	}
	caught := execute(t, e, `mcp.up.effect().then(() => null.a).catch(console.error)`)
	wantAll(t, strings.Join(caught.Notes, ""), "had completed", "- up.effect({})")
	if hint := execute(t, e, `throw new Error('early')`).Error.Hint; strings.Contains(hint, "completed") {
		t.Errorf("without calls: %s", hint)
	}
}

func TestResultsCountAgainstTheMemoryBudget(t *testing.T) {
	small, err := jsandbox.New(jsandbox.Options{CacheDir: cacheDir, MemoryBudget: 64 << 20})
	if err != nil {
		t.Fatal(err)
	}
	defer small.Close()
	b := newBridge(t, Options{}, child("stdio", "ok"),
		overHTTP(t, "web", upstreamtest.New(), &mcp.StreamableHTTPOptions{}))
	e := executor(t, b)
	e.Sandbox = small
	for _, server := range b.Servers() {
		// Together these would need more than the budget, so they must take turns and give it back.
		got := output(t, e, fmt.Sprintf(`const { large } = mcp.%s;
			const sizes = await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map(() => large({ n:
				1.5e6 }).then((s) => s.length)));
			console.log(Math.min(...sizes));
			await large({ n: 12e6 })`, server.Name))
		wantAll(t, got, "1500000\nlimit: ", "no memory for its result", "Options.MemoryBudget")
		callText(t, b, server.Name, "echo", nil)
	}
}
