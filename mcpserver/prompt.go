package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const scriptGuide = `Follow these guidelines for the script:
- Write a modern Node.js ES module: import with the node: prefix, const, async and await (top-level await works).
- Prefer what Node has built in (fetch, node:fs/promises, node:crypto, node:zlib) to a package.
- List each npm package that you do import in dependencies.
- Print the answer with console.log, and keep the output short.
- Save files under ./files, by relative path. They are returned to you.
- Let errors surface rather than swallowing them, and leave no timer or connection open.

Please write and run a Node.js script that does what the prompt asks.`

func (s *Server) addPrompt() {
	s.mcp.AddPrompt(&mcp.Prompt{
		Name:        "run-node-js-script",
		Title:       "Write and run a script",
		Description: "Asks for a Node.js script that does a task, and for it to be run.",
		Arguments:   []*mcp.PromptArgument{{Name: "prompt", Description: "What the script should do", Required: true}},
	}, func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text := "Here is my prompt:\n\n" + request.Params.Arguments["prompt"] + "\n\n" + scriptGuide
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: textBlock(text)}}}, nil
	})
}
