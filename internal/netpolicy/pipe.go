package netpolicy

import (
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// window is the most that one direction of a Pipe holds. Once all the pipes of a Loopback hold
	// sharedRoom together, each may hold only leastWindow, so that every one can still make progress.
	window      = 512 << 10
	sharedRoom  = 8 << 20
	leastWindow = 4 << 10
)

// Pipe is one end of a connection in memory, which behaves as TCP does: it buffers, it pushes back,
// and each direction ends on its own. Besides being a net.Conn it can be used without blocking, by an
// event loop. It is safe for concurrent use.
type Pipe struct {
	*link
	peer          *Pipe
	local, remote net.Addr

	// unread is what the peer has written. ending follows it: io.EOF, or the error that broke the connection.
	unread []byte
	ending error
	// taken counts the bytes before unread that its array may still hold.
	taken int
	// refusal is the error of any further write.
	refusal error
	// stalled is set while a write of this end waits for room.
	stalled, closed             bool
	readDeadline, writeDeadline deadline
	notify, onPeerClosed        func()
}

// link is what the two ends share.
type link struct {
	mu      sync.Mutex
	changed sync.Cond
	// held counts the bytes in all the pipes of a Loopback.
	held *atomic.Int64
	// released is called once both ends are closed. It may be nil.
	released func()
}

type deadline struct {
	at    time.Time
	timer *time.Timer
}

func (d deadline) passed() bool { return !d.at.IsZero() && !time.Now().Before(d.at) }

func newPipes(held *atomic.Int64, nearAddr, farAddr net.Addr) (near, far *Pipe) {
	shared := &link{held: held}
	shared.changed.L = &shared.mu
	near = &Pipe{link: shared, local: nearAddr, remote: farAddr}
	far = &Pipe{link: shared, local: farAddr, remote: nearAddr}
	near.peer, far.peer = far, near
	return near, far
}

// Notify has notify called whenever a call of Take or Offer that made no progress may now make some.
// It is called with the Pipe's lock held, so it must neither block nor use the Pipe.
func (p *Pipe) Notify(notify func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.notify = notify; len(p.unread) > 0 || p.ending != nil {
		p.wake()
	}
}

func (p *Pipe) wake() {
	p.changed.Broadcast()
	if p.notify != nil {
		p.notify()
	}
}

// Take returns up to limit bytes that have arrived, which are the caller's, and reports whether another
// call would return something too. It returns no bytes and no error where Read would block.
func (p *Pipe) Take(limit int) (data []byte, more bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	data, err = p.take(limit)
	return data, err == nil && (len(p.unread) > 0 || p.ending != nil), err
}

func (p *Pipe) take(limit int) ([]byte, error) {
	if p.closed {
		return nil, net.ErrClosed
	}
	if len(p.unread) == 0 {
		return nil, p.ending
	}
	size := min(limit, len(p.unread))
	data := p.unread[:size:size]
	// Only unread bytes are counted, so a few of them must not keep a large array alive.
	if p.unread, p.taken = p.unread[size:], p.taken+size; p.taken > 2*len(p.unread) {
		p.unread, p.taken = append([]byte(nil), p.unread...), 0
	}
	if p.held.Add(-int64(size)); p.peer.stalled {
		p.peer.stalled = false
		p.peer.wake()
	}
	return data, nil
}

// await is take that blocks.
func (p *Pipe) await(limit int) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.readDeadline.passed() {
		if data, err := p.take(limit); len(data) > 0 || err != nil {
			return data, err
		}
		p.changed.Wait()
	}
	return nil, os.ErrDeadlineExceeded
}

func (p *Pipe) Read(into []byte) (int, error) {
	if len(into) == 0 {
		return 0, nil
	}
	data, err := p.await(len(into))
	return copy(into, data), err
}

// Offer writes as much as there is room for, without blocking.
func (p *Pipe) Offer(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.offer(data)
}

func (p *Pipe) offer(data []byte) (int, error) {
	switch {
	case p.closed:
		return 0, net.ErrClosed
	case p.refusal != nil:
		return 0, p.refusal
	case len(data) == 0:
		return 0, nil
	case p.peer.closed:
		// Over TCP, a writer learns that the peer is gone only from the answer to its next segment.
		p.refusal = syscall.EPIPE
		return len(data), nil
	}
	queued := len(p.peer.unread)
	room := max(min(window-queued, sharedRoom-int(p.held.Load())), leastWindow-queued, 0)
	size := min(len(data), room)
	if p.stalled = size < len(data); size > 0 {
		p.peer.unread = append(p.peer.unread, data[:size]...)
		p.held.Add(int64(size))
		p.peer.wake()
	}
	return size, nil
}

func (p *Pipe) Write(data []byte) (written int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.writeDeadline.passed() {
		size, err := p.offer(data[written:])
		if written += size; err != nil || written == len(data) {
			return written, err
		}
		p.changed.Wait()
	}
	return written, os.ErrDeadlineExceeded
}

// CloseWrite ends this end's direction. The peer reads io.EOF after what was written.
func (p *Pipe) CloseWrite() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refusal == nil {
		p.refusal = syscall.EPIPE
	}
	if p.peer.ending == nil {
		p.peer.ending = io.EOF
		p.peer.wake()
	}
	return nil
}

// Close ends both directions. The peer can still read what was written.
func (p *Pipe) Close() error {
	p.Break(io.EOF)
	return nil
}

// Break is Close, after which the peer's reads and writes fail with cause, unless that is io.EOF.
func (p *Pipe) Break(cause error) {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return
	}
	p.held.Add(-int64(len(p.unread)))
	p.closed, p.unread = true, nil
	p.setDeadline(&p.readDeadline, time.Time{})
	p.setDeadline(&p.writeDeadline, time.Time{})
	if cause != io.EOF {
		p.peer.refusal = cause
	}
	if p.peer.ending == nil {
		p.peer.ending = cause
	}
	p.wake()
	p.peer.wake()
	after := p.peer.onPeerClosed
	if p.peer.closed {
		after = p.released
	}
	p.mu.Unlock()
	if after != nil {
		after()
	}
}

// LocalAddr is a *net.TCPAddr, or a *net.UnixAddr for a socket path.
func (p *Pipe) LocalAddr() net.Addr { return p.local }

// RemoteAddr is the peer's LocalAddr.
func (p *Pipe) RemoteAddr() net.Addr { return p.remote }

// SetDeadline implements net.Conn.
func (p *Pipe) SetDeadline(at time.Time) error {
	_ = p.SetReadDeadline(at)
	return p.SetWriteDeadline(at)
}

// SetReadDeadline implements net.Conn.
func (p *Pipe) SetReadDeadline(at time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.setDeadline(&p.readDeadline, at)
	return nil
}

// SetWriteDeadline implements net.Conn.
func (p *Pipe) SetWriteDeadline(at time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.setDeadline(&p.writeDeadline, at)
	return nil
}

func (p *Pipe) setDeadline(d *deadline, at time.Time) {
	if d.timer != nil {
		d.timer.Stop()
	}
	if *d = (deadline{}); !at.IsZero() && !p.closed {
		*d = deadline{at, time.AfterFunc(time.Until(at), func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.changed.Broadcast()
		})}
	}
}
