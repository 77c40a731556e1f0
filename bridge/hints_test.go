package bridge

import "testing"

func TestAWrongGuessAtACallGetsTheRightOne(t *testing.T) {
	server, _ := inMemory("my-up")
	e := executor(t, newBridge(t, Options{}, server))
	for code, want := range map[string]string{
		`await myUp.echo()`:                         `Write mcp["my-up"]`,
		`await list_directory()`:                    "mcp.server.tool(args)",
		`await mcp.myUp.echo('a')`:                  `mcp["my-up"].echo(args`,
		`require('fs').readFileSync('/tmp/a/b.md')`: "by its tools",
	} {
		wantAll(t, execute(t, e, code).Error.Hint, want)
	}
	wantAll(t, output(t, e, `const a = 1, { content } = await callMCPTool('mcp__my-up__echo', { b: 2 })
		{ a, type: content[0].type }`), `"a": 1`, `"type": "text"`)
}
