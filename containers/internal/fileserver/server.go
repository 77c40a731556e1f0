// Package fileserver serves a workspace's files to the agent of a container.
//
// A container holds only a cache of the files (see assets/agent/files). The agent asks for a name, a
// listing or a file when the guest first needs it, and sends the guest's changes as a list of steps. Every
// request becomes ordinary calls of [workspace.FS], so the container gets the same permissions, limits,
// journal and watch over reads as the embedded engine. The agent is not trusted: whatever it asks for is
// no more than a script could ask of that FS.
package fileserver

import (
	"bufio"
	"context"
	"io"
	"path"
	"slices"
	"sync"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// Server answers the requests of one container, one at a time.
type Server struct {
	layout layout.Layout
	hooks  Hooks
	// sent holds the footprint of each file that the container was told of, and sentBytes their sum.
	sent      map[uint64]int64
	sentBytes int64
	done      chan struct{}

	mu   sync.Mutex
	call *Call
}

// Hooks are what a Server needs of its container. Each is called from the goroutine of [Server.Serve].
type Hooks struct {
	// MakeRoom is told how much of the container's memory the files that were sent take.
	MakeRoom func(bytes int64) error
	// View returns a view for reading, as a server in the background does between calls. With a probe, that
	// is called in place of whatever follows a read of the user's data, if anything does.
	View func(probe func()) (*workspace.FS, error)
	// OpenMount lets the container into the read-only mount of FilesDir, in order to read this path.
	OpenMount func(guestPath string) error
}

// New returns a Server, which takes no changes until [Server.Begin].
func New(plan layout.Layout, hooks Hooks) *Server {
	return &Server{layout: plan, hooks: hooks, sent: map[uint64]int64{}, done: make(chan struct{})}
}

// Done is closed once [Server.Serve] has returned.
func (s *Server) Done() <-chan struct{} { return s.done }

// Serve answers requests until the stream breaks, and returns why.
func (s *Server) Serve(stream io.ReadWriter) error {
	defer close(s.done)
	out := bufio.NewWriterSize(stream, chunkSize)
	for {
		var asked request
		if err := channel.ReadMessage(stream, maxRequest, &asked); err != nil {
			return err
		}
		if err := s.answer(asked, stream, out); err != nil {
			return err
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
}

func (s *Server) answer(asked request, in io.Reader, out *bufio.Writer) error {
	s.mu.Lock()
	call := s.call
	s.mu.Unlock()
	if !asked.InCall {
		call = nil
	}
	paths := asked.Paths
	if asked.Op == opCheckLink {
		paths = paths[:min(len(paths), 1)] // The second is a link's target.
	}
	for _, name := range paths {
		if !s.covers(name, asked.Op != opClaim) {
			return channel.Violation("a request for %.200q", name)
		}
	}
	if call == nil && (asked.Op == opSave || asked.Op == opClaim) {
		return channel.Violation("a request to %.20q outside a call", asked.Op)
	}
	var files *workspace.FS
	if call != nil {
		files = call.files
	} else {
		var err error
		if files, err = s.hooks.View(nil); err != nil {
			return err
		}
		defer files.Discard()
	}
	switch count := len(asked.Paths); {
	case asked.Op == opStat:
		return s.stat(files, asked.Paths, out)
	case asked.Op == opList:
		return eachPath(asked.Paths, func(name string) error { return s.list(files, name, out) })
	case asked.Op == opRead:
		return eachPath(asked.Paths, func(name string) error { return s.read(files, name, out) })
	case asked.Op == opFollow && count == 1:
		_, err := files.Stat(asked.Paths[0])
		return channel.WriteMessage(out, reply{Failure: refusalOnly(err)})
	case asked.Op == opCheckLink && count == 2:
		return channel.WriteMessage(out, reply{Failure: refusalOnly(files.CheckLink(asked.Paths[1], asked.Paths[0]))})
	case asked.Op == opOpenMount && count == 1:
		return channel.WriteMessage(out, reply{Failure: FailureOf(s.hooks.OpenMount(asked.Paths[0]))})
	case asked.Op == opMayList && count == 1:
		return channel.WriteMessage(out, reply{Allowed: s.mayList(asked.Paths[0], asked.Files)})
	case asked.Op == opClaim && count == 1:
		return channel.WriteMessage(out, s.claim(call, asked.Paths[0], asked.Folder))
	case asked.Op == opSave:
		return s.save(call, asked, in, out)
	}
	return channel.Violation("a request to %.20q", asked.Op)
}

func eachPath(paths []string, serve func(string) error) error {
	for _, name := range paths {
		if err := serve(name); err != nil {
			return err
		}
	}
	return nil
}

// covers reports a path of which the container keeps a copy.
func (s *Server) covers(name string, orSeeded bool) bool {
	within := func(folder string) bool { return layout.Within(name, folder) }
	inRoot := func(root layout.Root) bool { return within(root.Path()) }
	if name != path.Clean(name) || slices.ContainsFunc(s.layout.Excluded, within) {
		return false
	}
	return slices.ContainsFunc(s.layout.Roots, inRoot) || orSeeded && slices.ContainsFunc(s.layout.Seeded, within)
}

// Call is the time in which the agent may change files.
type Call struct {
	server *Server
	files  *workspace.FS
	limits job.Limits

	mu sync.Mutex
	// changed reports that something has been saved or claimed.
	changed bool
	// reverted reports that the view takes no more changes, and that the agent's copy must be dropped.
	reverted bool
	// refusal is why the last save failed, or left a link out.
	refusal error
}

// End stops the agent's changes. complete says that the agent has reported its last save as done. If not,
// what was saved along the way is taken back, since the rest will never come. End returns why something
// was not saved, as far as the server knows, and whether the agent's copy is now of no use.
func (c *Call) End(complete bool) (reverted bool, refusal error) {
	c.server.mu.Lock()
	c.server.call = nil
	c.server.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !complete && c.changed {
		c.refusal = c.revert(c.refusal)
	}
	return c.reverted, c.refusal
}

// revert takes back the call's changes, and returns the error to report in place of cause.
func (c *Call) revert(cause error) error {
	if c.reverted {
		return cause
	}
	c.reverted = true
	if c.files.Revert(context.Background(), nil) {
		return cause
	}
	return partlySaved(cause)
}
