package wasmjs

import (
	"context"

	"github.com/jsandbox/jsandbox/assets"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/guest"
)

// platform is what the engine tells scripts that they run on.
var platform = deps.Platform{OS: "linux", CPU: "x64", Libc: "glibc", Wasm: true}

// Name implements backend.Backend.
func (*Engine) Name() string { return job.BackendWasm }

// Traits implements backend.Backend.
func (*Engine) Traits() backend.Traits {
	return backend.Traits{
		Title:          "the embedded engine",
		Features:       backend.Commands | backend.Ports,
		Platform:       platform,
		MissingModules: assets.NodeModules().Missing(),
	}
}

// Available implements backend.Backend. The engine is part of the program, so it always is.
func (*Engine) Available(context.Context) error { return nil }

// Acquire implements backend.Backend. It waits until the engine is compiled.
func (e *Engine) Acquire(ctx context.Context, spec backend.Spec) (backend.Instance, error) {
	if err := e.Warm(ctx); err != nil {
		return nil, err
	}
	return e.newInstance(spec), nil
}

func (e *Engine) newInstance(spec backend.Spec) *instance {
	return &instance{engine: e, processes: e.layer.NewSession(), ports: ports{loopback: spec.Loopback}}
}

// instance serves one job or session. Each run starts from the engine's snapshot, and uses the
// workspace directly, so there are no files to stage or exchange.
type instance struct {
	engine *Engine
	// processes are those that commands and servers have left running.
	processes *guest.Session
	ports     ports
	// notebook is nil until a cell runs.
	notebook *guest.Notebook
}

var _ backend.Keeper = (*instance)(nil)

func (i *instance) Run(ctx context.Context, attempt *backend.Attempt) backend.Outcome {
	if attempt.Program.Cell != nil {
		return i.runCell(ctx, attempt)
	}
	return i.engine.layer.Run(ctx, attempt)
}

func (*instance) Platform() deps.Platform                       { return platform }
func (*instance) Stage(context.Context, *backend.Attempt) error { return nil }
func (*instance) Sync(context.Context, *workspace.FS) error     { return nil }
func (*instance) Lost() bool                                    { return false }

// Exec implements backend.Shell.
func (i *instance) Exec(ctx context.Context, attempt *backend.Attempt, command string) backend.Outcome {
	return i.processes.Exec(ctx, attempt, command)
}

func (i *instance) Keeps() string {
	return i.processes.Keeps()
}

func (i *instance) Close() error {
	i.ports.close()
	if i.processes.Close(); i.notebook != nil {
		i.notebook.Close()
	}
	return nil
}
