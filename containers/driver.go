package containers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jsandbox/jsandbox/assets"
	"github.com/jsandbox/jsandbox/containers/internal/engine"
	"github.com/jsandbox/jsandbox/containers/internal/guest"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

const (
	agentFolder     = "/run/jsandbox"
	agentFolderSize = 8 << 20
	// inodes bounds each folder that lives in memory. The memory limit comes into play sooner.
	inodes = 400_000
)

// driver implements backend.Backend.
type driver struct {
	options Options
	finder  *engine.Finder
	// owner labels this driver's containers.
	owner   string
	sources func() (guest.Sources, error)
	count   atomic.Int64
	sweep   sync.Once
	pool    pool
	store   store

	// life ends at Close, and with it every container and all work in the background.
	life context.Context
	end  context.CancelFunc
	mu   sync.Mutex // keeps work from starting once Close waits
	work sync.WaitGroup
}

var _ backend.Containers = (*driver)(nil)

func newDriver(options Options, settings engine.Settings) *driver {
	d := &driver{options: options, finder: &engine.Finder{Settings: settings}, owner: rand.Text(),
		sources: sync.OnceValues(bundle)}
	d.life, d.end = context.WithCancel(context.Background())
	d.pool.driver, d.store.driver = d, d
	return d
}

func bundle() (guest.Sources, error) {
	agent, agentErr := assets.Bundle("agent/main.ts")
	preload, preloadErr := assets.Bundle("agent/preload/main.ts")
	if err := errors.Join(agentErr, preloadErr); err != nil {
		return guest.Sources{}, job.Errorf(job.CodeInternal, "building the container's agent: %v", err)
	}
	return guest.Sources{Agent: agent, Preload: preload}, nil
}

// background runs work that Close waits for, and reports false if it is too late for that.
func (d *driver) background(work func()) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.life.Err() != nil {
		return false
	}
	d.work.Go(work)
	return true
}

func (d *driver) close() {
	d.mu.Lock()
	d.end()
	d.mu.Unlock()
	d.pool.drain()
	d.work.Wait()
	d.finder.Close()
}

// Name implements backend.Backend.
func (*driver) Name() string { return job.BackendDocker }

// Traits implements backend.Backend.
func (*driver) Traits() backend.Traits {
	return backend.Traits{
		Title:    "Docker",
		Features: backend.Images | backend.NativeModules | backend.Commands | backend.Ports,
		Platform: deps.Platform{OS: "linux", CPU: strings.Replace(runtime.GOARCH, "amd64", "x64", 1), Libc: "glibc"},
	}
}

// Available implements backend.Backend.
func (d *driver) Available(ctx context.Context) error {
	_, err := d.finder.Find(ctx)
	return err
}

// HasImage reports whether the engine holds an image.
func (d *driver) HasImage(ctx context.Context, image string) (bool, error) {
	docker, err := d.finder.Find(ctx)
	if err != nil {
		return false, err
	}
	held, err := docker.Inspect(ctx, image)
	return held != nil, err
}

// Containers implements backend.Containers.
func (d *driver) Containers() int { return int(d.count.Load()) }

// Secrets implements backend.Containers.
func (d *driver) Secrets() []string { return d.finder.Settings.Secrets() }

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

func newTemplate(ctx context.Context, docker *engine.Engine, spec backend.Spec) (template, error) {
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
	r.layout, err = layout.Plan(mounts, r.limits, layout.ThisHost(facts))
	return r, err
}

// Acquire implements backend.Backend.
func (d *driver) Acquire(ctx context.Context, spec backend.Spec) (backend.Instance, error) {
	docker, err := d.finder.Find(ctx)
	if err != nil {
		return nil, err
	}
	wanted, err := newTemplate(ctx, docker, spec)
	if err != nil {
		return nil, err
	}
	container, err := d.pool.take(ctx, wanted)
	if container == nil && err == nil {
		container, err = d.create(ctx, wanted, !spec.Optional, spec.Progress)
	}
	if err != nil {
		return nil, err
	}
	d.pool.refill(wanted, container.Done())
	container.Use(spec.Workspace)
	return container, nil
}

// create makes a container. If ctx ends first, one that has been begun is left to the pool: a job
// that the embedded engine won still warms the way for the next.
func (d *driver) create(ctx context.Context, r template, mayPull bool, progress func(job.Progress)) (*guest.Container,
	error) {
	image, err := r.engine.Inspect(ctx, r.image)
	if image == nil && err == nil && mayPull {
		if err = r.engine.Pull(ctx, r.image, progress); err == nil {
			image, err = r.engine.Inspect(ctx, r.image)
		}
	}
	if err != nil {
		return nil, err
	}
	if image == nil {
		return nil, job.Errorf(job.CodeNotFound, "the image %s is not on this machine", r.image)
	}
	return d.pool.await(ctx, d.begin(r, image))
}

// pending is a container that is being made.
type pending struct {
	key       string
	ready     chan struct{}
	container *guest.Container
	err       error
	// discard stops the making, or closes what was made.
	discard context.CancelFunc
	// removed is closed once nothing of it is left on the engine.
	removed chan struct{}
}

// begin makes a container in the background, and looks after it until it is removed. With a nil
// image it looks that up itself.
func (d *driver) begin(r template, image *engine.Image) *pending {
	ctx, discard := context.WithCancel(d.life)
	p := &pending{key: r.key(), ready: make(chan struct{}), discard: discard, removed: make(chan struct{})}
	started := d.background(func() {
		d.count.Add(1)
		defer close(p.removed)
		defer d.count.Add(-1)
		defer discard()
		var instance *engine.Instance
		var gate *layout.Gate
		if r.layout.Gated {
			if gate, p.err = layout.NewGate(); p.err != nil {
				p.err = job.Errorf(job.CodeInternal, "a temporary folder for the container could not be made: %v",
					p.err)
			} else {
				defer gate.Remove()
			}
		}
		if p.err == nil {
			instance, p.container, p.err = d.launch(ctx, r, image, gate)
		}
		close(p.ready)
		if p.err == nil {
			select {
			case <-ctx.Done():
			case <-p.container.Done():
			}
			_ = p.container.Close()
		}
		if instance != nil {
			instance.Remove()
		}
	})
	if !started {
		p.err = job.Errorf(job.CodeDockerUnavailable, "the Docker backend is closed")
		close(p.ready)
		close(p.removed)
	}
	return p
}

func (d *driver) launch(ctx context.Context, r template, image *engine.Image, gate *layout.Gate) (*engine.Instance,
	*guest.Container, error) {
	sources, err := d.sources()
	if err == nil && image == nil {
		if image, err = r.engine.Inspect(ctx, r.image); image == nil && err == nil {
			err = job.Errorf(job.CodeNotFound, "the image %s has been removed", r.image)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	d.sweep.Do(func() { d.background(func() { r.engine.Sweep(d.life) }) })
	scratch := maps.Clone(r.layout.Scratch)
	scratch[agentFolder] = agentFolderSize
	binds := r.layout.Binds
	if gate != nil {
		binds = append([]engine.Bind{gate.Bind()}, binds...)
	}
	instance, err := r.engine.Launch(ctx, image, engine.ContainerSpec{
		Owner: d.owner, Command: sources.Command(), User: r.layout.User,
		Memory: guest.Memory(r.limits), CPUs: r.limits.CPUs, Processes: int64(d.options.Processes),
		Scratch: scratch, Inodes: inodes + r.limits.Files, Store: d.options.StoreVolume,
		Binds: binds,
	})
	if err != nil {
		d.finder.Forget()
		if strings.Contains(err.Error(), `"node": executable file not found`) {
			err = guest.NoNode(r.image, "there is no `node` on its PATH")
		}
		return nil, nil, err
	}
	container, err := guest.Start(ctx, instance, guest.Config{
		Sources: sources, Image: r.image, ImageEnv: image.Env, Limits: r.limits, Layout: r.layout,
		Processes: d.options.Processes, InstallScripts: d.options.InstallScripts, Gate: gate,
		Keep: func(packages []deps.Package) { d.store.keep(r.engine, image, packages) },
	})
	return instance, container, err
}

// probe starts a container only to learn its version of Node.
func (d *driver) probe(ctx context.Context, docker *engine.Engine, image *engine.Image) (string, error) {
	wanted, err := newTemplate(ctx, docker, backend.Spec{Image: image.Name})
	if err != nil {
		return "", err
	}
	trial := d.begin(wanted, image)
	defer func() {
		trial.discard()
		<-trial.removed
	}()
	select {
	case <-trial.ready:
	case <-ctx.Done():
		return "", engine.Canceled()
	}
	if trial.err != nil {
		return "", trial.err
	}
	return trial.container.NodeVersion(), nil
}
