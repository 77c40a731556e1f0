package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
)

// CodeMode configures the tools whose scripts call other MCP servers.
type CodeMode struct {
	// Bridge holds those servers, and the agents. The server does not close it. Default: none,
	// and the tools are not offered.
	Bridge *bridge.Bridge
	// Permissions are granted to those scripts. An agent may have its own instead.
	Permissions job.Permissions
}

// normalizeCodeMode keeps the upstreams' secrets from the scripts of all tools.
func (o *Options) normalizeCodeMode() error {
	if o.CodeMode.Bridge == nil {
		return nil
	}
	paths, variables := o.CodeMode.Bridge.Secrets()
	o.Sandbox.SecretPaths = slices.Concat(o.Sandbox.SecretPaths, paths)
	o.Sandbox.SecretVariables = slices.Concat(o.Sandbox.SecretVariables, variables)
	permissions := o.CodeMode.Permissions
	return cmp.Or(netpolicy.Validate(permissions.Net), netpolicy.ValidateHeaders(permissions.Headers))
}

const (
	defaultMatches = 5
	mostMatches    = 50
)

func (s *Server) addCodeModeTools() error {
	upstreams := s.options.CodeMode.Bridge
	if upstreams == nil {
		return nil
	}
	s.mcp.AddReceivingMiddleware(s.clients.watchRoots)
	s.addTool(tool{
		name: "list_available_mcp_servers", title: "List MCP servers", readOnly: true, local: true,
		description: "Lists the MCP servers that execute_code_with_wrappers can call.",
		input:       []field{{name: "filter", kind: kindString, description: "Part of a name, description or tag"}},
		handle:      s.listServers,
	})
	s.addTool(tool{
		name: "search_mcp_tools", title: "Search MCP tools", readOnly: true,
		description: "Finds tools, resources and prompts on all MCP servers, " +
			"and returns TypeScript signatures to call in execute_code_with_wrappers.",
		input: []field{
			{name: "query", kind: kindString, required: true, nonEmpty: true,
				description: "What the tool should do, in a few words"},
			{name: "limit", kind: kindInteger, description: fmt.Sprintf("Default: %d", defaultMatches)},
		},
		handle: withRoots(s.searchTools),
	})
	s.addTool(tool{
		name: "get_mcp_tool_schema", title: "Get an MCP tool's schema", readOnly: true,
		description: "Returns a tool's full JSON Schema. Without tool, lists the server's tools.",
		input: []field{{name: "server", kind: kindString, required: true, nonEmpty: true},
			{name: "tool", kind: kindString}},
		handle: withRoots(s.getToolSchema),
	})
	s.addTool(tool{
		name: "execute_code_with_wrappers", title: "Run code that calls MCP tools",
		description: s.describeCodeMode(),
		input: []field{
			codeField("JavaScript or TypeScript"),
			{
				name: "wrappers", kind: kindArray, items: &field{kind: kindString},
				description: "Only these servers, each also a variable. Default: all, through mcp",
			},
			{name: "container_id", kind: kindString, description: "A stateful sandbox, to keep results in variables"},
			dependenciesField(), timeoutField(), backendField(),
		},
		handle: withRoots(s.executeWithWrappers),
	})
	for _, agent := range upstreams.Agents() {
		if slices.ContainsFunc(s.tools, func(t tool) bool { return t.name == agent.Name }) {
			return fmt.Errorf("the agent %q has the name of a built-in tool; give it another", agent.Name)
		}
		s.addAgent(agent)
	}
	return nil
}

func (s *Server) describeCodeMode() string {
	const room = 600
	var servers []string
	size := 0
	for _, server := range s.options.CodeMode.Bridge.Servers() {
		if size += len(server.Name) + 2; size > room {
			servers = append(servers, "and more")
			break
		}
		servers = append(servers, server.Name)
	}
	return "Runs a script that calls the tools of other MCP servers, and returns only what it prints or returns. " +
		"Use it to chain calls and to filter large results. Find tools with search_mcp_tools first.\n" +
		"`await mcp.server.tool(args)` gives what its signature says, and throws on an error: the structured output " +
		"if the tool has a schema for it, else its text, parsed if that is a JSON object or array. Large integers " +
		"are BigInts. `mcp.server.tool.text(args)` gives plain text, and `callMCPTool(\"server.tool\", " +
		"args)` the raw " +
		"result. Promise.all runs calls in parallel. Return an image block, or write a file, to show it.\n" +
		"Node's API, top-level await and return all work. Without container_id nothing is kept between calls. " +
		describeReach(s.options.CodeMode.Permissions) + "\nServers: " + cmp.Or(strings.Join(servers, ", "), "none") +
		"."
}

func describeReach(permissions job.Permissions) string {
	if len(permissions.Net) == 0 || permissions.Net[0] == job.None {
		return "No network."
	}
	return fmt.Sprintf("Network: %.200s.", strings.Join(permissions.Net, ", ")) + describeHeaders(permissions)
}

// describeHeaders keeps a model from asking the user for a key that it does not need.
func describeHeaders(permissions job.Permissions) string {
	var hosts []string
	for _, header := range permissions.Headers {
		if !slices.Contains(hosts, header.Host) {
			hosts = append(hosts, header.Host)
		}
	}
	if hosts == nil {
		return ""
	}
	return fmt.Sprintf(" Credentials are added for you to requests to: %.200s.", strings.Join(hosts, ", "))
}

func (s *Server) listServers(_ context.Context, c *call) *mcp.CallToolResult {
	filter := strings.ToLower(c.args.text("filter"))
	return jsonResult(slices.DeleteFunc(s.options.CodeMode.Bridge.Servers(), func(server bridge.ServerInfo) bool {
		return !slices.ContainsFunc(append([]string{server.Name, server.Description}, server.Tags...),
			func(text string) bool {
				return strings.Contains(strings.ToLower(text), filter)
			})
	}), "  ")
}

func (s *Server) searchTools(ctx context.Context, c *call) *mcp.CallToolResult {
	limit := int(min(cmp.Or(c.args.integer("limit"), defaultMatches), mostMatches))
	found := s.options.CodeMode.Bridge.Search(ctx, c.args.text("query"), limit)
	var parts []string
	room := s.sandbox.Limits().Output
	for _, match := range found.Matches {
		signature := match.Signature
		if len(signature) > room {
			signature = fmt.Sprintf("// %+q on %+q is too large to show: see get_mcp_tool_schema.\n", match.Tool.Name,
				match.Server)
		}
		room -= len(signature)
		parts = append(parts, signature)
	}
	shown := len(parts)
	for _, reference := range found.References {
		parts = append(parts, reference.Usage)
	}
	if found.Total == 0 {
		parts = append(parts,
			"// No tool matches. Try other words, or list a server's tools with get_mcp_tool_schema.\n")
	} else if found.Total > shown {
		parts = append(parts, fmt.Sprintf("// The best %d of %d matches.\n", shown, found.Total))
	}
	for _, err := range found.Skipped {
		parts = append(parts, fmt.Sprintf("// Not searched: %.400s\n", strings.Join(strings.Fields(err.Error()), " ")))
	}
	return textResult(strings.TrimSuffix(strings.Join(parts, "\n"), "\n"))
}

func (s *Server) getToolSchema(ctx context.Context, c *call) *mcp.CallToolResult {
	server, name := c.args.text("server"), c.args.text("tool")
	if name == "" {
		tools, err := s.options.CodeMode.Bridge.ListTools(ctx, server)
		if err != nil {
			return schemaFailure(err)
		}
		type summary struct {
			Name        string `json:"name"`
			Description string `json:"description,omitempty"`
		}
		summaries := make([]summary, len(tools))
		for i, t := range tools {
			summaries[i] = summary{t.Name, t.Description}
		}
		return jsonResult(summaries, "  ")
	}
	found, err := s.options.CodeMode.Bridge.Tool(ctx, server, name)
	if err != nil {
		return schemaFailure(err)
	}
	// The name is repeated to put it first.
	return jsonResult(struct {
		Name string `json:"name"`
		*mcp.Tool
		ServerID string `json:"serverId"`
	}{found.Name, found, server}, "  ")
}

func schemaFailure(err error) *mcp.CallToolResult {
	text := err.Error()
	if !strings.HasPrefix(text, "Tool '") {
		text = "Error getting tool schema: " + text
	}
	return runResult(refused(err), text)
}

// runResult is one block of text, with a run's _meta.
func runResult(result *job.Result, text string) *mcp.CallToolResult {
	rendered := textResult(text)
	rendered.Meta, rendered.IsError = resultMeta(result), result.Error != nil
	return rendered
}

// executionResult is a run's text, followed by the files that the script wrote or returned.
func (s *Server) executionResult(result *job.Result, text string) *mcp.CallToolResult {
	rendered := runResult(result, text)
	if len(result.Files) > 0 {
		left := s.roomForFiles([]string{text})
		sounds := audioBlocks(result.Files, &left)
		rendered.Content = append(append(rendered.Content, s.renderFiles(result.Files, left)...), sounds...)
	}
	return rendered
}

func (s *Server) executor(tools *bridge.Toolset) bridge.Executor {
	return bridge.Executor{
		Sandbox: s.sandbox, Tools: tools, Permissions: s.options.CodeMode.Permissions,
		Observe: func(made bridge.Call, outcome bridge.Outcome, elapsed time.Duration) {
			s.metrics.upstreamCall(made.Server, string(outcome), elapsed)
		},
	}
}

func (s *Server) executeWithWrappers(ctx context.Context, c *call) *mcp.CallToolResult {
	j := s.newJob(c)
	if strings.TrimSpace(j.Code) == "" {
		return failedCall(job.Errorf(job.CodeInvalidInput, "code parameter is required and must be a string"))
	}
	tools, err := s.options.CodeMode.Bridge.Toolset(c.args.texts("wrappers")...)
	if err != nil {
		return runResult(refused(err), err.Error())
	}
	executor := s.executor(tools)
	if strings.TrimSpace(c.args.text("container_id")) != "" {
		if executor.Session, err = s.session(c); err != nil {
			return failedCall(failure.Coded(err))
		}
	}
	result := s.run(ctx, executor, j)
	return s.executionResult(result, describeExecution(result, cmp.Or(j.Limits.Timeout, s.sandbox.Limits().Timeout)))
}

// describeExecution lays a run out as clients of @meta-mcp/exec expect.
func describeExecution(result *job.Result, timeout time.Duration) string {
	stderr := result.Stderr
	if result.Error != nil {
		stderr = describeFailure(result)
		switch result.Error.Code {
		case job.CodeSyntax, job.CodeInvalidInput:
			return "Error: " + stderr
		case job.CodeNotFound:
			return stderr
		case job.CodeTimeout:
			stderr = fmt.Sprintf("Execution timed out after %dms\n%s", timeout.Milliseconds(), stderr)
		case job.CodeExit:
			stderr = cmp.Or(result.Stderr, fmt.Sprintf("Process exited with code %d", result.ExitCode))
			if hint := result.Error.Hint; hint != "" {
				stderr = joinLines(stderr, "Hint: "+hint)
			}
		}
	}
	if stderr != "" {
		stderr = "[stderr]: " + stderr
	}
	return joinLines(result.Stdout, stderr, notesOf(result),
		fmt.Sprintf("[Execution completed in %dms]", wholeMilliseconds(result.Duration)))
}

func notesOf(result *job.Result) string {
	var notes []string
	if len(result.Unsupported) > 0 {
		notes = append(notes, unsupportedNote(result))
	}
	for _, note := range result.Notes {
		notes = append(notes, noteMarker+note)
	}
	return joinLines(notes...)
}

// joinLines puts each text that is not empty on lines of its own.
func joinLines(texts ...string) string {
	var lines []string
	for _, text := range texts {
		if text != "" {
			lines = append(lines, strings.TrimSuffix(text, "\n"))
		}
	}
	return strings.Join(lines, "\n")
}
