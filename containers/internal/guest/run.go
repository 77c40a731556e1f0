package guest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

const (
	// killPatience is how long the agent has to confirm a kill, given a whole processor.
	killPatience = time.Second
	// outputPatience is how long a killed script's output may take to arrive.
	outputPatience = 2 * time.Second
)

// Run implements backend.Instance.
func (c *Container) Run(ctx context.Context, attempt *backend.Attempt) backend.Outcome {
	return c.perform(ctx, attempt, runRequest{Script: c.script(attempt)})
}

// Serve implements backend.Server. It first ends the server that an earlier call left on port.
func (c *Container) Serve(ctx context.Context, attempt *backend.Attempt, port int) backend.Outcome {
	return c.perform(ctx, attempt, runRequest{Script: c.script(attempt), Port: port})
}

// Exec implements backend.Shell.
func (c *Container) Exec(ctx context.Context, attempt *backend.Attempt, command string) backend.Outcome {
	if strings.ContainsRune(command, 0) {
		return stopped(job.Errorf(job.CodeInvalidInput, "a shell command cannot hold a NUL character"))
	}
	defer func() { c.stagedKey = "" }() // it may have changed node_modules
	return c.perform(ctx, attempt, runRequest{Shell: &command})
}

func (c *Container) script(attempt *backend.Attempt) *script {
	granted := c.config.Layout
	var hidden []string
	if c.workspace != nil {
		hidden = layout.Hidden(c.workspace.Mounts())
	}
	s := &script{
		Path: attempt.FS.ScriptPath(), Args: list(attempt.Args), Setup: attempt.Setup, Prelude: attempt.Prelude,
		GlobalRequire: attempt.Program.Module && attempt.Program.UsesRequire,
		Access: access{
			Read: list(granted.Readable), Write: list(granted.Writable), Hidden: list(hidden),
			UsualFolders: workspace.UsualFolders(),
		},
	}
	if len(s.Setup) == 0 {
		s.Setup = json.RawMessage("{}")
	}
	s.Access.Refusals.Read, s.Access.Refusals.Write, s.Access.Refusals.Hidden = workspace.Refusals("{path}")
	return s
}

// environment puts the job's variables over those by which an image finds its own software, such
// as PLAYWRIGHT_BROWSERS_PATH. The official Node images have none of that kind.
func (c *Container) environment(own map[string]string) map[string]string {
	env := map[string]string{}
	for _, pair := range c.config.ImageEnv {
		name, value, _ := strings.Cut(pair, "=")
		if !slices.Contains([]string{"PATH", "HOME", "NODE_VERSION", "YARN_VERSION", "NODE_OPTIONS"}, name) {
			env[name] = value
		}
	}
	maps.Copy(env, own)
	return env
}

func stopped(why *job.Error) backend.Outcome { return backend.Outcome{ExitCode: 1, Stopped: why} }

// perform is a run with the exchange of files around it.
func (c *Container) perform(ctx context.Context, attempt *backend.Attempt, run runRequest) (outcome backend.Outcome) {
	if err := c.adopt(attempt); err != nil {
		return stopped(c.explain(ctx, err))
	}
	if err := c.stage(ctx, attempt); err != nil {
		return stopped(c.explain(ctx, err))
	}
	// What is mounted can be read without the host's knowledge.
	if mounted := c.config.Layout.Mounted; attempt.GuardsReads && len(mounted) > 0 {
		attempt.UserRead(mounted[0] + " (it is too large to copy, and so is open to the container from the start)")
	}
	begin := beginRequest{GuardsReads: attempt.GuardsReads}
	if run.Script != nil {
		begin.Provided = providedFiles(attempt.FS)
	}
	err := c.withFiles(ctx, attempt.FS, begin, func() { outcome = c.execute(ctx, attempt, run) })
	if err != nil && outcome.Stopped == nil {
		outcome.ExitCode, outcome.Stopped = 1, err
	} else if err != nil && err.Code != outcome.Stopped.Code && !c.Lost() {
		_, _ = fmt.Fprintf(attempt.Stderr, "jsandbox: %s\n", err.Message) // The result has room for one error.
	}
	return outcome
}

func (c *Container) execute(ctx context.Context, attempt *backend.Attempt, run runRequest) (outcome backend.Outcome) {
	run.Op, run.ID, run.Env, run.Stdin = "run", c.admit(ctx, attempt, run.Shell != nil), c.environment(attempt.Env),
		attempt.Stdin != nil
	defer func() { c.retire(run.ID, run.Port, outcome.Listening) }()
	stream := c.channel.Open()
	defer func() { _ = stream.Close() }()
	go func() {
		if channel.WriteMessage(stream, run) == nil && run.Stdin {
			_, _ = io.Copy(stream, attempt.Stdin)
		}
		_ = stream.CloseWrite()
	}()
	ended := make(chan error, 1)
	go func() { ended <- c.follow(stream, attempt, &outcome) }()

	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
		why := c.kill(run.ID)
		defer time.AfterFunc(outputPatience, func() { _ = stream.Close() }).Stop()
		<-ended
		outcome.ExitCode, outcome.Stopped, outcome.Listening = 1, why, false
		return outcome
	}
	if err != nil {
		outcome.ExitCode, outcome.Stopped = 1, c.explain(context.WithoutCancel(ctx), err)
	}
	c.lastEnding = time.Now()
	outcome.Listening = outcome.Listening && run.Port != 0
	return outcome
}

func (c *Container) kill(run int) *job.Error {
	patience := time.Duration(float64(killPatience) / min(max(c.config.Limits.CPUs, 0.1), 1))
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if _, err := c.ask(ctx, request{Op: "kill", Run: run}, nil); err != nil {
		c.channel.Fail(channel.Violation("it did not confirm a kill within %v", patience))
	}
	return job.Errorf(job.CodeCanceled, "the run was stopped")
}

// follow passes on a run's output, until the report of its end.
func (c *Container) follow(stream io.Reader, attempt *backend.Attempt, outcome *backend.Outcome) error {
	for {
		kind, length, err := channel.ReadHeader(stream)
		if err != nil {
			return err
		}
		switch kind {
		case channel.Data:
			_, err = io.CopyN(attempt.Stdout, stream, length)
		case channel.Stderr:
			_, err = io.CopyN(attempt.Stderr, stream, length)
		case channel.Value:
			err = readValue(stream, length, attempt, outcome)
		case channel.Message:
			var told report
			if err = readReport(stream, length, attempt, &told); err != nil {
				break
			}
			if over, err := c.note(told, outcome); over {
				return err
			}
		default:
			err = channel.Violation("a record of kind %d", kind)
		}
		if err != nil {
			return err
		}
	}
}

// readReport holds a large report on the attempt's account until that ends, as the outcome may keep it.
func readReport(stream io.Reader, length int64, attempt *backend.Attempt, told *report) error {
	if length > maxReply && length <= maxReport && !grow(attempt, 2*length) {
		told.Thrown = &backend.Thrown{Name: "Error",
			Message: "The script threw an error too large for the memory left."}
		_, err := io.CopyN(io.Discard, stream, length)
		return err
	}
	return channel.DecodeBody(stream, length, maxReport, told)
}

func readValue(stream io.Reader, length int64, attempt *backend.Attempt, outcome *backend.Outcome) error {
	if length > maxReport {
		outcome.Stopped = job.Errorf(job.CodeLimit, "the script's value is over the limit of %d MiB", maxReport>>20).
			WithHint("Return a summary, and write the rest to a file.")
		_, err := io.CopyN(io.Discard, stream, length)
		return err
	}
	if !grow(attempt, length) {
		outcome.Stopped = backend.BudgetError()
		_, err := io.CopyN(io.Discard, stream, length)
		return err
	}
	value, err := channel.ReadBody(stream, length, maxReport)
	if err == nil && json.Valid(value) {
		outcome.Value = value
	}
	return err
}

// note adds a report to the outcome, and tells whether it was the last.
func (c *Container) note(told report, outcome *backend.Outcome) (over bool, err error) {
	if told.Thrown != nil {
		outcome.Thrown = told.Thrown
	}
	outcome.PeakMemory = max(outcome.PeakMemory, min(told.PeakMemory, Memory(c.config.Limits)))
	if told.Failure != nil && told.ExitCode != nil {
		return true, job.Errorf(job.CodeInvalidInput, "the program could not be started in the image %s: %.200s",
			c.config.Image, told.Failure.Message).
			WithHint("Shell commands need an image that has /bin/sh.")
	}
	if told.Failure != nil {
		return true, told.Failure
	}
	if told.ExitCode == nil {
		return false, nil
	}
	outcome.ExitCode, outcome.Listening = *told.ExitCode&0xff, told.Listening
	if cell := told.Cell; cell != nil {
		outcome.Cell = backend.CellOutcome{State: backend.Lost, Fresh: cell.Fresh, LeavesWork: cell.LeavesWork}
		if cell.Kept {
			outcome.Cell.State = backend.Kept
		}
	}
	switch limits := c.config.Limits; told.Exceeded {
	case "memory":
		outcome.Stopped = backend.MemoryError(limits.Memory)
	case "disk":
		outcome.Stopped = workspace.DiskLimitError(limits)
	case "files":
		outcome.Stopped = workspace.FileLimitError(limits)
	case "processes":
		outcome.Stopped = job.Errorf(job.CodeLimit, "the limit of %d processes and threads was reached",
			c.config.Processes).
			WithHint("Start fewer at once.")
	}
	if outcome.Stopped != nil {
		outcome.ExitCode = 1
	}
	return true, nil
}
