package router

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/jsandbox/jsandbox/internal/admission"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/capture"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/picture"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// attempt is one try at a run. Until it is pinned, all that it has done can be dropped.
type attempt struct {
	backend.Attempt
	run            *run
	stdout, stderr *capture.Buffer
	held           heldOutput
	// clock is nil until the script starts.
	clock  *backend.Clock
	memory *admission.Account
	// inBackground reports that the session releases the attempt, since its processes live on.
	inBackground bool
	// projectsBefore is what npm had installed when the attempt began.
	projectsBefore []deps.Project
	// installs counts the calls of Install, under their own lock.
	installs int

	mu sync.Mutex
	// pinnedBy describes the first outside effect.
	pinnedBy  string
	abandoned bool
	// running is the context of the script, which carries its clock.
	running context.Context
	// missed lists the unsupported features that the script was refused.
	missed []string
}

// errMoved ends an embedded attempt whose job is promoted.
var errMoved = errors.New("the job moved to another backend")

func (r *run) newAttempt(packages *deps.Tree) (*attempt, error) {
	a := &attempt{run: r, memory: r.budget.Open()}
	a.stdout = capture.NewCharged(r.limits.Output, a.memory.Grow)
	a.stderr = capture.NewCharged(r.limits.Output, a.memory.Grow)
	a.Attempt = backend.Attempt{
		Program: r.program, Packages: packages, Limits: r.limits, Env: r.env, Args: r.job.Args, Setup: r.setup,
		Prelude: r.extension.Prelude, Call: a.call,
		Stdout: a.output(a.stdout, r.job.Stdout), Stderr: a.output(a.stderr, r.job.Stderr),
	}
	a.maskOutput()
	a.Install, a.projectsBefore = a.installProject, r.projects().all()
	a.GuardsReads, a.UserRead = r.guardsReads(), r.userRead
	if r.job.Stdin != nil {
		a.Stdin = pinningReader{a, r.job.Stdin}
	}
	if r.config.Installer != nil {
		a.Registry = r.cutoff.Guard(r.config.Installer.Registry())
	}
	err := a.openNetwork(netpolicy.Config{
		Allow: r.job.Permissions.Net, Services: a.services(), Cutoff: r.cutoff, Loopback: r.session.sharedLoopback(),
		Resolver: r.resolver, Dialer: r.dialer,
		BeforeConnect: func() error { return a.pin("opened a connection") },
		Approve:       a.approveHost(), Headers: r.job.Permissions.Headers,
	})
	if err != nil {
		return nil, err
	}
	files := workspace.Run{
		Files: r.files(), Packages: packages, BeforeUserRead: r.userRead, DiscardFiles: r.job.DiscardFiles,
		BeforeHostWrite: func() error { return a.pin("wrote to the host's disk") },
	}
	if r.program != nil {
		files.Script, files.PackageJSON, files.Module = r.program.Code, r.packageJSON(), r.program.Module
	}
	if a.FS, err = r.workspace.Begin(files); err != nil {
		return nil, err
	}
	a.Grow, a.Shrink = a.memory.Grow, a.memory.Shrink
	return a, nil
}

func (r *run) packageJSON() string {
	manifest := struct {
		Name         string            `json:"name"`
		Version      string            `json:"version"`
		Type         string            `json:"type,omitempty"`
		Dependencies map[string]string `json:"dependencies"`
	}{Name: "sandbox", Version: "1.0.0", Dependencies: map[string]string{}}
	if r.program.Module {
		manifest.Type = "module"
	}
	for _, dependency := range r.job.Dependencies {
		manifest.Dependencies[dependency.Name] = cmp.Or(dependency.Version, "latest")
	}
	text, _ := json.Marshal(manifest)
	return string(text) + "\n"
}

// pin is called before an outside effect, and refuses it if the job has moved meanwhile.
func (a *attempt) pin(effect string) error {
	a.mu.Lock()
	if a.abandoned {
		a.mu.Unlock()
		return errMoved
	}
	a.pinnedBy = cmp.Or(a.pinnedBy, effect)
	a.mu.Unlock()
	a.held.release()
	return nil
}

func (a *attempt) pinned() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.pinnedBy
}

// abandon reports whether the job may be run again, and if so forbids this attempt any outside effect.
func (a *attempt) abandon() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.abandoned = a.pinnedBy == ""
	return a.abandoned
}

func (a *attempt) miss(feature string) {
	const most = 16
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.missed) < most && !slices.Contains(a.missed, feature) {
		a.missed = append(a.missed, feature)
	}
}

type pinningReader struct {
	attempt *attempt
	io.Reader
}

func (r pinningReader) Read(p []byte) (int, error) {
	if err := r.attempt.pin("read its standard input"); err != nil {
		return 0, err
	}
	n, err := r.Reader.Read(p)
	if n > 0 {
		r.attempt.UserRead("its standard input")
	}
	return n, err
}

// timed starts the clock, with what earlier attempts have left of the timeout.
func (a *attempt) timed(ctx context.Context) (_ context.Context, stop func()) {
	ctx, a.clock, stop = backend.StartClock(ctx, a.Limits.Timeout-a.run.spent, failure.Timeout(a.Limits.Timeout))
	a.startExtension(ctx)
	return ctx, stop
}

// release gives back the attempt's network and memory.
func (a *attempt) release() {
	if a.run.notebook() == nil {
		_ = a.Network.Close()
	}
	a.memory.Close()
}

// drop forgets an attempt, but for the time that it took.
func (a *attempt) drop() {
	if a.clock != nil {
		a.run.spent += a.clock.Elapsed()
	}
	a.FS.Discard()
	a.run.projects().restore(a.projectsBefore)
	a.release()
}

// finish commits an attempt's files and makes its result. ctx is the one that it ran under.
func (a *attempt) finish(ctx context.Context, outcome backend.Outcome) *job.Result {
	if lingers := outcome.Lingers; lingers != nil {
		a.run.work.Go(func() {
			<-lingers
			a.release()
		})
	} else if !a.inBackground {
		defer a.release()
	}
	outcome = a.maskOutcome(outcome)
	a.held.release()
	result := &job.Result{
		Stdout: a.stdout.String(), Stderr: a.stderr.String(), Value: outcome.Value, ExitCode: outcome.ExitCode,
		Fuel: outcome.Fuel, PeakMemory: outcome.PeakMemory, Duration: a.run.spent + a.clock.Elapsed(),
		Notes: outcome.Notes,
	}
	if outcome.Stopped != nil {
		result.Error = failure.AsError(ctx, outcome.Stopped)
	} else {
		script := failure.Script{Program: a.Program, Path: a.FS.ScriptPath(), TextLimit: a.Limits.Output}
		script.Cells = a.run.earlierCells()
		result.Error = failure.Of(outcome, script)
		result.Error = a.withHint(result.Error)
		if note := a.explainCaught(result); note != "" {
			result.Notes = append(result.Notes, note)
		}
	}
	a.explainClosedPort(result)
	var err error
	if rolledBack := a.finishCell(outcome.Cell, result); !rolledBack {
		result.Files, err = a.FS.Commit(workspace.CommitOptions{
			WorkingFolder: a.run.session == nil, CutShort: outcome.Stopped != nil,
			ReturnSessionFiles: a.Prelude != "",
		})
		a.run.maskFiles(result.Files)
	}
	result.SessionFiles = a.FS.SessionFiles()
	if note := a.FS.UndoNote(); note != "" {
		result.Notes = append(result.Notes, note)
	}
	if err != nil && result.Error == nil {
		result.Error = failure.AsError(context.Background(), err)
	}
	if result.Error != nil {
		result.ExitCode = cmp.Or(result.ExitCode, 1)
	}
	if result.Error == nil || result.Error.Code != job.CodeUnsupported {
		a.mu.Lock()
		result.Unsupported = slices.Clone(a.missed)
		a.mu.Unlock()
	}
	a.suggestSubstitute(result)
	if note := a.explainSilence(result); note != "" {
		result.Notes = append(result.Notes, note)
	}
	a.finishExtension(result)
	if size := a.run.job.PictureBytes; size > 0 && len(result.Files) > 0 {
		result.Notes = append(result.Notes, picture.Add(ctx, result.Files, picture.Limits{
			Bytes: size, Memory: a.Limits.Memory, Grow: a.memory.Grow, Shrink: a.memory.Shrink,
		})...)
	}
	return result
}
