package proc

import (
	"context"
	"io"
	"sync"
)

// PipeSize is how much a pipe holds before its writer waits, as on Linux.
const PipeSize = 64 << 10

// Pipe is a bounded queue of bytes in memory, for any number of readers and writers.
type Pipe struct {
	mu                      sync.Mutex
	data                    []byte
	start                   int
	readClosed, writeClosed bool
	// changed is closed at the next change. It exists only while somebody waits.
	changed chan struct{}
}

func (p *Pipe) signal() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// wait unlocks the pipe until it changes or ctx ends.
func (p *Pipe) wait(ctx context.Context) error {
	if p.changed == nil {
		p.changed = make(chan struct{})
	}
	changed := p.changed
	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// PipeEnd is a pipe as one process uses it: a read or write that waits ends with the context.
type PipeEnd struct {
	Context context.Context
	*Pipe
}

func (e PipeEnd) Read(into []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.data) == 0 {
		if e.writeClosed || e.readClosed {
			return 0, io.EOF
		}
		if err := e.wait(e.Context); err != nil {
			return 0, err
		}
	}
	n := copy(into, e.data[e.start:])
	if e.start += n; e.start == len(e.data) {
		e.data, e.start = e.data[:0], 0
		e.signal()
	}
	return n, nil
}

func (e PipeEnd) Write(data []byte) (written int, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for written < len(data) && err == nil {
		switch room := PipeSize - len(e.data); {
		case e.readClosed || e.writeClosed:
			err = io.ErrClosedPipe
		case room == 0:
			err = e.wait(e.Context)
		default:
			n := min(room, len(data)-written)
			e.data = append(e.data, data[written:written+n]...)
			written += n
			e.signal()
		}
	}
	return written, err
}

// CloseRead makes every write fail.
func (p *Pipe) CloseRead() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.readClosed = true
	p.signal()
}

// CloseWrite ends the input once what is queued has been read.
func (p *Pipe) CloseWrite() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writeClosed = true
	p.signal()
}
