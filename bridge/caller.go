package bridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/jsandbox/jsandbox/bridge/internal/upstream"
	"github.com/jsandbox/jsandbox/internal/downstream"
	"github.com/jsandbox/jsandbox/internal/exactjson"
	"github.com/jsandbox/jsandbox/internal/extension"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/internal/tracing"
	"github.com/jsandbox/jsandbox/job"
)

// Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	OutcomeOK        Outcome = "ok"
	OutcomeToolError Outcome = "tool_error" // the result has isError
	OutcomeFailed    Outcome = "failed"     // there is no result
	OutcomeDenied    Outcome = "denied"     // by the server's rules, by Options.Approve or by the user
	OutcomeCanceled  Outcome = "canceled"
)

var maxCallsOption = option.Name{Option: "Options.MaxCalls", Flag: "max-tool-calls"}

// caller makes the calls of one script, however they are spelled. A Go program and the HTTP bridge
// have a caller too, which belongs to no script.
type caller struct {
	*Toolset
	slots   chan struct{}
	observe func(Call, Outcome, time.Duration)

	// The rest is only for a script, and is set before the script starts.
	journal  *journal
	client   *downstream.Client
	progress func(job.Progress)
	attempt  atomic.Pointer[extension.Attempt]
	count    atomic.Int64
	// largeResult is held by the one call that is receiving a large result.
	largeResult chan struct{}
	// known maps each *server to the *catalog whose tools the script has been told of.
	known sync.Map
}

func newCaller(t *Toolset) *caller {
	return &caller{Toolset: t, slots: make(chan struct{}, t.bridge.options.MaxConcurrentCalls)}
}

// request is Request in assets/tools/call.ts. It names a tool by Server and Tool, or else by Name in
// any spelling. With Method it asks Server for a resource or a prompt.
type request struct {
	Server, Tool, Name, Method string
	Want                       want
}

func (r request) String() string {
	if r.Server == "" {
		return fmt.Sprintf("%.200s", r.Name)
	}
	return fmt.Sprintf("%.100s.%.100s", r.Server, cmp.Or(r.Tool, r.Method))
}

// answer is what came of a request.
type answer struct {
	// Value is what the request wants. If it wants no particular form, result is set instead.
	exactjson.Value
	result *toolResult
	// server is nil if the request named none.
	server *server
	// restarted says that the server has lost its state since the call before, and why.
	restarted string
	// charge holds the memory of the value, and must be released once the value is handed on.
	charge *charge
}

// call makes a request. The answer has its server and its charge even if there is an error.
func (c *caller) call(ctx context.Context, r request, args json.RawMessage) (*answer, error) {
	a := &answer{charge: &charge{caller: c}}
	if args = bytes.TrimSpace(args); len(args) == 0 || string(args) == "null" {
		args = json.RawMessage("{}")
	}
	if args[0] != '{' || !json.Valid(args) {
		return a, job.Errorf(job.CodeInvalidInput, "[%s] The arguments must be an object", r)
	}
	if most := c.bridge.options.MaxCalls; c.journal != nil && c.count.Add(1) > int64(most) {
		const format = "[%s] The script is over its limit of %d upstream calls (%s)"
		return a, job.Errorf(job.CodeLimit, format, r, most, maxCallsOption)
	}
	if c.client != nil {
		ctx = downstream.With(ctx, c.client) // A request through fetch does not have the job's context.
	}
	var err error
	if r.Method != "" {
		err = c.callMethod(ctx, r, args, a)
	} else {
		err = c.callTool(ctx, r, args, a)
	}
	if codeOf(err) == job.CodeInternal { // The server could not be reached.
		err = job.Errorf(job.CodeInternal, "%v [%s was not called]", err, r)
	}
	return a, err
}

func (c *caller) callTool(ctx context.Context, r request, args json.RawMessage, a *answer) (err error) {
	start := time.Now()
	if r.Server == "" {
		found, err := c.identify(ctx, strings.TrimPrefix(r.Name, clientPrefix))
		if err != nil {
			return err
		}
		r.Server, r.Tool = found.server.Name, found.tool.Name
	}
	if a.server, err = c.bridge.findServer(c.servers, r.Server); err != nil {
		return err
	}
	made := Call{Server: a.server.Name, Tool: r.Tool, Arguments: args}
	found, err := c.find(ctx, a.server.Name, r.Tool, upstream.Connected)
	if err == nil {
		made.Tool, made.Annotations = found.tool.Name, found.tool.Annotations
		err = c.approve(ctx, found, made)
	}
	var raw json.RawMessage
	if err == nil {
		raw, err = c.send(ctx, made, upstream.CallTool(made.Tool, args), a)
	}
	var result toolResult
	if err == nil {
		result = parseResult(raw)
		c.journal.complete(made, result.IsError)
	}
	c.record(ctx, made, outcomeOf(err, result.IsError), len(raw), time.Since(start))
	if err == nil && r.Want == "" {
		a.result = &result
	} else if err == nil {
		a.Value, err = result.value(r.Want, found)
	}
	return err
}

func endSpan(span trace.Span, made Call, answer json.RawMessage, err error) {
	if !span.IsRecording() {
		return
	}
	failure := outcomeOf(err, err == nil && parseResult(answer).IsError)
	if failure == OutcomeOK {
		failure = ""
	}
	tracing.End(span, string(failure),
		attribute.String("jsandbox.server", made.Server), attribute.String("gen_ai.tool.name", made.Tool))
}

func outcomeOf(err error, isToolError bool) Outcome {
	switch {
	case isToolError:
		return OutcomeToolError
	case err == nil:
		return OutcomeOK
	case codeOf(err) == job.CodePermission:
		return OutcomeDenied
	case codeOf(err) == job.CodeCanceled:
		return OutcomeCanceled
	}
	return OutcomeFailed
}

func codeOf(err error) job.ErrorCode {
	if coded, ok := errors.AsType[*job.Error](err); ok {
		return coded.Code
	}
	return ""
}

// send waits for a free slot, and makes a request of a's server.
func (c *caller) send(ctx context.Context, made Call, request upstream.Request, a *answer) (json.RawMessage, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, job.Errorf(job.CodeCanceled, "[%s] The call was canceled before it was made", made.name())
	}
	from := &upstream.Caller{
		Client: c.client, PauseClock: c.pauseClock, Reserve: a.charge.reserve,
		Restarted: func(why string) {
			const format = "The server '%s' was started again, because %s. What it held in memory is gone."
			a.restarted = fmt.Sprintf(format, made.Server, why)
			c.journal.note(a.restarted)
		},
	}
	if c.progress != nil {
		from.Progress = func(step *mcp.ProgressNotificationParams) { c.progress(c.progressOf(made, step)) }
	}
	finish := c.journal.begin(made)
	ctx, span := tracing.Start(ctx, "upstream "+made.name(), trace.SpanKindClient)
	raw, err := a.server.upstream.Send(ctx, from, request)
	endSpan(span, made, raw, err)
	if err != nil && ctx.Err() != nil {
		const format = "[%s] The call was canceled, and may have had its effect"
		return nil, job.Errorf(job.CodeCanceled, format, made.name())
	}
	if finish(); err == nil {
		return raw, nil
	}
	message := c.bridge.secrets.inMessage(a.server.Server, err)
	failure := job.Errorf(job.CodeException, "[%s] Tool execution failed: %s", made.name(), message)
	if errors.Is(err, upstream.ErrNoMemory) {
		failure.Code = job.CodeLimit
		failure.Message += fmt.Sprintf(" in what all jobs share (%s)", option.MemoryBudget)
	}
	if _, sent := errors.AsType[upstream.SentError](err); sent {
		failure.Message += ". The call may have had its effect, and was not repeated"
		c.journal.doubt(made)
	}
	return nil, failure
}

func (c *caller) progressOf(made Call, step *mcp.ProgressNotificationParams) job.Progress {
	message := made.name()
	if step.Message != "" {
		message += fmt.Sprintf(": %.500s", c.bridge.secrets.Text(step.Message))
	}
	done, total := step.Progress, step.Total
	if total > 0 && (done != math.Trunc(done) || total != math.Trunc(total)) {
		done, total = 1000*done/total, 1000
	}
	return job.Progress{Message: message, Done: int64(done), Total: int64(total)}
}

func (c *caller) pauseClock() (resume func()) {
	if attempt := c.attempt.Load(); attempt != nil {
		return attempt.PauseClock()
	}
	return func() {}
}

func (c *caller) record(ctx context.Context, made Call, outcome Outcome, resultSize int, elapsed time.Duration) {
	const longestName = 200
	c.bridge.options.Logger.LogAttrs(ctx, slog.LevelInfo, "upstream call",
		slog.String("server", made.Server), slog.String("tool", made.Tool[:min(len(made.Tool), longestName)]),
		slog.String("outcome", string(outcome)), slog.Float64("duration_ms", float64(elapsed.Microseconds())/1000),
		slog.Int("argument_bytes", len(made.Arguments)), slog.Int("result_bytes", resultSize))
	if c.observe != nil {
		c.observe(made, outcome, elapsed)
	}
}
