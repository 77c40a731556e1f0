// Package upstreamtest is an MCP server for tests to use as an upstream. It has a tool for each kind of result and of
// delay, and [Protected] puts it behind an OAuth server of its own.
package upstreamtest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Server lists its tools a few to a page.
type Server struct {
	*mcp.Server
	// Effects counts the calls of effect, Hanging those of hang that are in flight.
	Effects, Hanging atomic.Int64
}

// Arguments are those of all its tools.
type Arguments struct {
	Name string
	N    int64
}

// Text is a result of one block.
func Text(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// Add adds a tool that takes any object.
func (s *Server) Add(name, description string, handle func(context.Context, Arguments) *mcp.CallToolResult) {
	schema := json.RawMessage(`{"type": "object", "properties": {"name": {"type": "string"}, "n": {"type": ` +
		`"integer"}}}`)
	s.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: schema},
		func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var args Arguments
			err := json.Unmarshal(request.Params.Arguments, &args)
			return handle(ctx, args), err
		})
}

func (s *Server) addFixed(name string, result *mcp.CallToolResult) {
	s.Add(name, "Gives a fixed result", func(context.Context, Arguments) *mcp.CallToolResult { return new(*result) })
}

// New returns a server with a tool for each kind of result and of delay.
func New() *Server {
	s := &Server{Server: mcp.NewServer(&mcp.Implementation{Name: "upstream"}, &mcp.ServerOptions{PageSize: 4})}
	s.AddTool(&mcp.Tool{Name: "echo", Description: "Repeats its arguments",
		InputSchema: json.RawMessage(`{"type": "object"}`)},
		func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return Text(string(request.Params.Arguments)), nil
		})
	s.addFixed("get-item", Text("dash"))
	s.addFixed("get_item", Text("underscore"))
	s.addFixed("read_file", Text("plain text"))
	s.addFixed("blocks", &mcp.CallToolResult{Content: append(Text("a").Content, Text("b").Content...)})
	s.addFixed("structured", &mcp.CallToolResult{Content: []mcp.Content{}, StructuredContent: map[string]int{"n": 1}})
	s.addFixed("unsorted", &mcp.CallToolResult{Content: []mcp.Content{},
		StructuredContent: json.RawMessage(`{"z":1,"a":{"y":"a\/secret\u002fvalue","b":2}}`)})
	s.addFixed("fail", &mcp.CallToolResult{Content: Text("it broke").Content, IsError: true})
	s.Add("effect", "Counts its calls", func(context.Context, Arguments) *mcp.CallToolResult {
		return Text(fmt.Sprint(s.Effects.Add(1)))
	})
	s.Add("large", "Gives n bytes", func(_ context.Context, args Arguments) *mcp.CallToolResult {
		return Text(strings.Repeat("x", int(args.N)))
	})
	s.Add("getenv", "Reads a variable", func(_ context.Context, args Arguments) *mcp.CallToolResult {
		return Text(os.Getenv(args.Name))
	})
	s.Add("sleep", "Waits n ms", func(_ context.Context, args Arguments) *mcp.CallToolResult {
		time.Sleep(time.Duration(args.N) * time.Millisecond)
		return Text("slept")
	})
	s.Add("hang", "Never answers", func(ctx context.Context, _ Arguments) *mcp.CallToolResult {
		s.Hanging.Add(1)
		defer s.Hanging.Add(-1)
		<-ctx.Done()
		return Text("canceled")
	})
	var arrived atomic.Int64
	s.Add("meet", "Answers once n calls have arrived", func(ctx context.Context, args Arguments) *mcp.CallToolResult {
		for arrived.Add(1); arrived.Load() < args.N && ctx.Err() == nil; {
			time.Sleep(time.Millisecond)
		}
		return Text("met")
	})
	s.Add("await_hanging", "Answers once a call hangs", func(ctx context.Context, _ Arguments) *mcp.CallToolResult {
		for s.Hanging.Load() == 0 && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		return Text("hanging")
	})
	return s
}

// NewLarge returns a server with 100 tools, such as archive_invoice, that are described as real ones are.
func NewLarge(product string) *Server {
	s := &Server{Server: mcp.NewServer(&mcp.Implementation{Name: product}, nil)}
	for verb := range strings.FieldsSeq("create get list update delete search archive export assign merge") {
		for noun := range strings.FieldsSeq("issue invoice customer comment branch calendar_event file channel " +
			"report user") {
			words := strings.ReplaceAll(noun, "_", " ")
			description := fmt.Sprintf("Use this to %s the %s records of %s. "+
				"It needs a user with access, and returns the %[2]s and a list of warnings.",
				verb, words, product)
			s.Add(verb+"_"+noun, description, func(context.Context, Arguments) *mcp.CallToolResult {
				return Text("done")
			})
		}
	}
	return s
}

// Products names 25 servers, which with NewLarge have 2,500 tools.
func Products() []string {
	return strings.Fields("github gitlab jira linear slack stripe notion asana trello zendesk hubspot shopify figma " +
		"sentry datadog dropbox airtable intercom twilio monday clickup discord salesforce confluence pagerduty")
}

// InMemory makes a new connection, as bridge.Server.Connect does.
func (s *Server) InMemory(context.Context) (mcp.Transport, error) {
	ours, theirs := mcp.NewInMemoryTransports()
	_, err := s.Connect(context.Background(), theirs, nil)
	return ours, err
}

// AddMarked adds a tool that counts among the Effects, and has the given annotations.
func (s *Server) AddMarked(name string, annotations *mcp.ToolAnnotations) {
	s.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type": "object"}`), Annotations: annotations},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return Text(fmt.Sprint(s.Effects.Add(1))), nil
		})
}

// AddOneOfEachMark adds look, which is read-only, add, which is non-destructive, and erase, which is destructive.
func (s *Server) AddOneOfEachMark() {
	s.AddMarked("look", &mcp.ToolAnnotations{ReadOnlyHint: true})
	s.AddMarked("add", &mcp.ToolAnnotations{DestructiveHint: new(false)})
	s.AddMarked("erase", &mcp.ToolAnnotations{DestructiveHint: new(true)})
}
