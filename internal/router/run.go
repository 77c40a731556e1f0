package router

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/extension"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// run is one job on its way from the request to the result.
type run struct {
	*Router
	job job.Job
	// session is nil for a job on its own.
	session *Session
	// hasPlace reports that the job counts among the running ones.
	hasPlace bool

	facts  facts
	image  string
	limits job.Limits
	// A run has a program, or else shell text.
	program   *source.Program
	command   string
	extension extension.Extension
	setup     []byte
	env       map[string]string
	workspace *workspace.Workspace
	// cutoff is nil if reading the user's files costs the job nothing.
	cutoff *netpolicy.Cutoff

	// ownProjects is used by a job without a session.
	ownProjects projects

	// readied is an instance that a promotion has made for the next try.
	readied backend.Instance
	// spent is the part of the timeout that an earlier attempt used.
	spent           time.Duration
	installDuration time.Duration
	installOutput   string
	// notes go into the result, whichever attempt makes it.
	notes []string
}

func (r *run) execute(ctx context.Context) (*job.Result, error) {
	if err := r.prepare(ctx); err != nil {
		return r.refuse(ctx, err), nil
	}
	if r.session == nil {
		defer r.workspace.Close()
	}
	result, err := r.dispatch(ctx)
	if r.readied != nil {
		_ = r.readied.Close() // The call was canceled between two tries.
	}
	if result != nil {
		result.InstallDuration, result.InstallOutput = r.installDuration, r.installOutput
		result.Notes = append(result.Notes, r.notes...)
	}
	return result, err
}

// refuse reports a job that never reached a backend as from the one that it was bound for.
func (r *run) refuse(ctx context.Context, err error) *job.Result {
	result := failure.Refused(ctx, err)
	switch route := r.facts.route(); {
	case r.facts.shell && !r.traits[embedded].Features.Has(backend.Commands):
		result.Backend, result.Reason = job.BackendDocker, job.ReasonShell
	case route == job.RouteDocker:
		result.Backend, result.Reason = job.BackendDocker, job.ReasonRequested
	case route == job.RouteWasm:
		result.Reason = job.ReasonRequested
	}
	return result
}

func (r *run) prepare(ctx context.Context) error {
	if err := r.checkRequest(); err != nil {
		return err
	}
	if !r.facts.shell {
		if err := r.prepareScript(ctx); err != nil {
			return err
		}
	}
	return r.prepareWorld()
}

func (r *run) prepareScript(ctx context.Context) (err error) {
	if r.program, err = r.prepareSource(ctx); err != nil {
		return err
	}
	r.facts.imports = r.program.Imports
	if err := r.openTools(ctx); err != nil {
		return err
	}
	r.setup, err = r.describeSetup()
	return err
}

// prepareWorld makes what a script and a shell command both need.
func (r *run) prepareWorld() (err error) {
	r.env = environment(&r.job, func() []string {
		_, variables := r.secrets()
		return slices.Concat(variables, r.extension.SecretVariables)
	})
	if r.session != nil {
		r.workspace, r.cutoff = r.session.workspace, r.session.cutoff
		r.workspace.Hide(r.extension.SecretPaths)
		r.keepSecrets()
	} else {
		r.cutoff = newCutoff(r.job.Permissions)
		r.workspace, err = r.newWorkspace(workspace.Config{
			FilesDir: r.job.FilesDir, ScriptFile: r.job.ScriptFile, Limits: r.limits, Hidden: r.extension.SecretPaths,
		}, r.job.Permissions)
		if err == nil {
			err = r.readProject()
		}
	}
	if len(r.job.Files) > 0 && r.job.Permissions.OfflineAfterRead {
		r.userRead("the files in Job.Files") // They are the script's own to the workspace, so no read is seen.
	}
	return err
}

// newWorkspace completes config with the grants, the secrets, the undo store and the memory budget.
func (r *Router) newWorkspace(config workspace.Config, permissions job.Permissions) (*workspace.Workspace, error) {
	config.Read, config.Write, config.Undo, config.Memory = permissions.Read, permissions.Write, r.undo, r.budget.Open()
	if config.FilesDir+config.ScriptFile != "" || len(permissions.Read)+len(permissions.Write) > 0 {
		r.Recover()
		paths, _ := r.secrets()
		config.Hidden = slices.Concat(paths, config.Hidden)
	}
	return workspace.New(config)
}

// checkRequest refuses bad input, and notes the facts that can be known before any code is read.
func (r *run) checkRequest() *job.Error {
	j, f := &r.job, &r.facts
	f.backends, f.configured, f.asked = r.traits, r.config.Route, j.Route
	f.port, f.fuel, f.dependencies = j.ListenOnPort != 0, j.Limits.Fuel > 0, len(j.Dependencies) > 0
	image, special, err := r.config.imageFor(j.Image)
	if err = cmp.Or(validateRoute(j.Route), validateLimits(j.Limits), err); err != nil {
		return err
	}
	if r.image = image; special {
		f.image = image
	}
	if r.limits = j.Limits; r.session != nil {
		r.limits, f.session = r.limits.Or(r.session.options.Limits), r.session.backend
		f.keeps, f.stateful = r.session.keeps(), r.session.Stateful()
	}
	r.limits = r.config.limitsFor(r.limits, r.image)
	switch {
	case len(j.Code) > r.limits.Code:
		return job.Errorf(job.CodeLimit, "The code is %d bytes, over the code size limit of %s.",
			len(j.Code), backend.Size(int64(r.limits.Code))).
			WithHint(fmt.Sprintf("Put data in a file and read it, rather than in the script, or raise %s.",
				option.MaxCode))
	case f.shell && (strings.TrimSpace(r.command) == "" || strings.ContainsRune(r.command, 0)):
		return invalid("The command is blank or holds a NUL character: give shell text, such as ls -l.")
	case f.port && r.session == nil:
		return invalid("A server needs a session to live in: open one, and run the script there.")
	case j.ListenOnPort < 0 || j.ListenOnPort > 65535:
		return invalid("The port %d is not between 1 and 65535.", j.ListenOnPort)
	}
	_, lacking := f.needs()
	return cmp.Or(checkFunctions(j.Functions), f.conflict(lacking))
}

func (r *run) openTools(ctx context.Context) error {
	if r.job.Tools == nil {
		return nil
	}
	opener, ok := r.job.Tools.ToolsDriver().(extension.Opener)
	if !ok {
		return invalid("Job.Tools must come from package bridge.")
	}
	// The extension keeps its context for the whole job, so it cannot be given that of the wait.
	return r.await(ctx, func(context.Context) error {
		opened, err := opener.Open(ctx, &r.job, r.program)
		if err == nil {
			r.extension = *opened
		}
		return err
	})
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
