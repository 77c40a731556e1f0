package guest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/workspace"
)

// The output of a server goes to serverLog, as in a container.
const (
	serverLog  = workspace.Dir + "/output.log"
	largestLog = 8 << 20
)

// Serve runs the attempt's program. It returns when that has ended, or else leaves it running once the channel
// from listening is closed. An earlier server of the same port is ended first.
func (s *Session) Serve(
	ctx context.Context, given *backend.Attempt, port int, listening func(context.Context) <-chan struct{},
) backend.Outcome {
	s.stop(func(c *call) bool { return c.port == port })
	attempt := *given
	c, refusal := s.begin(ctx, &attempt, []string{"node", attempt.FS.ScriptPath()})
	if refusal != nil {
		return backend.Outcome{Stopped: refusal}
	}
	c.port = port
	var log io.WriteCloser = nopCloser{io.Discard}
	const afresh = workspace.WriteOnly | workspace.Create | workspace.Truncate | workspace.Append
	if file, err := attempt.FS.Open(serverLog, afresh, 0o644); err == nil {
		log = boundedLog{file, min(largestLog, attempt.Limits.Disk/4)}
	}
	own := attempt
	own.Stdout, own.Stderr = logged{attempt.Stdout, log}, logged{attempt.Stderr, log}
	ready, turned := listening(c.process.Context), make(chan struct{}, 1)
	as := &child{budget: c.budget, table: &s.table, process: c.process, onTurn: func() {
		select {
		case turned <- struct{}{}:
		default:
		}
	}}
	var outcome backend.Outcome
	go c.guard(func() {
		defer func() { _ = log.Close() }()
		defer ownAccount(&own)()
		if outcome = s.layer.run(c.process.Context, &own, as); outcome.Stopped != nil {
			_, _ = fmt.Fprintln(log, outcome.Stopped.Message)
		} else if outcome.Thrown != nil {
			_, _ = fmt.Fprintln(log, cmp.Or(outcome.Thrown.Stack, outcome.Thrown.Message))
		}
	})
	if !awaitStart(ready, turned, c.process.Done()) {
		return c.finish(outcome, false)
	}
	return c.finish(backend.Outcome{Listening: true}, true)
}

// awaitStart reports whether a server has started. One that fails in the callback of listen has not, so this
// waits until the script has returned to its event loop, and a little longer.
func awaitStart(ready, turned, ended <-chan struct{}) bool {
	const longestTurn, grace = 2 * time.Second, 20 * time.Millisecond
	select {
	case <-ready:
	case <-ended:
		return false
	}
	for deadline := time.After(longestTurn); ; {
		select {
		case <-ended:
			return false
		case <-deadline:
			return true
		case <-turned:
			deadline, turned = time.After(grace), nil
		}
	}
}

// logged copies output to a log. A full disk must not stop a server.
type logged struct{ output, log io.Writer }

func (w logged) Write(data []byte) (int, error) {
	_, _ = w.log.Write(data)
	return w.output.Write(data)
}

// boundedLog starts afresh at a size, so that a server cannot fill the session's disk by logging.
type boundedLog struct {
	*workspace.File
	largest int64
}

func (l boundedLog) Write(data []byte) (int, error) {
	if l.Offset() > l.largest {
		_ = l.Truncate(0) // If that fails, so does the write.
	}
	return l.File.Write(data)
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }
