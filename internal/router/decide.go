package router

import (
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/addons"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// embedded is the index of the embedded engine among the backends. As a fallback it means none.
const embedded = 0

// facts are all that the choice of a backend depends on.
type facts struct {
	backends []backend.Traits
	// configured is the sandbox's route, and asked is the job's.
	configured, asked job.Route
	// session is the backend that the job's session lives on.
	session int
	// keeps names what the session would lose by leaving the embedded engine. While there is any,
	// the session leaves only for a job that cannot run there.
	keeps string
	// stateful keeps the session in the embedded engine, unless the job asks for another backend.
	stateful bool

	shell, port, fuel, dependencies bool
	// image is empty for the default one.
	image   string
	imports []string

	// The rest is learnt by trying.

	// nativeModule names a dependency that has compiled code.
	nativeModule string
	// promoted is why an embedded attempt was dropped.
	promoted job.Reason
	// problems holds, by backend, why it could not take the job.
	problems map[int]*job.Error
}

// choice is where a job is to be tried next.
type choice struct {
	backend int
	reason  job.Reason
	// fallback is the backend to which an embedded attempt may be promoted.
	fallback int
}

// need is something that not every backend has.
type need struct {
	feature backend.Feature
	reason  job.Reason
	// what completes the sentence "Docker is needed for".
	what string
}

// decide follows the table in docs/docker.md, top row first. Beside a refusal, the choice is the
// backend that the job was bound for, or -1 if that is not configured.
func decide(f facts) (choice, *job.Error) {
	route := f.route()
	features, lacking := f.needs()
	if conflict := f.conflict(lacking); conflict != nil {
		return choice{backend: embedded, reason: job.ReasonDefault}, conflict
	}
	switch {
	case f.session != embedded:
		return choice{backend: f.session, reason: job.ReasonSession}, f.problems[f.session]
	case f.stateful && !isFixed(route) && lacking != nil:
		return choice{backend: embedded, reason: job.ReasonStateful},
			job.Errorf(job.CodeUnsupported, "Docker is needed for %s.", lacking.what).WithHint(staysHint)
	case f.stateful && !isFixed(route):
		return choice{backend: embedded, reason: job.ReasonStateful}, nil
	case lacking != nil:
		return f.require(features, *lacking)
	case route == job.RouteDocker:
		return f.require(features, need{reason: job.ReasonRequested, what: "the backend docker"})
	case route == job.RouteWasm:
		return choice{backend: embedded, reason: job.ReasonRequested}, nil
	case f.fuel:
		return choice{backend: embedded, reason: job.ReasonFuel}, nil
	}

	fallback, _ := f.fallback(features)
	switch preference := f.preference(); {
	case preference == "" || len(f.backends) == 1:
		return choice{backend: embedded, reason: job.ReasonDefault, fallback: fallback}, nil
	case fallback == embedded:
		return choice{backend: embedded, reason: job.ReasonNoDocker}, nil
	default:
		return choice{backend: fallback, reason: preference}, nil
	}
}

// route is the job's own, where the sandbox leaves the choice open.
func (f facts) route() job.Route {
	if !isFixed(f.configured) && f.asked != "" && f.asked != job.RouteAuto {
		return f.asked
	}
	return f.configured
}

func isFixed(route job.Route) bool { return route == job.RouteWasm || route == job.RouteDocker }

// needs returns the features that the job uses, and the first of them that the embedded engine lacks.
func (f facts) needs() (features backend.Feature, lacking *need) {
	add := func(used bool, feature backend.Feature, reason job.Reason, what, name string) {
		if !used {
			return
		}
		if features |= feature; lacking == nil && !f.backends[embedded].Features.Has(feature) {
			lacking = &need{feature, reason, what + name}
		}
	}
	add(f.shell, backend.Commands, job.ReasonShell, "a shell command", "")
	add(f.port, backend.Ports, job.ReasonPort, "listening on a port", "")
	add(f.image != "", backend.Images, job.ReasonImage, "the image ", f.image)
	add(f.nativeModule != "", backend.NativeModules, job.ReasonNativeModule, "the native module ", f.nativeModule)
	return features, lacking
}

// conflict refuses a request that contradicts itself or the sandbox's route.
func (f facts) conflict(lacking *need) *job.Error {
	if f.session != embedded {
		lacking = &need{what: "this session, which has a container,"}
	}
	const fuelIsEmbedded = "Fuel is counted only by the embedded engine, but "
	switch {
	case isFixed(f.configured) && isFixed(f.asked) && f.asked != f.configured:
		return invalid("The backend %s was asked for, but this server runs with %s: leave the backend out.",
			f.asked, option.Route.With(string(f.configured)))
	case f.fuel && f.route() == job.RouteDocker:
		return invalid(fuelIsEmbedded + "the backend is docker: leave one of them out.")
	case lacking == nil || f.configured == job.RouteWasm:
		return nil
	case f.fuel:
		return invalid(fuelIsEmbedded+"%s needs Docker: leave fuel out.", lacking.what)
	case f.asked == job.RouteWasm && lacking.feature != backend.NativeModules:
		return invalid("The backend wasm was asked for, but %s needs Docker: leave the backend out.", lacking.what)
	}
	return nil
}

// require chooses a backend for a job that the embedded engine cannot run.
func (f facts) require(features backend.Feature, n need) (choice, *job.Error) {
	fallback, problem := f.fallback(features)
	if problem == nil {
		return choice{backend: fallback, reason: n.reason}, nil
	}
	if problem.Code == job.CodeDockerUnavailable {
		problem = job.Errorf(problem.Code, "Docker is needed for %s. %s", n.what, problem.Message).
			WithHint(problem.Hint)
		if n.feature == backend.NativeModules {
			problem.Hint = addons.Advice(f.nativeModule) + " " + problem.Hint
		}
	}
	return choice{backend: -1, reason: n.reason}, problem
}

// fallback returns the first backend after the embedded engine that has features and has not
// failed this job, or else why there is none.
func (f facts) fallback(features backend.Feature) (int, *job.Error) {
	if f.route() == job.RouteWasm {
		return embedded, errRouteIsWasm
	}
	problem := errNoFallback
	for i := embedded + 1; i < len(f.backends); i++ {
		if f.backends[i].Features.Has(features) {
			if problem = f.problems[i]; problem == nil {
				return i, nil
			}
		}
	}
	return embedded, problem
}

var (
	errRouteIsWasm = &job.Error{
		Code:    job.CodeDockerUnavailable,
		Message: "The backend is set to wasm, which never uses Docker.",
		Hint:    "Use the backend auto to allow it.",
	}
	errNoFallback = &job.Error{
		Code:    job.CodeDockerUnavailable,
		Message: "This sandbox has no Docker backend.",
		Hint:    "Give it one from package containers.",
	}
)

// preference is why a job that the embedded engine could try is better off elsewhere, or empty.
func (f facts) preference() job.Reason {
	switch {
	case f.promoted != "":
		return f.promoted
	case f.keeps != "":
		return ""
	case f.dependencies && f.route() == job.RouteAuto:
		return job.ReasonDependencies
	case slices.ContainsFunc(f.imports, f.embeddedLacks):
		return job.ReasonNodeOnly
	}
	return ""
}

func (f facts) embeddedLacks(specifier string) bool {
	module, _, _ := strings.Cut(specifier, "/")
	missing := f.backends[embedded].MissingModules
	return slices.Contains(missing, module) || slices.Contains(missing, strings.TrimPrefix(module, "node:"))
}
