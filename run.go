package jsandbox

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/extension"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// run is one job on its way from the request to the result.
type run struct {
	*Sandbox
	job Job
	// session is nil for a job on its own.
	session *Session

	route        job.Route
	image        string
	specialImage bool
	limits       Limits
	// A run has a program, or else shell text.
	program   *source.Program
	command   string
	extension extension.Extension
	setup     []byte
	env       map[string]string
	workspace *workspace.Workspace

	// spent is the part of the timeout that an earlier attempt used.
	spent           time.Duration
	installDuration time.Duration
	installOutput   string
}

func (s *Sandbox) newRun(j Job, session *Session) *run {
	return &run{Sandbox: s, job: j, session: session}
}

func (r *run) execute(ctx context.Context) (*Result, error) {
	if err := r.prepare(ctx); err != nil {
		return r.refuse(ctx, err), nil
	}
	if r.session == nil {
		defer r.workspace.Close()
	}
	result, err := r.dispatch(ctx)
	if result != nil {
		result.InstallDuration, result.InstallOutput = r.installDuration, r.installOutput
	}
	return result, err
}

// refuse reports a job that never reached a backend as from the one that it was bound for.
func (r *run) refuse(ctx context.Context, err error) *Result {
	result := refused(asError(ctx, err))
	if route := cmp.Or(r.route, r.job.Route, r.options.Route); route == job.RouteDocker {
		result.Backend, result.Reason = job.BackendDocker, job.ReasonRequested
	} else if route == job.RouteWasm {
		result.Reason = job.ReasonRequested
	}
	return result
}

func refused(err *Error) *Result {
	return &Result{Error: err, ExitCode: 1, Backend: job.BackendWasm, Reason: job.ReasonDefault}
}

// asError words any failure. Once ctx has ended, that is the cause of whatever went wrong.
func asError(ctx context.Context, err error) *Error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	switch {
	case ctx.Err() == nil:
		return job.Errorf(job.CodeInternal, "%v", err)
	case errors.Is(ctx.Err(), context.DeadlineExceeded) || errors.Is(err, context.DeadlineExceeded):
		return job.Errorf(job.CodeTimeout, "ETIMEDOUT: the caller's deadline passed.")
	}
	return job.Errorf(job.CodeCanceled, "The call was canceled.")
}

func (r *run) prepare(ctx context.Context) error {
	if err := r.checkRequest(); err != nil {
		return err
	}
	var err error
	if r.program, err = r.prepareSource(ctx); err != nil {
		return err
	}
	if err := r.openTools(ctx); err != nil {
		return err
	}
	if r.setup, err = r.describeSetup(); err != nil {
		return err
	}
	return r.prepareWorld()
}

// prepareWorld makes what a script and a shell command both need.
func (r *run) prepareWorld() (err error) {
	r.env = environment(&r.job, func() []string {
		_, variables := r.secrets()
		return slices.Concat(variables, r.extension.SecretVariables)
	})
	if r.session != nil {
		r.workspace = r.session.workspace
		r.workspace.Hide(r.extension.SecretPaths)
		return nil
	}
	r.workspace, err = r.newWorkspace(r.job.FilesDir, r.limits, r.job.Permissions, r.extension.SecretPaths)
	return err
}

func (s *Sandbox) newWorkspace(filesDir string, limits Limits, permissions Permissions, hidden []string) (*workspace.Workspace, error) {
	config := workspace.Config{FilesDir: filesDir, Limits: limits, Read: permissions.Read, Write: permissions.Write}
	if filesDir != "" || len(permissions.Read)+len(permissions.Write) > 0 {
		paths, _ := s.secrets()
		config.Hidden = slices.Concat(paths, hidden)
	}
	return workspace.New(config)
}

func (r *run) checkRequest() (err *Error) {
	j := &r.job
	if err := cmp.Or(validateRoute(j.Route), validateLimits(j.Limits)); err != nil {
		return err
	}
	if r.image, r.specialImage, err = r.options.imageFor(j.Image); err != nil {
		return err
	}
	if r.limits = j.Limits; r.session != nil {
		r.limits = r.limits.Or(r.session.options.Limits)
	}
	r.limits = r.options.limitsFor(r.limits, r.image)
	switch {
	case len(j.Code) > r.limits.Code:
		return job.Errorf(job.CodeLimit, "The code is %d bytes, over the code size limit of %s.", len(j.Code), backend.Size(int64(r.limits.Code))).
			WithHint("Put data in a file and read it, rather than in the script, or raise --max-code.")
	case j.ListenOnPort != 0 && r.session == nil:
		return invalid("A server needs a session to live in: open one, and run the script there.")
	case j.ListenOnPort < 0 || j.ListenOnPort > 65535:
		return invalid("The port %d is not between 1 and 65535.", j.ListenOnPort)
	}
	return cmp.Or(checkFunctions(j.Functions), r.settleRoute())
}

func (r *run) openTools(ctx context.Context) error {
	if r.job.Tools == nil {
		return nil
	}
	opener, ok := r.job.Tools.ToolsDriver().(extension.Opener)
	if !ok {
		return invalid("Job.Tools must come from package bridge.")
	}
	opened, err := opener.Open(ctx, &r.job, r.program)
	if err == nil {
		r.extension = *opened
	}
	return err
}

// files returns what is placed in the working folder.
func (r *run) files() map[string][]byte {
	if len(r.extension.Files) == 0 {
		return r.job.Files
	}
	files := maps.Clone(r.extension.Files)
	maps.Copy(files, r.job.Files)
	return files
}

// embeddedPlatform is what the embedded engine tells scripts that they run on.
func embeddedPlatform() deps.Platform { return deps.Platform{OS: "linux", CPU: "x64", Libc: "glibc"} }

// install returns nil for a job without dependencies.
func (r *run) install(ctx context.Context, platform deps.Platform) (*deps.Tree, error) {
	if len(r.job.Dependencies) == 0 {
		return nil, nil
	}
	if r.installer == nil {
		return nil, job.Errorf(job.CodeInstall, "This sandbox installs no npm packages.").
			WithHint("Use only Node's built-in modules, or give the sandbox an Installer from package npm.")
	}
	start := time.Now()
	tree, err := r.installer.Install(ctx, r.job.Dependencies, platform, r.job.Progress)
	r.installDuration += time.Since(start)
	if err == nil {
		r.installOutput = tree.Summary
	}
	return tree, err
}
