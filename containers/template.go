package containers

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/jsandbox/jsandbox/containers/internal/engine"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// template is all that a container is made from. Containers of one template are interchangeable.
type template struct {
	engine *engine.Engine
	image  string
	limits job.Limits
	layout layout.Layout
}

func (r template) key() string {
	return fmt.Sprintf("%p %q %v %#v", r.engine, r.image, r.limits, r.layout)
}

// newTemplate mounts a host path only where the engine is known to see it.
func (d *driver) newTemplate(ctx context.Context, docker *engine.Engine, spec backend.Spec) (template, error) {
	facts, err := docker.Facts(ctx)
	if err != nil {
		return template{}, err
	}
	var mounts []workspace.Mount
	if spec.Workspace != nil {
		mounts = spec.Workspace.Mounts()
	}
	all := spec.Limits.Or(job.DefaultLimits())
	r := template{
		engine: docker, image: cmp.Or(spec.Image, job.DefaultImage),
		limits: job.Limits{Memory: all.Memory, CPUs: all.CPUs, Disk: all.Disk, Files: all.Files},
	}
	host := layout.ThisHost(facts)
	if r.layout, err = layout.Plan(mounts, r.limits, host); err != nil || len(r.layout.Binds) == 0 {
		return r, err
	}
	image, err := d.images.get(ctx, r, spec)
	if err != nil {
		return r, err
	}
	sees := func(hostPath string) bool { return docker.Sees(ctx, image, d.owner, hostPath) }
	switch {
	case slices.ContainsFunc(mounts, func(m workspace.Mount) bool { return r.layout.Mounts(m) && !sees(m.HostPath) }):
		host.SharesDisk = false
	case r.layout.Gated && !sees(os.TempDir()): // That is where gates are made.
		host.EnforcesModes = false
	default:
		return r, nil
	}
	r.layout, err = layout.Plan(mounts, r.limits, host)
	return r, err
}
