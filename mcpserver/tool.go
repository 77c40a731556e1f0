package mcpserver

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/downstream"
	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/job"
)

// tool is a built-in tool.
type tool struct {
	name, title, description string
	// withoutDocker replaces the description while no Docker engine answers.
	withoutDocker string
	input         []field
	// readOnly tools change nothing, and local ones reach nothing beyond the sandbox.
	readOnly, local bool
	// handle is given arguments that fit input.
	handle func(context.Context, *call) *mcp.CallToolResult
}

// call is one call of a tool.
type call struct {
	args arguments
	// progress is nil unless the client asked for it.
	progress func(job.Progress)
	// client is who made the call, and known is what the server remembers of it.
	client *downstream.Client
	known  *knownClient
	// notes say what became of arguments that were not taken as given.
	notes []string
}

func (c *call) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// addTool offers t, unless Options.Tools leaves it out. It may be called only from New.
func (s *Server) addTool(t tool) {
	if !s.offers(t.name) {
		return
	}
	s.tools = append(s.tools, t)
	annotations := &mcp.ToolAnnotations{ReadOnlyHint: t.readOnly, IdempotentHint: t.readOnly}
	if t.local {
		annotations.OpenWorldHint = new(false)
	}
	// A raw handler, since typed ones add structuredContent, and some clients then drop the rest.
	s.mcp.AddTool(&mcp.Tool{
		Name:        t.name,
		Title:       t.title,
		Description: t.description,
		InputSchema: field{kind: kindObject, fields: t.input}.schema(),
		Annotations: annotations,
	}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return s.serveCall(ctx, t, request), nil
	})
}

func (s *Server) offers(name string) bool {
	return len(s.options.Tools) == 0 || slices.ContainsFunc(s.options.Tools, func(pattern string) bool {
		return wildcard.Match(pattern, name) || pattern == job.All
	})
}

func (s *Server) dispatch(
	ctx context.Context, t tool, request *mcp.CallToolRequest, c *call,
) (result *mcp.CallToolResult) {
	defer func() {
		if cause := recover(); cause != nil {
			s.logger.Error("a tool panicked", "tool", t.name, "cause", cause, "stack", string(debug.Stack()))
			result = failedCall(job.Errorf(job.CodeInternal,
				"%s failed inside jsandbox; the server's log has the details", t.name))
		}
	}()
	args, err := parseArguments(request.Params.Arguments, t.input)
	if err != nil {
		return failedCall(job.Errorf(job.CodeInvalidInput, "Invalid arguments for %s. %v", t.name, err))
	}
	c.args = args
	// Some clients add arguments of their own to every call, so these are named only where they may be the cause.
	if result = t.handle(ctx, c); result.IsError {
		if unknown := unknownNames(args, t.input); unknown != "" {
			c.note("%s does not take these arguments, and ignored them: %s.", t.name, unknown)
		}
	}
	addNotes(result, c.notes)
	dropNewerBlocks(result, request)
	s.fit(result)
	return result
}

// record counts and logs a call. It leaves out arguments, output and messages, any of which may
// hold code or secrets.
func (s *Server) record(ctx context.Context, name string, result *mcp.CallToolResult, elapsed time.Duration) {
	outcome := outcomeOK
	if code, ok := result.Meta[metaError].(string); ok {
		outcome = code
	}
	s.metrics.toolCall(name, outcome, elapsed)
	if !s.logger.Enabled(ctx, slog.LevelInfo) {
		return
	}
	attrs := []slog.Attr{
		slog.String("tool", name),
		slog.String("outcome", outcome),
		slog.Float64("duration_ms", milliseconds(elapsed)),
	}
	if ran, ok := result.Meta[metaBackend]; ok {
		attrs = append(attrs, slog.Any("backend", ran), slog.Any("reason", result.Meta[metaReason]))
	}
	s.logger.LogAttrs(ctx, slog.LevelInfo, "tool call", attrs...)
}

// tailorToolList puts the built-in tools first, in their order, and describes them as they are
// now: Docker may start or stop while the server runs.
func (s *Server) tailorToolList(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		list, ok := result.(*mcp.ListToolsResult)
		if !ok || err != nil {
			return result, err
		}
		list.CacheScope = "private" // The descriptions name the user's servers and folders.
		rank := func(listed *mcp.Tool) int {
			if i := slices.IndexFunc(s.tools, func(t tool) bool { return t.name == listed.Name }); i >= 0 {
				return i
			}
			return len(s.tools)
		}
		slices.SortStableFunc(list.Tools, func(a, b *mcp.Tool) int { return rank(a) - rank(b) })
		if s.hasDocker(ctx) {
			return list, nil
		}
		for i, listed := range list.Tools {
			if r := rank(listed); r < len(s.tools) && s.tools[r].withoutDocker != "" &&
				s.tools[r].description == listed.Description {
				tailored := *listed
				tailored.Description = s.tools[r].withoutDocker
				list.Tools[i] = &tailored
			}
		}
		return list, nil
	}
}

// dockerProbeWait is how long a hung Docker engine may hold up a list of tools.
const dockerProbeWait = 500 * time.Millisecond

func (s *Server) hasDocker(ctx context.Context) bool {
	if s.options.Sandbox.Docker == nil || s.options.Sandbox.Route == job.RouteWasm {
		return false
	}
	docker, ok := s.options.Sandbox.Docker.BackendDriver().(backend.Backend)
	if !ok {
		return false
	}
	// The backend remembers its answer, so it must not be one that our impatience caused.
	answer := make(chan error, 1)
	go func() { answer <- docker.Available(context.WithoutCancel(ctx)) }()
	select {
	case err := <-answer:
		return err == nil
	case <-time.After(dockerProbeWait):
		return false
	}
}
