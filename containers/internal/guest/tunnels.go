package guest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
	"github.com/jsandbox/jsandbox/containers/internal/fileserver"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
)

const (
	// maxCallBytes bounds the arguments of all calls in flight together.
	maxCallBytes = 64 << 20
	// streamMemory is what the host may hold for one stream: its window, and a buffer for each direction.
	streamMemory = channel.NarrowWindow + 2*32<<10
)

// grow charges memory that the host holds for a container to the budget that all jobs share.
func grow(attempt *backend.Attempt, bytes int64) bool {
	return attempt.Grow == nil || attempt.Grow(bytes)
}

func shrink(attempt *backend.Attempt, bytes int64) {
	if attempt.Shrink != nil {
		attempt.Shrink(bytes)
	}
}

func refuseForBudget(stream *channel.Stream) {
	refusal := &failure{Message: backend.BudgetError().Message, Code: "ERR_SANDBOX_LIMIT"}
	_ = channel.WriteMessage(stream, answer{Failure: refusal})
}

// grant is what the processes of one run may ask for, until its context ends.
type grant struct {
	ctx     context.Context
	cancel  context.CancelFunc
	attempt *backend.Attempt
}

// shellRun is the id of the one grant that all shell commands share. It lasts as long as the
// container, since a command may leave a process in the background.
const shellRun = -1

// admit gives an attempt a run id, and its grant.
func (c *Container) admit(ctx context.Context, attempt *backend.Attempt, isShell bool) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastRun++
	id := c.lastRun
	if isShell {
		id = shellRun
		attempt.Network.ExpectServers()
	}
	admitted, earlier := &grant{attempt: attempt}, c.live[id]
	if !isShell && attempt.Program.Cell != nil {
		// A cell takes over the grant of the one before, whose connections it can still use.
		earlier = c.live[c.cellRun]
		delete(c.live, c.cellRun)
		c.cellRun = id
	}
	if earlier != nil {
		admitted.ctx, admitted.cancel = earlier.ctx, earlier.cancel
	} else {
		admitted.ctx, admitted.cancel = context.WithCancel(context.WithoutCancel(ctx))
	}
	c.live[id] = admitted
	return c.lastRun
}

// retire ends a run's grant. That of a server lasts until another script takes its port.
func (c *Container) retire(run, port int, serves bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ended := []int{c.servers[port], run}
	if delete(c.servers, port); serves {
		c.servers[port], ended = run, ended[:1]
	}
	for _, id := range ended {
		if each := c.live[id]; each != nil && id != c.cellRun {
			each.cancel()
			delete(c.live, id)
		}
	}
}

// grantFor falls back on another grant, for a process that has outlived its run or cannot name it.
// That gives away nothing: any process of the container could claim any run.
func (c *Container) grantFor(run int) *grant {
	c.mu.Lock()
	defer c.mu.Unlock()
	latest := 0
	for id := range c.live {
		latest = max(latest, id)
	}
	return cmp.Or(c.live[run], c.live[shellRun], c.live[latest])
}

// serve answers one of the agent's streams.
func (c *Container) serve(stream *channel.Stream) {
	var asked question
	if channel.ReadMessage(stream, maxRequest, &asked) != nil {
		return
	}
	defer func() { _ = stream.CloseWrite() }()
	granted := c.grantFor(asked.Run)
	if granted == nil {
		_ = channel.WriteMessage(stream, answer{Failure: networkFailure(net.ErrClosed)})
		return
	}
	if !grow(granted.attempt, streamMemory) {
		refuseForBudget(stream)
		return
	}
	defer shrink(granted.attempt, streamMemory)
	ctx, cancel := context.WithCancel(granted.ctx)
	defer cancel()
	go func() {
		select {
		case <-stream.Done():
			cancel()
		case <-granted.ctx.Done():
			_ = stream.Close()
		}
	}()
	switch attempt := granted.attempt; asked.Op {
	case "dial":
		c.dial(ctx, stream, attempt.Network, asked)
	case "listens":
		attempt.Network.NoteListener(asked.Port)
		_ = channel.WriteMessage(stream, answer{})
	case "lookup":
		_ = channel.WriteMessage(stream, lookup(ctx, attempt.Network, asked.Host))
	case "call":
		c.call(ctx, stream, attempt, asked.Name)
	case "registry":
		serveRegistry(ctx, stream, attempt.Registry)
	}
}

func (c *Container) dial(ctx context.Context, stream *channel.Stream, network *netpolicy.Network, asked question) {
	if asked.MayServe {
		network.ExpectServers()
	}
	conn, err := network.Dial(ctx, asked.Host, asked.Port)
	if err != nil {
		_ = channel.WriteMessage(stream, answer{Failure: networkFailure(err)})
		return
	}
	// The address that was dialled may be the host's proxy, which is none of the guest's business.
	remote := "127.0.0.1"
	if named, err := netip.ParseAddr(asked.Host); err == nil {
		remote = named.String()
	} else if peer, ok := conn.RemoteAddr().(*net.TCPAddr); ok && peer.Port == asked.Port {
		remote = peer.IP.String()
	}
	_ = channel.WriteMessage(stream, answer{Remote: remote})
	splice(stream, explainedConn{conn, func(refusal error) {
		// The agent must know the cause before it sees the stream close.
		_, _ = c.ask(ctx, request{Op: "cut", Failure: networkFailure(refusal)}, nil)
	}})
}

// explainedConn reports that the network policy has closed it, before a read or write returns that error.
type explainedConn struct {
	net.Conn
	refused func(error)
}

func (e explainedConn) Read(p []byte) (int, error) {
	n, err := e.Conn.Read(p)
	return n, e.explain(err)
}

func (e explainedConn) Write(p []byte) (int, error) {
	n, err := e.Conn.Write(p)
	return n, e.explain(err)
}

func (e explainedConn) CloseWrite() error {
	if half, ok := e.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

func (e explainedConn) explain(err error) error {
	if known, ok := errors.AsType[*job.Error](err); ok && known.Code == job.CodePermission {
		e.refused(err)
	}
	return err
}

func lookup(ctx context.Context, network *netpolicy.Network, host string) answer {
	found, err := network.Lookup(ctx, host)
	if err != nil {
		return answer{Failure: networkFailure(err)}
	}
	var addresses []string
	for _, address := range found {
		addresses = append(addresses, address.String())
	}
	return answer{Addresses: addresses}
}

func (c *Container) call(ctx context.Context, stream *channel.Stream, attempt *backend.Attempt, name string) {
	kind, length, err := channel.ReadHeader(stream)
	if err != nil || kind != channel.Data || attempt.Call == nil {
		return
	}
	defer c.countCall(-length)
	if c.countCall(length) > maxCallBytes {
		message := "the arguments of the calls in flight are over the limit of " + strconv.Itoa(maxCallBytes>>20) +
			" MiB"
		_ = channel.WriteMessage(stream, answer{Failure: &failure{Message: message}})
		return
	}
	if !grow(attempt, length) {
		refuseForBudget(stream)
		return
	}
	defer shrink(attempt, length)
	args, err := channel.ReadBody(stream, length, maxCallBytes)
	if err != nil {
		return
	}
	result, err := attempt.Call(ctx, name, args)
	if err != nil {
		_ = channel.WriteMessage(stream, answer{Failure: fileserver.FailureOf(err)})
	} else if channel.WriteMessage(stream, answer{}) == nil {
		_ = channel.WriteRecord(stream, channel.Data, result)
	}
}

func (c *Container) countCall(bytes int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.callBytes += bytes
	return c.callBytes
}

func serveRegistry(ctx context.Context, stream *channel.Stream, registry http.Handler) {
	if registry == nil {
		registry = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":"this sandbox may not install packages"}`, http.StatusForbidden)
		})
	}
	// A network that permits nothing still serves its services.
	network, err := netpolicy.New(netpolicy.Config{Services: map[int]http.Handler{80: registry}})
	if err != nil {
		return
	}
	defer func() { _ = network.Close() }()
	if conn, err := network.Dial(ctx, "localhost", 80); err == nil {
		splice(stream, conn)
	}
}

// splice passes bytes both ways until both have ended or either is lost, and closes both.
func splice(stream *channel.Stream, conn net.Conn) {
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		_, err := io.Copy(conn, stream)
		if half, ok := conn.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			_ = conn.Close()
		}
	}()
	go func() {
		// A peer that neither reads nor writes must not keep an abandoned stream's connection.
		<-stream.Done()
		_ = conn.SetDeadline(time.Now().Add(outputPatience))
	}()
	if _, err := io.Copy(stream, conn); err == nil {
		_ = stream.CloseWrite()
	} else {
		_ = stream.Close()
	}
	<-sent
	_ = stream.Close()
	_ = conn.Close()
}

// Publish implements backend.Server.
func (c *Container) Publish(port int, active func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.Lost():
		return job.Errorf(job.CodeNotFound, "the container is gone").WithHint("Start a new sandbox.")
	case c.published[port] != nil:
		return nil
	}
	publication, err := netpolicy.Publish(port, active, func(conn net.Conn) { c.serveInbound(conn, port) })
	if err == nil {
		c.published[port] = publication
	}
	return err
}

func (c *Container) serveInbound(conn net.Conn, port int) {
	if granted := c.grantFor(0); granted != nil {
		if !grow(granted.attempt, streamMemory) {
			return
		}
		defer shrink(granted.attempt, streamMemory)
	}
	stream := c.channel.OpenNarrow()
	_ = channel.WriteMessage(stream, request{Op: "connect", Port: port})
	splice(stream, conn)
}
