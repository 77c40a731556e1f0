// Package guest drives one container through its agent (assets/agent). The agent shares the
// container with the guest, so all that it sends is checked and bounded, and no wait for it is
// open-ended.
package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/fileserver"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

const (
	greetTimeout = 30 * time.Second
	// agentMemory is added to a job's limit, so that the agent's share does not come out of it.
	agentMemory = 64 << 20
)

// Machine is a running container: the stdin and stdout of its main process, and its engine.
type Machine interface {
	io.ReadWriteCloser
	Stderr() string
	SetMemory(ctx context.Context, bytes int64) error
	ExitCause(since time.Time) (outOfMemory bool, engineErr *job.Error)
}

// Sources are the bundles that run in a container.
type Sources struct{ Agent, Preload string }

// Command returns the container's command. It reads the agent from stdin, which keeps that out of
// every listing of containers and processes.
func (s Sources) Command() []string {
	const bootstrap = `const b=Buffer.alloc(%d);` +
		`for(let n=0;n<b.length;)n+=require("fs").readSync(0,b,n,b.length-n)||process.exit();` +
		`new Function("require",b.toString())(require)`
	return []string{"node", "--max-semi-space-size=2", "-e", fmt.Sprintf(bootstrap, len(s.Agent))}
}

// Memory returns the limit that a container starts with.
func Memory(limits job.Limits) int64 { return limits.Memory + agentMemory }

// Config describes a container.
type Config struct {
	Sources Sources
	Image   string
	// ImageEnv holds the variables that the image sets, as NAME=value.
	ImageEnv       []string
	Limits         job.Limits
	Processes      int
	Layout         layout.Layout
	InstallScripts bool
	// Gate is nil unless Layout is gated.
	Gate *layout.Gate
	// Keep is told of packages that the store lacks. It must not block.
	Keep func([]deps.Package)
}

// Container implements backend.Shell and backend.Server.
type Container struct {
	config   Config
	machine  Machine
	channel  *channel.Channel
	platform deps.Platform
	node     string
	files    *fileserver.Server
	reader   atomic.Pointer[reader]

	// These belong to the one call at a time.
	workspace *workspace.Workspace
	// seeded reports that /tmp and HOME, which only move in with a session, have been sent.
	seeded    bool
	stagedKey string
	// lastEnding is when a run last ended: a lack of memory before that was not what ended the container.
	lastEnding time.Time
	// unbuilt are packages whose install scripts have failed, and are to be tried again.
	unbuilt      []deps.Package
	packageSizes map[string]int64

	// resizing guards memory, which is the container's current limit, and the sizes that it allows for.
	resizing                        sync.Mutex
	memory, packageBytes, fileBytes int64

	mu sync.Mutex
	// live holds the attempts whose processes may ask for something, by run id.
	live      map[int]*grant
	lastRun   int
	cellRun   int         // that of the latest cell
	servers   map[int]int // run ids, by port
	published map[int]*netpolicy.Publication
	callBytes int64
}

// errClosed is why the channel of a container that is no longer wanted has failed.
var errClosed = errors.New("the container was closed")

// Start sends the agent to a new container, and waits until it is ready. It owns machine.
func Start(ctx context.Context, machine Machine, config Config) (*Container, error) {
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = machine.Close() })()
	// If this fails, so does the greeting.
	_, _ = io.WriteString(machine, config.Sources.Agent)

	c := attach(machine, config)
	c.serveFiles()
	greeting := hello{
		Op: "hello", Preload: config.Sources.Preload, InstallScripts: config.InstallScripts,
		Scratch: slices.Sorted(maps.Keys(config.Layout.Scratch)), Roots: config.Layout.Roots,
		Excluded: config.Layout.Excluded,
	}
	greeting.Limits.Memory, greeting.Limits.Disk, greeting.Limits.Files = config.Limits.Memory, config.Limits.Disk,
		config.Limits.Files
	answer, err := c.ask(ctx, greeting, nil)
	if err == nil {
		err = c.learn(answer)
	}
	if err != nil {
		defer func() { _ = c.Close() }()
		return nil, c.startError(ctx, err)
	}
	return c, nil
}

func attach(machine Machine, config Config) *Container {
	c := &Container{
		config: config, machine: machine, memory: Memory(config.Limits),
		packageSizes: map[string]int64{}, live: map[int]*grant{}, servers: map[int]int{},
		published: map[int]*netpolicy.Publication{},
	}
	c.channel = channel.New(machine, c.serve)
	go func() {
		<-c.channel.Done()
		c.release()
	}()
	return c
}

const oldestNode = 18

func (c *Container) learn(answer reply) error {
	version := regexp.MustCompile(`^v(\d{1,3})\.[\w.-]{1,40}$`).FindStringSubmatch(answer.Node)
	if plain := regexp.MustCompile(`^\w{1,16}$`); version == nil || !plain.MatchString(answer.CPU) ||
		!plain.MatchString(answer.Libc) {
		return channel.Violation("a malformed greeting")
	}
	if major, _ := strconv.Atoi(version[1]); major < oldestNode {
		return fmt.Errorf("it has Node %s", answer.Node)
	}
	c.node, c.platform = answer.Node, deps.Platform{OS: "linux", CPU: answer.CPU, Libc: answer.Libc}
	return nil
}

func (c *Container) startError(ctx context.Context, err error) *job.Error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return job.Errorf(job.CodeCanceled, "the start of the container was canceled")
	}
	outOfMemory, engineErr := c.machine.ExitCause(c.lastEnding)
	why := c.machine.Stderr()
	switch {
	case engineErr != nil:
		return engineErr
	case outOfMemory:
		return backend.MemoryError(c.config.Limits.Memory)
	case ctx.Err() != nil:
		return job.Errorf(job.CodeDockerUnavailable, "the container of %s did not answer within %v", c.config.Image,
			greetTimeout)
	case why == "":
		why = err.Error()
	}
	return NoNode(c.config.Image, why)
}

// NoNode is the error of an image in which Node did not start.
func NoNode(image, why string) *job.Error {
	return job.Errorf(job.CodeInvalidInput, "the image %s has no usable Node: %s", image, why).
		WithHint(fmt.Sprintf("Use an image with Node %d or later on its PATH, such as %s.", oldestNode,
			job.DefaultImage))
}

// ask makes one request. talk, if not nil, has the stream between the request and the reply.
func (c *Container) ask(ctx context.Context, request any, talk func(*channel.Stream) error) (reply, error) {
	stream := c.channel.Open()
	defer func() { _ = stream.Close() }()
	defer context.AfterFunc(ctx, func() { _ = stream.Close() })()
	var answer reply
	err := channel.WriteMessage(stream, request)
	if err == nil && talk != nil {
		err = talk(stream)
	}
	if err == nil {
		err = channel.ReadMessage(stream, maxReply, &answer)
	}
	if err == nil && answer.Failure != nil {
		err = answer.Failure
	}
	return answer, err
}

// explain turns what went wrong in a call into the job's error, and gives up a container that cannot be trusted.
func (c *Container) explain(ctx context.Context, err error) *job.Error {
	if known, ok := errors.AsType[*job.Error](err); ok {
		return known
	}
	if refused, ok := errors.AsType[*failure](err); ok {
		if refused.Code == "ENOSPC" {
			return job.Errorf(job.CodeLimit, "the container has no room for the job's files").
				WithHint("Delete files that are no longer needed.")
		}
		return job.Errorf(job.CodeInternal, "the container could not be readied: %.500s", refused.Message)
	}
	if !c.Lost() && !errors.Is(err, channel.ErrProtocol) {
		if ctx.Err() != nil {
			return job.Errorf(job.CodeCanceled, "the call was canceled")
		}
		err = channel.Violation("%v", err)
	}
	c.channel.Fail(err)
	err = c.channel.Err()
	if known, ok := errors.AsType[*job.Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, errClosed):
		return job.Errorf(job.CodeCanceled, "the container was stopped")
	case errors.Is(err, channel.ErrProtocol):
		return job.Errorf(job.CodeInternal, "the container was removed, since %v", err)
	}
	switch outOfMemory, engineErr := c.machine.ExitCause(c.lastEnding); {
	case engineErr != nil:
		return engineErr
	case outOfMemory:
		return backend.MemoryError(c.config.Limits.Memory)
	}
	return job.Errorf(job.CodeExit, "the container ended in mid-run: it was removed, or its main process was killed")
}

// makeRoom sets one of the sizes of what the host has put in the container, and raises the memory limit
// by it, since files there live in memory. A little is let pass, to save calls to the engine.
func (c *Container) makeRoom(ctx context.Context, size *int64, bytes int64) error {
	c.resizing.Lock()
	defer c.resizing.Unlock()
	*size = bytes
	wanted := Memory(c.config.Limits) + c.packageBytes + c.fileBytes
	if wanted <= c.memory+agentMemory/4 {
		return nil
	}
	wanted += c.fileBytes / 4 // Files come one by one.
	err := c.machine.SetMemory(ctx, wanted)
	if err == nil {
		c.memory = wanted
	}
	return err
}

// NodeVersion returns that of the image, such as "v24.1.0".
func (c *Container) NodeVersion() string { return c.node }

// Platform implements backend.Instance.
func (c *Container) Platform() deps.Platform { return c.platform }

// Lost implements backend.Resident.
func (c *Container) Lost() bool { return c.channel.Err() != nil }

// Done is closed once the container is lost or closed.
func (c *Container) Done() <-chan struct{} { return c.channel.Done() }

// Close frees the published ports and hangs up. It does not wait for the engine.
func (c *Container) Close() error {
	c.channel.Fail(errClosed)
	c.release()
	return nil
}

func (c *Container) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, each := range c.live {
		each.cancel()
	}
	for _, publication := range c.published {
		_ = publication.Close()
	}
	clear(c.live)
	clear(c.published)
}
