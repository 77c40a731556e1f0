package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/pkg/stdcopy"
)

const (
	// Label marks every container and volume of ours. On a container its value is the owner's id.
	Label = "jsandbox"

	launchTimeout = time.Minute
	removeTimeout = 10 * time.Second
	// strayAge is how long a container may exist without running before it counts as abandoned.
	strayAge   = 10 * time.Minute
	stderrKept = 4 << 10
)

// ContainerSpec is what varies among containers. All of them are locked down alike.
type ContainerSpec struct {
	// Owner is the value of [Label].
	Owner   string
	Command []string
	User    string
	// Memory is in bytes.
	Memory    int64
	CPUs      float64
	Processes int64
	// Scratch maps the only writable folders of the container's own to their size in bytes.
	Scratch map[string]int64
	Inodes  int
	Binds   []Bind
	// Store is the name of the package store's volume, or empty.
	Store string
	// Modules is the volume from [Engine.ImageModules], or empty.
	Modules string
}

// Bind is a host file or folder that is mounted.
type Bind struct {
	Source, Target string
	Writable       bool
	// Modified is a file's time in nanoseconds. A mount goes on showing a file that has been replaced, so a
	// container that was made ahead of need suits only the file that it was made with.
	Modified int64
}

// Instance is a running container, and the stdin and stdout of its main process. The container
// ends and removes itself when that connection closes, also if this process is killed.
type Instance struct {
	engine *Engine
	id     string
	attach types.HijackedResponse
	stdout *io.PipeReader
	stderr head
}

// Launch starts a container.
func (e *Engine) Launch(ctx context.Context, image *Image, plan ContainerSpec) (*Instance, error) {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	facts, err := e.Facts(ctx)
	if err != nil {
		return nil, err
	}
	host := hostConfig(image, plan, facts)
	if facts.Podman {
		usual, err := e.podmanUlimits(ctx, image, plan.Owner)
		if err != nil {
			return nil, failure(ctx, "start a container from "+image.Name, err)
		}
		host.Ulimits = append(host.Ulimits, usual...)
	}
	instance, err := e.launch(ctx, image, plan, host)
	if err != nil && ctx.Err() == nil && lacksInit(err) {
		host.Init = new(false)
		instance, err = e.launch(ctx, image, plan, host)
	}
	if err != nil {
		return nil, failure(ctx, "start a container from "+image.Name, err)
	}
	return instance, nil
}

// lacksInit recognises an engine that was installed without its small init program. Containers
// work without it, but keep the zombies of orphaned processes.
func lacksInit(err error) bool {
	return strings.Contains(err.Error(), "docker-init") || strings.Contains(err.Error(), "init binary") ||
		strings.Contains(err.Error(), "catatonit")
}

func hostConfig(image *Image, plan ContainerSpec, facts *Facts) *container.HostConfig {
	host := &container.HostConfig{
		AutoRemove:     true,
		Init:           new(true),
		NetworkMode:    "none",
		IpcMode:        container.IPCModePrivate,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		ReadonlyRootfs: true,
		// The default driver would write the whole channel, files and all, to the engine's disk.
		LogConfig: container.LogConfig{Type: "none"},
		ShmSize:   plan.Memory / 2,
		Tmpfs:     map[string]string{},
		Resources: resources(plan, facts),
	}
	// Podman would fill a tmpfs with what the image has there, and has its own word for the owner.
	uid, gid, _ := strings.Cut(plan.User, ":")
	empty, owned := "", fmt.Sprintf("uid=%s,gid=%s,nr_inodes=%d", uid, gid, plan.Inodes)
	if facts.Podman {
		empty, owned = ",notmpcopyup", "U"
	}
	for _, volume := range image.Volumes {
		host.Tmpfs[volume] = "rw,nosuid,nodev,mode=1777,size=64m" + empty
	}
	for folder, size := range plan.Scratch {
		host.Tmpfs[folder] = fmt.Sprintf("rw,exec,nosuid,nodev,size=%d,%s%s", size, owned, empty)
	}
	for _, bind := range plan.Binds {
		delete(host.Tmpfs, bind.Target)
		host.Mounts = append(host.Mounts, mount.Mount{
			Type: mount.TypeBind, Source: bind.Source, Target: bind.Target, ReadOnly: !bind.Writable,
			// Before Docker 25 a mount beneath a read-only one stays writable.
			BindOptions: &mount.BindOptions{NonRecursive: !bind.Writable},
		})
	}
	if plan.Store != "" {
		host.Mounts = append(host.Mounts, storeMount(plan.Store, true))
	}
	if plan.Modules != "" {
		host.Mounts = append(host.Mounts, modulesMount(plan.Modules, true))
	}
	return host
}

// resources leaves out the limits that the engine cannot apply, since some engines refuse those.
func resources(plan ContainerSpec, facts *Facts) container.Resources {
	limits := container.Resources{Ulimits: []*container.Ulimit{{Name: "core"}}}
	if facts.enforces(memoryLimit) {
		limits.Memory, limits.MemorySwap = plan.Memory, plan.Memory
	}
	if facts.enforces(processLimit) {
		limits.PidsLimit = &plan.Processes
	}
	if facts.enforces(cpuLimit) {
		// Podman 4 ignores NanoCPUs. The kernel refuses a quota under a hundredth of this period.
		limits.CPUPeriod = 100_000
		limits.CPUQuota = int64(max(min(plan.CPUs, float64(max(facts.CPUs, 1))), 0.01) * 100_000)
	}
	return limits
}

// blankEnv overrides the variables that the agent must not have: the image's options for Node, and the
// proxies of the engine's machine, which Podman passes on with any password in them.
var blankEnv = []string{"NODE_OPTIONS=", "http_proxy=", "https_proxy=", "ftp_proxy=", "no_proxy=",
	"HTTP_PROXY=", "HTTPS_PROXY=", "FTP_PROXY=", "NO_PROXY="}

func (e *Engine) launch(ctx context.Context, image *Image, plan ContainerSpec, host *container.HostConfig) (*Instance,
	error) {
	config := &container.Config{
		Image:      image.ID,
		Entrypoint: plan.Command,
		User:       plan.User,
		Hostname:   "sandbox",
		WorkingDir: "/",
		Env:        blankEnv,
		Labels:     map[string]string{Label: plan.Owner},
		OpenStdin:  true, StdinOnce: true,
		AttachStdin: true, AttachStdout: true, AttachStderr: true,
	}
	if image.HasHealthcheck { // Podman sets a timer even for a check that is turned off.
		config.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
	}
	id, err := e.create(ctx, config, host)
	if err != nil {
		return nil, err
	}
	// Podman readies a container when it is attached to, but says why that failed only when it is started.
	attach, attachErr := e.attach(ctx, id)
	if err = cmp.Or(e.client.ContainerStart(ctx, id, container.StartOptions{}), attachErr); err != nil {
		if attachErr == nil {
			attach.Close()
		}
		e.remove(id)
		return nil, err
	}
	stdout, sink := io.Pipe()
	instance := &Instance{engine: e, id: id, attach: attach, stdout: stdout}
	go func() {
		_, err := stdcopy.StdCopy(sink, &instance.stderr, attach.Reader)
		sink.CloseWithError(err)
	}()
	return instance, nil
}

// create outlasts ctx, since the engine would go on and make a container that nobody knows of.
func (e *Engine) create(ctx context.Context, config *container.Config, host *container.HostConfig) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), launchTimeout)
	defer cancel()
	if facts, err := e.Facts(ctx); err != nil {
		return "", err
	} else if facts.Podman {
		host = withVolumesAsText(*host)
	}
	created, err := e.client.ContainerCreate(ctx, config, host, nil, nil, "jsandbox-"+strings.ToLower(rand.Text()[:12]))
	return created.ID, err
}

// attach gives up with ctx, which the client itself ignores once it has dialled.
func (e *Engine) attach(ctx context.Context, id string) (types.HijackedResponse, error) {
	var response types.HijackedResponse
	done := make(chan error, 1)
	go func() {
		var err error
		response, err = e.client.ContainerAttach(ctx, id,
			container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
		done <- err
	}()
	select {
	case err := <-done:
		return response, err
	case <-ctx.Done():
		go func() {
			if <-done == nil {
				response.Close()
			}
		}()
		return types.HijackedResponse{}, ctx.Err()
	}
}

// remove returns when the container is gone, or the engine has had long enough.
func (e *Engine) remove(id string) {
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	err := e.client.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsConflict(err) { // it is removing itself
		gone, failed := e.client.ContainerWait(ctx, id, container.WaitConditionRemoved)
		select {
		case <-gone:
		case <-failed:
		}
	}
}

// Sweep removes what a killed server left between making a container and starting it, or what
// the engine's own crash left. Running containers need no sweep: they end with their server.
func (e *Engine) Sweep(ctx context.Context) {
	strays, _ := e.client.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(
		filters.Arg("label", Label), filters.Arg("status", "created"), filters.Arg("status", "exited"),
	)})
	for _, stray := range strays {
		if ctx.Err() == nil && time.Since(time.Unix(stray.Created, 0)) > strayAge {
			e.remove(stray.ID)
		}
	}
}

func (i *Instance) Read(p []byte) (int, error)  { return i.stdout.Read(p) }
func (i *Instance) Write(p []byte) (int, error) { return i.attach.Conn.Write(p) }

// Close drops the connection, without waiting for the engine.
func (i *Instance) Close() error {
	i.attach.Close()
	return i.stdout.Close()
}

// Remove kills the container, whatever its main process makes of a closed stdin.
func (i *Instance) Remove() {
	_ = i.Close()
	i.engine.remove(i.id)
}

// Stderr returns the beginning of what the main process wrote there.
func (i *Instance) Stderr() string { return i.stderr.text() }

// SetMemory changes the container's memory limit.
func (i *Instance) SetMemory(ctx context.Context, bytes int64) error {
	facts, err := i.engine.Facts(ctx)
	if err != nil || !facts.enforces(memoryLimit) {
		return err
	}
	if facts.Podman {
		err = i.engine.setPodmanMemory(ctx, i.id, bytes)
	} else {
		update := container.UpdateConfig{Resources: container.Resources{Memory: bytes, MemorySwap: bytes}}
		_, err = i.engine.client.ContainerUpdate(ctx, i.id, update)
	}
	if err != nil {
		return failure(ctx, "make room for the job's files", err)
	}
	return nil
}

// head keeps the first bytes that are written to it.
type head struct {
	mu   sync.Mutex
	kept []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept = append(h.kept, p[:min(len(p), stderrKept-len(h.kept))]...)
	return len(p), nil
}

func (h *head) text() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(h.kept), "?"))
}
