// Package channel carries many streams over the one connection to a container's agent. Its other
// end is assets/agent/channel.ts, which shares a container with the guest: nothing that it sends
// may block this end, or make it hold more than a bounded amount of memory.
//
// A frame is a kind byte, a stream id and a length, both big-endian uint32. Only a data frame has
// a payload; in a credit frame the length is the credit, and where the host opens a stream it is the window.
// The host's ids are odd.
package channel

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	frameOpen byte = iota + 1
	frameData
	frameEnd // no more data in this direction
	frameReset
	frameCredit
)

const (
	headerSize = 9
	maxPayload = 64 << 10
	// A window is how much may be in flight on a stream, each way. Only the few streams that carry a call
	// or its files can afford a wide one.
	wideWindow = 1 << 20
	// NarrowWindow is that of the agent's streams, and of those from [Channel.OpenNarrow].
	NarrowWindow = 64 << 10
	// maxAccepted bounds the agent's streams that are being served.
	maxAccepted = 1280
	// Writers of data wait once softBacklog bytes are unsent. Other frames never wait, and an agent
	// that lets those pile up to hardBacklog is cut off.
	softBacklog, hardBacklog = 256 << 10, 4 << 20
)

var (
	// ErrProtocol marks an error that only a broken or hostile agent can cause.
	ErrProtocol = errors.New("the container's agent broke the protocol")
	// ErrReset is the error of a stream that either end has abandoned.
	ErrReset = errors.New("the stream was reset")
)

// Channel is the host's end. It is safe for concurrent use.
type Channel struct {
	conn  io.ReadWriteCloser
	serve func(*Stream)
	done  chan struct{}

	mu          sync.Mutex // also guards every Stream
	sendable    sync.Cond
	drained     sync.Cond
	backlog     []byte
	streams     map[uint32]*Stream
	nextID      uint32
	lastAgentID uint32
	accepted    int
	err         error
}

// New starts a Channel, which owns conn. serve is called on its own goroutine for each stream that
// the agent opens, and the stream is closed when it returns.
func New(conn io.ReadWriteCloser, serve func(*Stream)) *Channel {
	c := &Channel{conn: conn, serve: serve, done: make(chan struct{}), streams: map[uint32]*Stream{}, nextID: 1}
	c.sendable.L, c.drained.L = &c.mu, &c.mu
	go func() { c.Fail(c.receive()) }()
	go func() { c.Fail(c.transmit()) }()
	return c
}

// Open starts a stream, without waiting. On a failed Channel its reads and writes fail.
func (c *Channel) Open() *Stream { return c.open(wideWindow) }

// OpenNarrow is Open for a kind of stream of which there may be many.
func (c *Channel) OpenNarrow() *Stream { return c.open(NarrowWindow) }

func (c *Channel) open(window int) *Stream {
	c.mu.Lock()
	defer c.mu.Unlock()
	stream := c.add(c.nextID, window)
	c.nextID += 2
	c.send(frameOpen, stream.id, window, nil)
	return stream
}

// Done is closed once the Channel has failed.
func (c *Channel) Done() <-chan struct{} { return c.done }

// Err returns why the Channel failed, or nil.
func (c *Channel) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Fail ends the Channel and all of its streams. The first reason stays.
func (c *Channel) Fail(reason error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fail(reason)
}

func (c *Channel) fail(reason error) {
	if c.err != nil {
		return
	}
	c.err, c.backlog = reason, nil
	for _, stream := range c.streams {
		stream.abort(reason)
	}
	c.sendable.Signal()
	close(c.done)
	go func() { _ = c.conn.Close() }()
}

func (c *Channel) add(id uint32, window int) *Stream {
	stream := &Stream{channel: c, id: id, window: window, credit: window, done: make(chan struct{})}
	stream.changed.L = &c.mu
	if c.streams[id] = stream; c.err != nil {
		stream.abort(c.err)
	}
	return stream
}

func (c *Channel) send(kind byte, id uint32, length int, payload []byte) {
	if c.err != nil {
		return
	}
	c.backlog = binary.BigEndian.AppendUint32(append(c.backlog, kind), id)
	c.backlog = append(binary.BigEndian.AppendUint32(c.backlog, uint32(length)), payload...)
	if len(c.backlog) > hardBacklog {
		c.fail(Violation("it does not read what it is sent"))
	}
	c.sendable.Signal()
}

func (c *Channel) transmit() error {
	var batch []byte
	for {
		c.mu.Lock()
		for len(c.backlog) == 0 && c.err == nil {
			c.sendable.Wait()
		}
		err := c.err
		batch, c.backlog = c.backlog, batch[:0]
		c.drained.Broadcast()
		c.mu.Unlock()
		if err == nil {
			_, err = c.conn.Write(batch)
		}
		if err != nil {
			return err
		}
	}
}

func (c *Channel) receive() error {
	input := bufio.NewReader(c.conn)
	header, buffer := make([]byte, headerSize), make([]byte, maxPayload)
	for {
		if _, err := io.ReadFull(input, header); err != nil {
			return hangUp(err)
		}
		kind, id, length := header[0], binary.BigEndian.Uint32(header[1:]), binary.BigEndian.Uint32(header[5:])
		var payload []byte
		if kind == frameData {
			if length > maxPayload {
				return Violation("a frame of %d bytes", length)
			}
			payload = buffer[:length]
			if _, err := io.ReadFull(input, payload); err != nil {
				return hangUp(err)
			}
		}
		if err := c.dispatch(kind, id, length, payload); err != nil {
			return err
		}
	}
}

// hangUp keeps the end of the connection from reading as the orderly end of a stream.
func hangUp(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (c *Channel) dispatch(kind byte, id, length uint32, payload []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	stream := c.streams[id]
	switch {
	case c.err != nil:
		return c.err
	case kind < frameOpen || kind > frameCredit:
		return Violation("a frame of kind %d", kind)
	case kind == frameOpen:
		return c.accept(id)
	case stream == nil: // it crossed our reset
		return nil
	case kind == frameReset:
		stream.abort(ErrReset)
	case kind == frameCredit:
		if int64(stream.credit)+int64(length) > int64(stream.window) {
			return Violation("credit for data that was never sent")
		}
		stream.credit += int(length)
	case stream.readEnded:
		return Violation("data after the end of a stream")
	case kind == frameEnd:
		stream.readEnded = true
	case stream.unread.Len()+stream.owed+len(payload) > stream.window:
		return Violation("data beyond a stream's window")
	default:
		stream.unread.Write(payload)
	}
	stream.changed.Broadcast()
	return nil
}

func (c *Channel) accept(id uint32) error {
	if id%2 != 0 || id <= c.lastAgentID {
		return Violation("a stream with the id %d", id)
	}
	c.lastAgentID = id
	if c.accepted >= maxAccepted {
		c.send(frameReset, id, 0, nil)
		return nil
	}
	c.accepted++
	stream := c.add(id, NarrowWindow)
	go func() {
		c.serve(stream)
		_ = stream.Close()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.accepted--
	}()
	return nil
}

// Violation returns an [ErrProtocol] that says what the agent sent.
func Violation(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrProtocol, fmt.Sprintf(format, args...))
}
