package containers

import (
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
	"github.com/jsandbox/jsandbox/internal/option"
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
	owner  string
	count  atomic.Int64
	sweep  sync.Once
	pool   pool
	store  store
	images images

	// life ends at Close, and with it every container and all work in the background.
	life context.Context
	end  context.CancelFunc
	mu   sync.Mutex // keeps work from starting once Close waits
	work sync.WaitGroup
}

var _ backend.Containers = (*driver)(nil)

func newDriver(options Options, settings engine.Settings) *driver {
	d := &driver{options: options, finder: &engine.Finder{Settings: settings}, owner: rand.Text()}
	d.life, d.end = context.WithCancel(context.Background())
	d.pool.driver, d.store.driver = d, d
	d.pool.demand = map[string]*demand{}
	d.images = images{driver: d, pulls: map[pullKey]*pull{}}
	return d
}

var bundle = sync.OnceValues(func() (guest.Sources, error) {
	agent, agentErr := assets.Bundle("agent/main.ts")
	preload, preloadErr := assets.Bundle("agent/preload/main.ts")
	if err := errors.Join(agentErr, preloadErr); err != nil {
		return guest.Sources{}, job.Errorf(job.CodeInternal, "building the container's agent: %v", err)
	}
	return guest.Sources{Agent: agent, Preload: preload}, nil
})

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
	_, err := d.find(ctx)
	return err
}

var allowUnenforced = option.Name{Option: "containers.Options.AllowUnenforced", Flag: "allow-unenforced"}

// find returns an engine that can hold a job to its limits. The agent could not do that in its place, since
// a script can stop the agent.
func (d *driver) find(ctx context.Context) (*engine.Engine, error) {
	docker, err := d.finder.Find(ctx)
	if err != nil || d.options.AllowUnenforced {
		return docker, err
	}
	facts, err := docker.Facts(ctx)
	if err == nil && len(facts.Unenforced) > 0 {
		err = job.Errorf(job.CodeDockerUnavailable, "The container engine cannot enforce these limits: %s.",
			strings.Join(facts.Unenforced, ", ")).
			WithHint(fmt.Sprintf("Give it those cgroup controllers, or set %s to run without them.", allowUnenforced))
	}
	return docker, err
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

// Acquire implements backend.Backend.
func (d *driver) Acquire(ctx context.Context, spec backend.Spec) (backend.Instance, error) {
	docker, err := d.find(ctx)
	if err != nil {
		return nil, err
	}
	wanted, err := d.newTemplate(ctx, docker, spec)
	if err != nil {
		return nil, err
	}
	container, err := d.pool.take(ctx, wanted)
	if container == nil && err == nil {
		container, err = d.create(ctx, wanted, spec)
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
func (d *driver) create(ctx context.Context, r template, spec backend.Spec) (*guest.Container, error) {
	image, err := d.images.get(ctx, r, spec)
	if err != nil {
		return nil, err
	}
	return d.pool.await(ctx, d.begin(r, image))
}

func errClosed() error { return job.Errorf(job.CodeDockerUnavailable, "the Docker backend is closed") }

// pending is a container that is being made.
type pending struct {
	key       string
	imageID   string
	ready     chan struct{}
	container *guest.Container
	err       error
	// discard stops the making, or closes what was made.
	discard context.CancelFunc
	// removed is closed once nothing of it is left on the engine.
	removed chan struct{}
}

func (p *pending) isReady() bool {
	select {
	case <-p.ready:
		return true
	default:
		return false
	}
}

// begin makes a container in the background, and looks after it until it is removed.
func (d *driver) begin(r template, image *engine.Image) *pending {
	ctx, discard := context.WithCancel(d.life)
	p := &pending{key: r.key(), imageID: image.ID, ready: make(chan struct{}), discard: discard,
		removed: make(chan struct{})}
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
		p.err = errClosed()
		close(p.ready)
		close(p.removed)
	}
	return p
}

func (d *driver) launch(ctx context.Context, r template, image *engine.Image, gate *layout.Gate) (*engine.Instance,
	*guest.Container, error) {
	sources, err := bundle()
	if err != nil {
		return nil, nil, err
	}
	d.sweep.Do(func() { d.background(func() { r.engine.Sweep(d.life) }) })
	modules, err := r.engine.ImageModules(ctx, image, d.owner, d.options.StoreVolume)
	if err != nil {
		return nil, nil, err
	}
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
		Binds: binds, Modules: modules,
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
	wanted, err := d.newTemplate(ctx, docker, backend.Spec{Image: image.Name})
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
