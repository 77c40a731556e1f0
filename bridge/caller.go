package bridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/bridge/internal/upstream"
	"github.com/jsandbox/jsandbox/job"
)

// Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	OutcomeOK        Outcome = "ok"
	OutcomeToolError Outcome = "tool_error" // the result has isError
	OutcomeFailed    Outcome = "failed"     // there is no result
	OutcomeDenied    Outcome = "denied"     // by the server's rules or by Options.Approve
	OutcomeCanceled  Outcome = "canceled"
)

// caller makes the calls of one script, however they are spelled, and counts them.
type caller struct {
	*Toolset
	// most is the limit on calls, or zero.
	most    int
	slots   chan struct{}
	observe func(Call, Outcome, time.Duration)

	mu    sync.Mutex
	count int
	// unfinished names the calls that are in flight, or were when they were cancelled.
	unfinished []string
}

func newCaller(t *Toolset, most int) *caller {
	return &caller{Toolset: t, most: most, slots: make(chan struct{}, t.bridge.options.MaxConcurrentCalls)}
}

// request names a tool by Server and Tool, or else by Name in any spelling.
type request struct {
	Server, Tool, Name string
}

// call returns the JSON of a tool's result.
func (c *caller) call(ctx context.Context, r request, args json.RawMessage) (json.RawMessage, error) {
	label := cmp.Or(r.Name, r.Server+"."+r.Tool)
	if args = bytes.TrimSpace(args); len(args) == 0 || string(args) == "null" {
		args = json.RawMessage("{}")
	}
	if args[0] != '{' || !json.Valid(args) {
		return nil, job.Errorf(job.CodeInvalidInput, "[%.200s] The arguments must be an object", label)
	}
	if !c.admit() {
		return nil, job.Errorf(job.CodeLimit, "[%.200s] The script is over its limit of %d upstream calls (--max-tool-calls)", label, c.most)
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, job.Errorf(job.CodeCanceled, "[%.200s] The call was canceled before it was made", label)
	}

	finish := c.track(fmt.Sprintf("%.200s", label))
	result, err := c.resolveAndSend(ctx, r, args)
	if err == nil || ctx.Err() == nil {
		finish()
	}
	return result, naming(label, err)
}

func (c *caller) resolveAndSend(ctx context.Context, r request, args json.RawMessage) (json.RawMessage, error) {
	start := time.Now()
	if r.Server == "" {
		found, err := c.identify(ctx, r.Name)
		if err != nil {
			return nil, err
		}
		r.Server, r.Tool = found.server.Name, found.tool.Name
	}
	s, err := c.bridge.findServer(c.servers, r.Server)
	if err != nil {
		return nil, err
	}
	made := Call{s.Name, r.Tool, args}
	var result json.RawMessage
	outcome := OutcomeFailed
	found, err := c.find(ctx, s.Name, r.Tool, upstream.Connected)
	if err == nil {
		made.Tool = found.tool.Name
		result, outcome, err = c.send(ctx, found, made)
	} else if codeOf(err) == job.CodePermission {
		outcome = OutcomeDenied
	}
	c.record(ctx, made, outcome, len(result), time.Since(start))
	return result, err
}

func codeOf(err error) job.ErrorCode {
	if coded, ok := errors.AsType[*job.Error](err); ok {
		return coded.Code
	}
	return ""
}

// naming adds the tool to the failure to reach its server.
func naming(label string, err error) error {
	if codeOf(err) == job.CodeInternal {
		return job.Errorf(job.CodeInternal, "%v [%.200s was not called]", err, label)
	}
	return err
}

func (c *caller) admit() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count++
	return c.most == 0 || c.count <= c.most
}

func (c *caller) send(ctx context.Context, found target, made Call) (json.RawMessage, Outcome, error) {
	b := c.bridge
	if b.options.Approve != nil {
		if err := b.options.Approve(ctx, made); err != nil {
			return nil, OutcomeDenied, job.Errorf(job.CodePermission, "[%s] The call was refused: %v", found, err)
		}
	}
	result, err := found.server.upstream.Call(ctx, made.Tool, made.Arguments)
	if err != nil && ctx.Err() != nil {
		return nil, OutcomeCanceled, job.Errorf(job.CodeCanceled, "[%s] The call was canceled, and may have had its effect", found)
	}
	var encoded []byte
	if err == nil {
		encoded, err = json.Marshal(result)
	}
	if err != nil {
		failure := job.Errorf(job.CodeException, "[%s] Tool execution failed: %s", found, b.secrets.inMessage(found.server.Server, err))
		if _, sent := errors.AsType[upstream.SentError](err); sent {
			failure.Message += ". The call may have had its effect, and was not repeated"
		}
		return nil, OutcomeFailed, failure
	}
	if result.IsError {
		return encoded, OutcomeToolError, nil
	}
	return encoded, OutcomeOK, nil
}

// track notes a call as unfinished. A caller with no limit outlives any script, and keeps no notes.
func (c *caller) track(name string) (finish func()) {
	if c.most == 0 {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unfinished = append(c.unfinished, name)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		i := slices.Index(c.unfinished, name)
		c.unfinished = slices.Delete(c.unfinished, i, i+1)
	}
}

func (c *caller) unfinishedCalls() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(c.unfinished)))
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
