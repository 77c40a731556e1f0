package machine

import (
	"context"
	"io"
	"sync"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	// pipeSize is how much a writer may be ahead of its reader, as on Linux.
	pipeSize = 64 << 10
	// messageCost and portCost are charged for each message, and for each port within one.
	messageCost, portCost = 128, 1 << 10
)

// Port is one end of a channel between two processes. It carries messages, or else a stream of bytes as a pipe
// does. What waits in it counts against the memory limit. It is safe for concurrent use.
type Port struct {
	in, out *queue
}

// Message is bytes, with the ports that move along with them.
type Message struct {
	Data  []byte
	Ports []*Port
}

func (m Message) cost() int64 { return int64(len(m.Data) + messageCost + portCost*len(m.Ports)) }

// queue is one direction of a channel.
type queue struct {
	meter hostcall.Meter

	mu       sync.Mutex
	messages []Message
	size     int64
	// ended is true once the writer has closed its port, and unread once the reader has.
	ended, unread bool
	// changed is closed at the next change. It is nil while nobody waits.
	changed chan struct{}
}

// NewChannel returns the two ends of a channel. The meter must outlast both.
func NewChannel(meter hostcall.Meter) (*Port, *Port) {
	a, b := &queue{meter: meter}, &queue{meter: meter}
	return &Port{a, b}, &Port{b, a}
}

func (q *queue) notify() {
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}

// await returns once isReady holds, which is called under the lock.
func (q *queue) await(ctx context.Context, isReady func() bool) error {
	for {
		q.mu.Lock()
		if isReady() || q.ended || q.unread {
			q.mu.Unlock()
			return nil
		}
		if q.changed == nil {
			q.changed = make(chan struct{})
		}
		changed := q.changed
		q.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (q *queue) add(m Message, first bool) error {
	err := q.meter.Reserve(m.cost())
	if err == nil {
		q.mu.Lock()
		if !q.unread && (first || !q.ended) {
			defer q.mu.Unlock()
			if q.messages = append(q.messages, m); first {
				copy(q.messages[1:], q.messages)
				q.messages[0] = m
			}
			q.size += m.cost()
			q.notify()
			return nil
		}
		q.mu.Unlock()
		q.meter.Release(m.cost())
		err = io.ErrClosedPipe
	}
	closeAll(m.Ports)
	return err
}

// take removes the first message. The caller holds the lock.
func (q *queue) take() Message {
	m := q.messages[0]
	q.messages[0], q.messages = Message{}, q.messages[1:]
	q.size -= m.cost()
	q.meter.Release(m.cost())
	q.notify()
	return m
}

func closeAll(ports []*Port) {
	for _, port := range ports {
		_ = port.Close()
	}
}

// Post sends a message without waiting, and keeps its bytes. Its error is io.ErrClosedPipe if nobody can receive it.
func (p *Port) Post(m Message) error { return p.out.add(m, false) }

// PutBack makes a message the next that this port receives.
func (p *Port) PutBack(m Message) error { return p.in.add(m, true) }

// Take returns the next message, or nil if none waits. Its error is io.EOF if none can come.
func (p *Port) Take() (*Message, error) {
	q := p.in
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case len(q.messages) > 0:
		return new(q.take()), nil
	case q.ended || q.unread:
		return nil, io.EOF
	}
	return nil, nil
}

// TakeBytes is Take for a stream. It joins short writes.
func (p *Port) TakeBytes() (*Message, error) {
	m, err := p.Take()
	q := p.in
	q.mu.Lock()
	defer q.mu.Unlock()
	for m != nil && len(q.messages) > 0 && len(m.Data)+len(q.messages[0].Data) <= pipeSize {
		m.Data = append(m.Data, q.take().Data...)
	}
	return m, err
}

// Wait returns once Take has a message or an error to give.
func (p *Port) Wait(ctx context.Context) error {
	return p.in.await(ctx, func() bool { return len(p.in.messages) > 0 })
}

// Drain returns once the other end has taken all but a pipe's worth, or is closed.
func (p *Port) Drain(ctx context.Context) error {
	return p.out.await(ctx, func() bool { return p.out.size <= pipeSize })
}

// IsFull reports whether Drain may have to wait.
func (p *Port) IsFull() bool {
	p.out.mu.Lock()
	defer p.out.mu.Unlock()
	return p.out.size > pipeSize
}

// Read serves io.Reader. Closing the port interrupts it.
func (p *Port) Read(into []byte) (int, error) {
	for q := p.in; ; {
		_ = p.Wait(context.Background())
		q.mu.Lock()
		n, isOver := 0, q.ended || q.unread
		for len(q.messages) > 0 && n < len(into) {
			first := &q.messages[0]
			copied := copy(into[n:], first.Data)
			n, first.Data, q.size = n+copied, first.Data[copied:], q.size-int64(copied)
			q.meter.Release(int64(copied))
			if len(first.Data) == 0 {
				q.take()
			}
			q.notify()
		}
		q.mu.Unlock()
		if n > 0 || len(into) == 0 {
			return n, nil
		} else if isOver {
			return 0, io.EOF
		}
	}
}

// Write serves io.Writer, and waits while the pipe is full. Closing the port interrupts it.
func (p *Port) Write(data []byte) (int, error) {
	for done := 0; done < len(data); done += pipeSize {
		_ = p.Drain(context.Background())
		piece := data[done:min(done+pipeSize, len(data))]
		if err := p.Post(Message{Data: append([]byte(nil), piece...)}); err != nil {
			return done, err
		}
	}
	return len(data), nil
}

// Close drops what this end has not received. The other can still take what it was sent. It never fails.
func (p *Port) Close() error {
	p.out.mu.Lock()
	p.out.ended = true
	p.out.notify()
	p.out.mu.Unlock()

	var carried []*Port
	p.in.mu.Lock()
	for p.in.unread = true; len(p.in.messages) > 0; {
		carried = append(carried, p.in.take().Ports...)
	}
	p.in.notify()
	p.in.mu.Unlock()
	closeAll(carried)
	return nil
}
