package router

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/assets"
	"github.com/jsandbox/jsandbox/internal/admission"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
)

// maxProjects bounds the folders in which one job or session has run npm, since each call mounts them all.
const maxProjects = 32

// freeInstalls is how many installs of one attempt do not count against its time. A loop of them must still end.
const freeInstalls = 8

// projects is what npm has installed in the embedded engine. No package is ever copied there: the requests are
// kept, and each later call has them mounted as it has its own dependencies.
type projects struct {
	// installing is held throughout an install, so that two of them cannot lose each other's packages.
	installing sync.Mutex
	mu         sync.Mutex
	list       []deps.Project
	// latest is what npm last installed in the working folder. It replaces the dependencies of earlier calls.
	latest []job.Dependency
	// native names a package with compiled code that npm has installed although the session could not move.
	native string
}

func (r *run) projects() *projects {
	if r.session != nil {
		return &r.session.projects
	}
	return &r.ownProjects
}

// all returns a list that is never changed.
func (p *projects) all() []deps.Project {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.list
}

func (p *projects) restore(list []deps.Project) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.list, p.latest = list, nil
}

func (p *projects) record(list []deps.Project, added deps.Project, native string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.list, p.native = list, native; added.Folder == deps.Modules {
		p.latest = added.Wanted
	}
}

// needsNative reports a tree with compiled code, unless the session has been doing without that code.
func (p *projects) needsNative(tree *deps.Tree) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return tree != nil && tree.Native != "" && tree.Native != p.native
}

func (p *projects) takeLatest() (latest []job.Dependency) {
	p.mu.Lock()
	defer p.mu.Unlock()
	latest, p.latest = p.latest, nil
	return latest
}

// without returns a copy of list that lacks the names in newer.
func without(list, newer []job.Dependency) []job.Dependency {
	return slices.DeleteFunc(slices.Clone(list), func(old job.Dependency) bool {
		return slices.ContainsFunc(newer, func(added job.Dependency) bool { return added.Name == old.Name })
	})
}

// withDependencies adds a job's dependencies to the project of the working folder, which it puts first.
func withDependencies(list []deps.Project, dependencies []job.Dependency, theyWin bool) []deps.Project {
	joined := []deps.Project{{Folder: deps.Modules}}
	for _, project := range list {
		if project.Folder == deps.Modules {
			joined[0] = project
		} else {
			joined = append(joined, project)
		}
	}
	// Of two entries for one name, the installer takes the later.
	if own := joined[0].Wanted; theyWin {
		joined[0].Wanted = slices.Concat(own, dependencies)
	} else {
		joined[0].Wanted = slices.Concat(dependencies, own)
	}
	return joined
}

// installAll returns one tree for all the projects.
func (r *run) installAll(ctx context.Context, list []deps.Project, platform deps.Platform) (*deps.Tree, error) {
	trees, err := r.installEach(ctx, list, platform, r.job.Progress)
	if err != nil {
		return nil, err
	}
	return deps.Join(list, trees), nil
}

func (r *run) installEach(
	ctx context.Context, list []deps.Project, platform deps.Platform, progress func(job.Progress),
) ([]*deps.Tree, error) {
	if r.config.Installer == nil {
		return nil, job.Errorf(job.CodeInstall, "This sandbox installs no npm packages.").
			WithHint("Use only Node's built-in modules, or give the sandbox an Installer from package npm.")
	}
	memory := r.budget.Open()
	defer memory.Close()
	ctx = admission.WithAccount(ctx, memory)
	trees := make([]*deps.Tree, len(list))
	for i, project := range list {
		var err error
		trees[i], err = r.config.Installer.InstallLocked(ctx, project.Wanted, project.Locked, platform, progress)
		if err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// installProject is Attempt.Install.
func (a *attempt) installProject(ctx context.Context, project deps.Project) (*deps.Tree, error) {
	r, known := a.run, a.run.projects()
	// The names of packages are a way out for the user's data, like any other request.
	if refusal := r.cutoff.Refusal(); refusal != nil && len(project.Wanted) > 0 {
		return nil, job.Errorf(job.CodePermission, "%s.", failure.AsError(ctx, refusal).Message).
			WithHint("Packages that a call lists in its dependencies are still installed.")
	}
	known.installing.Lock()
	defer known.installing.Unlock()
	inFolder := func(p deps.Project) bool { return p.Folder == project.Folder }
	list := append(slices.DeleteFunc(slices.Clone(known.all()), inFolder), project)
	if len(list) > maxProjects {
		return nil, job.Errorf(job.CodeLimit, "npm has installed into %d folders, which is the limit.", maxProjects).
			WithHint("Install into a folder that is already in use, or start a new session.")
	}
	if a.installs++; a.installs <= freeInstalls {
		defer backend.PauseClock(ctx)()
	}
	mounted := withDependencies(list, r.job.Dependencies, false)
	trees, err := r.installEach(ctx, mounted, r.traits[embedded].Platform, nil)
	if err != nil {
		return nil, failure.AsError(ctx, err)
	}
	own := trees[slices.IndexFunc(mounted, inFolder)]
	joined := deps.Join(mounted, trees)
	known.record(list, project, joined.Native)
	a.FS.Mount(joined)
	return own, nil
}

// readProject has the packages installed that the package.json beside the script names, if it may need any.
func (r *run) readProject() error {
	if r.job.ScriptFile == "" || !slices.ContainsFunc(r.program.Imports, mayLoadPackages) {
		return nil
	}
	text := r.workspace.ProjectFile("package.json")
	if text == nil {
		return nil
	}
	project, name := deps.Project{Folder: deps.Modules}, "package.json"
	wanted, err := deps.ParseManifest(text, deps.RequiredSections)
	if text = r.workspace.ProjectFile("package-lock.json"); err == nil && text != nil {
		name = "package-lock.json"
		project.Locked, err = deps.ParseLock(text)
	}
	if err != nil {
		r.workspace.Close()
		return invalid("The %s beside the script cannot be read: %v", name, err)
	}
	// The script may not use the others, and learns that they are missing if it does.
	if project.Wanted = slices.DeleteFunc(wanted, deps.IsFromElsewhere); len(project.Wanted) > 0 {
		r.ownProjects.restore([]deps.Project{project})
		r.facts.dependencies = true
	}
	return nil
}

// mayLoadPackages is false for those of Node's modules that run no other code.
func mayLoadPackages(specifier string) bool {
	starters := []string{"child_process", "worker_threads", "module"}
	return !assets.NodeModules().Has(specifier) || slices.Contains(starters, strings.TrimPrefix(specifier, "node:"))
}
