package router

import (
	"cmp"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/job"
)

func TestDecide(t *testing.T) {
	const docker, third, none = 1, 2, -1
	engine := backend.Traits{MissingModules: []string{"dgram", "node:sqlite"}}
	full := backend.Traits{Features: backend.Images | backend.NativeModules | backend.Commands | backend.Ports}
	alone, three := []backend.Traits{engine}, []backend.Traits{engine, {}, full}
	down := map[int]*job.Error{docker: job.Errorf(job.CodeDockerUnavailable, "It is down.")}
	noImage := map[int]*job.Error{docker: job.Errorf(job.CodeNotFound, "No such image.")}
	refused := choice{reason: job.ReasonDefault}

	for name, c := range map[string]struct {
		facts   facts
		want    choice
		refusal string
	}{
		"plain":           {facts{}, choice{embedded, job.ReasonDefault, docker}, ""},
		"plain, alone":    {facts{backends: alone}, choice{embedded, job.ReasonDefault, embedded}, ""},
		"session":         {facts{session: docker, image: "x"}, choice{docker, job.ReasonSession, 0}, ""},
		"shell":           {facts{shell: true}, choice{docker, job.ReasonShell, 0}, ""},
		"port over image": {facts{port: true, image: "x"}, choice{docker, job.ReasonPort, 0}, ""},
		"image":           {facts{image: "x"}, choice{docker, job.ReasonImage, 0}, ""},
		"native module":   {facts{nativeModule: "a"}, choice{docker, job.ReasonNativeModule, 0}, ""},
		"asked docker":    {facts{asked: job.RouteDocker}, choice{docker, job.ReasonRequested, 0}, ""},
		"asked wasm":      {facts{asked: job.RouteWasm}, choice{embedded, job.ReasonRequested, embedded}, ""},
		"fuel":            {facts{fuel: true, dependencies: true}, choice{embedded, job.ReasonFuel, embedded}, ""},
		"dependencies":    {facts{dependencies: true}, choice{docker, job.ReasonDependencies, 0}, ""},
		"promoted":        {facts{promoted: job.ReasonSpeed}, choice{docker, job.ReasonSpeed, 0}, ""},
		"missing module":  {facts{imports: []string{"node:dgram/x"}}, choice{docker, job.ReasonNodeOnly, 0}, ""},
		"prefixed module": {facts{imports: []string{"node:sqlite"}}, choice{docker, job.ReasonNodeOnly, 0}, ""},
		"package sqlite":  {facts{imports: []string{"sqlite"}}, choice{embedded, job.ReasonDefault, docker}, ""},
		"a session that keeps a server": {
			facts{keeps: "its server", dependencies: true}, choice{embedded, job.ReasonDefault, docker}, "",
		},
		"a session that must leave its server": {
			facts{keeps: "its server", promoted: job.ReasonUnsupported}, choice{docker, job.ReasonUnsupported, 0}, "",
		},
		"prefer-wasm": {
			facts{configured: job.RoutePreferWasm, dependencies: true}, choice{embedded, job.ReasonDefault, docker}, "",
		},
		"a fixed route ignores auto": {
			facts{configured: job.RouteWasm, asked: job.RouteAuto}, choice{embedded, job.ReasonRequested, embedded}, "",
		},
		"dependencies, Docker down": {
			facts{dependencies: true, problems: down}, choice{embedded, job.ReasonNoDocker, embedded}, "",
		},
		"promotion failed": {
			facts{promoted: job.ReasonSpeed, problems: noImage}, choice{embedded, job.ReasonNoDocker, embedded}, "",
		},
		"the first with the feature": {facts{backends: three, shell: true}, choice{third, job.ReasonShell, 0}, ""},
		"the next after a failure": {
			facts{backends: three, dependencies: true, problems: down}, choice{third, job.ReasonDependencies, 0}, "",
		},
		"an engine with a shell": {
			facts{backends: []backend.Traits{{Features: backend.Commands}, full}, shell: true},
			choice{embedded, job.ReasonDefault, docker}, "",
		},

		"shell, alone": {facts{backends: alone, shell: true}, choice{none, job.ReasonShell, 0}, "no Docker backend"},
		"image, Docker down": {
			facts{image: "x", problems: down}, choice{none, job.ReasonImage, 0}, "needed for the image x. It is down.",
		},
		"image not found": {facts{image: "x", problems: noImage}, choice{none, job.ReasonImage, 0}, "No such image."},
		"port under wasm": {
			facts{configured: job.RouteWasm, port: true}, choice{none, job.ReasonPort, 0}, "never uses Docker",
		},
		"routes conflict":  {facts{configured: job.RouteWasm, asked: job.RouteDocker}, refused, "Options.Route"},
		"fuel in Docker":   {facts{fuel: true, asked: job.RouteDocker}, refused, "leave one of them out"},
		"fuel and native":  {facts{fuel: true, nativeModule: "a"}, refused, "the native module a needs Docker"},
		"wasm and session": {facts{asked: job.RouteWasm, session: docker}, refused, "which has a container"},
	} {
		if c.facts.configured = cmp.Or(c.facts.configured, job.RouteAuto); c.facts.backends == nil {
			c.facts.backends = []backend.Traits{engine, full}
		}
		got, refusal := decide(c.facts)
		if got != c.want || (refusal == nil) != (c.refusal == "") || !strings.Contains(refusal.Error(), c.refusal) {
			t.Errorf("%s: got %+v and %v, want %+v and %q", name, got, refusal, c.want, c.refusal)
		}
	}
}
