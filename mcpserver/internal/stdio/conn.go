// Package stdio is MCP's stdio transport. Unlike the SDK's, it answers a bad line with an error
// and reads on, and it lets calls in flight finish when the input ends.
package stdio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/frame"
)

const (
	// finishGrace lets `printf ... | jsandbox` have its answers, and is short of the five seconds
	// that clients give a server to leave.
	finishGrace = 3 * time.Second
	// cancelGrace bounds the wait for cancelled calls, whose answers nobody may be reading.
	cancelGrace = 2 * time.Second
)

// Conn is both an [mcp.Transport] and its one connection.
type Conn struct {
	in    *bufio.Reader
	limit int
	// queue holds the rest of a batch. Only Read uses it.
	queue []jsonrpc.Message

	writeMu sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[jsonrpc.ID]*pendingCall
	// answering counts the calls whose answers are not yet written.
	answering int
	answered  chan struct{}

	ended, closed      chan struct{}
	endOnce, closeOnce sync.Once
	err                error
}

type pendingCall struct {
	// silentIfCanceled is set from protocol 2026-07-28, which forbids answering a cancelled call.
	silentIfCanceled, silent bool
	batch                    *batch
}

// batch gathers the answers to an array of messages, which protocol 2025-03-26 allows.
type batch struct {
	waiting int
	answers [][]byte
}

// New returns a transport that refuses lines of more than limit bytes.
func New(in io.Reader, out io.Writer, limit int) *Conn {
	return &Conn{
		in: bufio.NewReaderSize(in, 64<<10), out: out, limit: limit,
		pending:  map[jsonrpc.ID]*pendingCall{},
		answered: make(chan struct{}, 1), ended: make(chan struct{}), closed: make(chan struct{}),
	}
}

// Connect implements [mcp.Transport].
func (c *Conn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

// SessionID implements [mcp.Connection].
func (c *Conn) SessionID() string { return "" }

// Wait returns once the input or ctx has ended and the calls in flight are over. It calls
// cancelCalls to hurry them.
func (c *Conn) Wait(ctx context.Context, cancelCalls func()) error {
	select {
	case <-ctx.Done():
		c.end(nil)
	case <-c.ended:
	}
	if c.err == nil {
		c.awaitAnswers(ctx, finishGrace)
	}
	cancelCalls()
	c.awaitAnswers(context.WithoutCancel(ctx), cancelGrace)
	return errors.Join(c.err, c.Close())
}

func (c *Conn) awaitAnswers(ctx context.Context, grace time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for {
		c.mu.Lock()
		idle := c.answering == 0
		c.mu.Unlock()
		if idle {
			return
		}
		select {
		case <-c.answered:
		case <-c.closed:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (c *Conn) end(err error) {
	c.endOnce.Do(func() {
		c.err = err
		close(c.ended)
	})
}

// Close implements [mcp.Connection]. It cannot interrupt a read of the input.
func (c *Conn) Close() error {
	c.end(nil)
	c.closeOnce.Do(func() { close(c.closed) })
	return nil
}

// Read implements [mcp.Connection].
func (c *Conn) Read(context.Context) (jsonrpc.Message, error) {
	for len(c.queue) == 0 {
		if c.in.Buffered() == 0 {
			// The last message's handler is queued on this thread, which the read is about to block.
			// Let it go first, rather than wait for another thread to wake and take it.
			runtime.Gosched()
		}
		if err := c.readFrame(); err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			c.end(err)
		}
		select {
		case <-c.ended:
			// The SDK cancels every call and drops its answer as soon as it sees the end.
			<-c.closed
			return nil, io.EOF
		default:
		}
	}
	message := c.queue[0]
	c.queue[0] = nil
	c.queue = c.queue[1:]
	return message, nil
}

// readFrame queues the messages of one line, or refuses it.
func (c *Conn) readFrame() error {
	line, tooLong, err := frame.ReadLine(c.in, c.limit)
	switch {
	case err != nil:
		return err
	case tooLong:
		return c.writeLine(frame.TooLarge(line, c.limit))
	case len(line) == 0:
		return nil
	case line[0] == '[':
		return c.acceptBatch(line)
	}
	if refused := c.accept(line, nil); refused != nil {
		return c.writeLine(refused)
	}
	return nil
}

func (c *Conn) acceptBatch(line []byte) error {
	var items []json.RawMessage
	if json.Unmarshal(line, &items) != nil || len(items) == 0 {
		return c.writeLine(frame.Malformed(line))
	}
	// None of its calls begins until Read returns, so the batch is not shared yet.
	group := &batch{}
	for _, item := range items {
		if refused := c.accept(item, group); refused != nil {
			group.answers = append(group.answers, refused)
		}
	}
	if group.waiting > 0 {
		return nil
	}
	return c.writeLine(group.encode())
}

// accept queues a message, or returns the refusal to send.
func (c *Conn) accept(data []byte, group *batch) (refused []byte) {
	message, ok := frame.Decode(data)
	if !ok {
		return frame.Malformed(data)
	}
	// A subscription lasts until it is cancelled, so the end of input does not wait for it.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pending[request.ID] != nil {
			return frame.Refusal(nil, jsonrpc.CodeInvalidRequest,
				fmt.Sprintf("the id %v belongs to a request that is still running", request.ID.Raw()))
		}
		c.pending[request.ID] = &pendingCall{
			silentIfCanceled: bytes.Contains(request.Params, []byte(mcp.MetaKeyProtocolVersion)),
			batch:            group,
		}
		c.answering++
		if group != nil {
			group.waiting++
		}
	}
	c.queue = append(c.queue, message)
	return nil
}

// DropResponse is how the SDK reports that the client cancelled a call.
func (c *Conn) DropResponse(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call := c.pending[id]; call != nil {
		call.silent = call.silentIfCanceled
	}
}

// Write implements [mcp.Connection].
func (c *Conn) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		var wasPending bool
		if line, wasPending = c.resolve(response.ID, line); wasPending {
			defer c.markAnswered()
		}
	}
	return c.writeLine(line)
}

// resolve returns what to write, if anything, now that a call has its answer.
func (c *Conn) resolve(id jsonrpc.ID, answer []byte) (line []byte, wasPending bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.pending[id]
	if call == nil {
		return answer, false
	}
	delete(c.pending, id)
	if call.silent {
		answer = nil
	}
	if call.batch == nil {
		return answer, true
	}
	if answer != nil {
		call.batch.answers = append(call.batch.answers, answer)
	}
	if call.batch.waiting--; call.batch.waiting > 0 {
		return nil, true
	}
	return call.batch.encode(), true
}

func (c *Conn) markAnswered() {
	c.mu.Lock()
	c.answering--
	c.mu.Unlock()
	select {
	case c.answered <- struct{}{}:
	default:
	}
}

func (b *batch) encode() []byte {
	if len(b.answers) == 0 {
		return nil
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(b.answers, []byte(",")))
}

func (c *Conn) writeLine(line []byte) error {
	if line == nil {
		return nil
	}
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	if _, err := c.out.Write(append(line, '\n')); err != nil {
		c.end(fmt.Errorf("the client no longer reads: %w", err))
		return errors.Join(err, c.Close())
	}
	return nil
}
