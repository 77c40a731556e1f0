// Package containers is the Docker backend: it runs a job under the real Node, in a container
// with no network, no capabilities and no root.
//
// The container's main process is an agent (assets/agent), which the host reaches through the container's
// standard input and output. Over that one connection go the script and its output, every network
// connection, which the host dials under the job's permissions, and every file, which the host serves
// through the job's workspace. A container is used by one job or session, and then removed.
//
//	docker, err := containers.New(containers.Options{})
//	defer docker.Close()
//	sandbox, err := jsandbox.New(jsandbox.Options{Docker: docker})
package containers

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"regexp"
	"time"

	"github.com/jsandbox/jsandbox/containers/internal/engine"
	"github.com/jsandbox/jsandbox/internal/configfile"
	"github.com/jsandbox/jsandbox/job"
)

// Options configure a [Backend]. The zero value is safe.
type Options struct {
	// Host is the engine's address, such as "unix:///var/run/docker.sock". Default: DOCKER_HOST,
	// else the current Docker context, else the first of the usual sockets that answers.
	Host string
	// InstallScripts runs the install scripts of npm packages, inside the container only.
	InstallScripts bool
	// Processes bounds the processes and threads of one container. Default: 512.
	Processes int
	// AllowUnenforced uses an engine that cannot apply the memory, CPU or process limit, as some rootless
	// ones cannot. Default: such an engine counts as unavailable.
	AllowUnenforced bool
	// WarmFor is how long a container that was started ahead of need waits for a job. A negative
	// value starts none, which suits a program that runs one job. Default: 10 minutes.
	WarmFor time.Duration
	// MaxWarm bounds the containers that wait for a job. One waits for each kind of job, and more only while
	// jobs come faster than containers start. Default: 8.
	MaxWarm int
	// StoreVolume names the volume that caches npm packages. Default: "jsandbox-packages".
	StoreVolume string
	// Logger is told of errors that fail no job. Default: silence.
	Logger *slog.Logger
}

// Backend runs jobs in containers. It is safe for concurrent use, and may serve many sandboxes.
// The caller of [New] closes it, after those sandboxes.
type Backend struct {
	driver *driver
}

// New returns a Backend. It does no I/O, and succeeds whether or not Docker is there: an engine
// that starts later is noticed.
func New(options Options) (*Backend, error) {
	if options.Processes != 0 && options.Processes < minProcesses {
		return nil, job.Errorf(job.CodeInvalidInput, "a limit of %d processes is too low for Node: allow %d or more",
			options.Processes, minProcesses)
	}
	if options.MaxWarm < 0 {
		return nil, job.Errorf(job.CodeInvalidInput, "the number of warm containers cannot be %d", options.MaxWarm)
	}
	options.MaxWarm = cmp.Or(options.MaxWarm, 8)
	options.Processes = cmp.Or(options.Processes, 512)
	options.WarmFor = cmp.Or(options.WarmFor, 10*time.Minute)
	options.StoreVolume = cmp.Or(options.StoreVolume, "jsandbox-packages")
	if !regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]+$`).MatchString(options.StoreVolume) {
		return nil,
			job.Errorf(job.CodeInvalidInput, "%q is not a volume name, as jsandbox-packages is", options.StoreVolume)
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	return &Backend{driver: newDriver(options, engine.Settings{Host: options.Host, Getenv: os.Getenv})}, nil
}

// minProcesses leaves room for the threads of the agent and of one script.
const minProcesses = 64

// BackendDriver implements [job.Backend]. Its result is private to jsandbox.
func (b *Backend) BackendDriver() job.Driver { return b.driver }

// Close removes every container of this Backend, and waits until they are gone.
func (b *Backend) Close() error {
	b.driver.close()
	return nil
}

// Diagnosis is what [Backend.Diagnose] found.
type Diagnosis struct {
	// Host is the engine's address, and Origin is how it was found.
	Host, Origin        string
	Version, APIVersion string
	// SharesDisk reports that host folders can be mounted in containers. That is tried with the home folder if
	// the image is present, and otherwise judged by the engine's address.
	SharesDisk bool
	// Unenforced names the limits that the engine cannot apply: "memory", "CPU" or "process".
	Unenforced []string
	// ImagePresent is false when the image would be pulled on first use.
	ImagePresent bool
	// NodeVersion is that of the image, such as "v24.1.0". It is empty if the image is absent.
	NodeVersion string
}

// Diagnose looks for the engine and, if it holds image, starts a container from that. It pulls
// nothing. An empty image means [job.DefaultImage]. The error is a *job.Error whose Hint is the
// remedy, and the Diagnosis holds what was learnt before it.
func (b *Backend) Diagnose(ctx context.Context, image string) (Diagnosis, error) {
	var found Diagnosis
	docker, err := b.driver.finder.Find(ctx)
	if err != nil {
		return found, err
	}
	found.Host, found.Origin = docker.Host()
	facts, err := docker.Facts(ctx)
	if err != nil {
		return found, err
	}
	found.Version, found.APIVersion = facts.Version, facts.APIVersion
	found.SharesDisk, found.Unenforced = facts.Local, facts.Unenforced
	held, err := docker.Inspect(ctx, cmp.Or(image, job.DefaultImage))
	if held == nil {
		return found, err
	}
	found.ImagePresent = true
	found.SharesDisk = facts.Local && docker.Sees(ctx, held, b.driver.owner, cmp.Or(configfile.Home(), os.TempDir()))
	found.NodeVersion, err = b.driver.probe(ctx, docker, held)
	return found, err
}

// Prune removes the volume that caches npm packages, and reports whether there was one. It also
// removes containers that a killed server made but never started. Its error is a *job.Error:
// docker_unavailable without an engine, and busy while a container uses the volume.
func (b *Backend) Prune(ctx context.Context) (removed bool, err error) {
	docker, err := b.driver.finder.Find(ctx)
	if err != nil {
		return false, err
	}
	b.driver.pool.drain()
	docker.Sweep(ctx)
	return docker.RemoveStore(ctx, b.driver.options.StoreVolume)
}
