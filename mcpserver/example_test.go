package mcpserver_test

import (
	"context"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/mcpserver"
)

// A server with a Go tool of its own, connected to a client in the same process.
func Example() {
	server, err := mcpserver.New(mcpserver.Options{Tools: []string{"run_js_ephemeral"}})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	mcp.AddTool(server.MCP(), &mcp.Tool{Name: "region", Description: "Tells where this server runs."},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "eu-west"}}}, nil, nil
		})

	ctx := context.Background()
	clientSide, serverSide := mcp.NewInMemoryTransports()
	if _, err := server.MCP().Connect(ctx, serverSide, nil); err != nil {
		log.Fatal(err)
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "example"}, nil).Connect(ctx, clientSide, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	result, err := client.CallTool(ctx, &mcp.CallToolParams{
		Name:      "run_js_ephemeral",
		Arguments: map[string]any{"code": "console.log(6 * 7)"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Content[0].(*mcp.TextContent).Text)
	// Output:
	// Node.js process output:
	// 42
}
