package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge"
	"github.com/jsandbox/jsandbox/job"
)

// The usage comes first, since clients cut a long description.
const agentUsage = `Runs scripts that call MCP tools. Call "man" to list the tools, ` +
	`and with args.tools for their schemas. ` +
	`Then call "exec" with args.code: JavaScript or TypeScript, in which await callMCPTool(name, ` +
	`args) gives a tool's raw result. ` +
	"It returns what the script prints or returns."

// addAgent offers an agent as clients of @mcpc/plugin-code-execution expect.
func (s *Server) addAgent(agent bridge.Agent) {
	executor := s.executor(s.options.CodeMode.Bridge.AgentToolset(agent))
	executor.Limits = agent.Limits
	if agent.Permissions != nil {
		executor.Permissions = *agent.Permissions
	}
	s.addTool(tool{
		name: agent.Name, description: joinLines(agentUsage, agent.Summary()),
		input: []field{
			{name: "tool", kind: kindString, required: true, enum: []string{"man", "exec"}, open: true},
			{name: "args", kind: kindObject, fields: []field{
				{name: "tools", kind: kindArray, items: &field{kind: kindString}},
				{name: "code", kind: kindString},
				dependenciesField(), backendField(),
			}},
		},
		handle: withRoots(func(ctx context.Context, c *call) *mcp.CallToolResult {
			name := c.args.text("tool")
			switch c.args = c.args.object("args"); name {
			case "man":
				return textResult(executor.Tools.Manual(ctx, c.args.texts("tools")...))
			case "exec":
				return s.execAsAgent(ctx, executor, c)
			default:
				return misuse(fmt.Sprintf(`Unknown tool %.100q. Use "man" or "exec".`, name))
			}
		}),
	})
}

func misuse(text string) *mcp.CallToolResult {
	return runResult(refused(&job.Error{Code: job.CodeInvalidInput}), text)
}

func (s *Server) execAsAgent(ctx context.Context, executor bridge.Executor, c *call) *mcp.CallToolResult {
	j := s.newJob(c)
	if strings.TrimSpace(j.Code) == "" {
		return misuse(`Missing "code" in args for "exec".`)
	}
	j.Limits = executor.Limits.Or(job.Limits{Output: j.Limits.Output}) // A call cannot change an agent's limits.
	result := s.run(ctx, executor, j)
	if result.Error == nil {
		const silent = "Code executed successfully (no output), use console.log() to log output"
		return s.executionResult(result, cmp.Or(joinLines(result.Stdout, result.Stderr, notesOf(result)), silent))
	}
	problem := strings.TrimPrefix(describeFailure(result), "Error: ")
	if result.Error.Code == job.CodeTimeout {
		problem = fmt.Sprintf("Request timeout after %dms\n%s",
			executor.Limits.Or(s.sandbox.Limits()).Timeout.Milliseconds(), problem)
	}
	return s.executionResult(result, joinLines(result.Stdout, "Execution error: "+problem, notesOf(result)))
}
