package guest

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/files"
)

// stdioChoice says what one of a child's standard streams is. With neither field it is /dev/null.
type stdioChoice struct {
	// Port is a handle, which the parent gives up.
	Port int
	// FD is a descriptor of the parent.
	FD *int
}

// streams are what a child is given of its parent's.
type streams struct {
	stdin   io.Reader
	output  [3]io.Writer
	channel *machine.Port
	// owned are closed when the child ends.
	owned []io.Closer
}

func openStreams(c *hostcall.Call, request *spawnRequest) *streams {
	s := &streams{output: [3]io.Writer{1: io.Discard, 2: io.Discard}}
	if s.channel = takePort(c, request.Channel); s.channel != nil {
		s.owned = append(s.owned, s.channel)
	}
	for i, choice := range request.Stdio {
		var stream io.ReadWriteCloser
		if port := takePort(c, choice.Port); port != nil {
			stream = port
		} else if choice.FD == nil {
			continue
		} else if file := files.Share(c.Job, *choice.FD); file != nil {
			stream = file
		}
		switch {
		case stream != nil && i == 0:
			s.stdin, s.owned = stream, append(s.owned, stream)
		case stream != nil:
			s.output[i], s.owned = stream, append(s.owned, stream)
		case *choice.FD == 0 && i == 0:
			s.stdin = c.Stdin
		case *choice.FD == 1:
			s.output[i] = c.Stdout
		case *choice.FD == 2:
			s.output[i] = c.Stderr
		}
	}
	return s
}

// connect gives the streams to a command.
func (s *streams) connect(c *machine.Command, p *spawned, table *machine.Table, request *spawnRequest) {
	ctx := p.process.Context
	for _, stream := range s.owned {
		if port, ok := stream.(*machine.Port); ok {
			context.AfterFunc(ctx, func() { _ = port.Close() }) // A killed child may be waiting for it.
		}
	}
	if c.Stdin = s.stdin; s.stdin != nil && request.Stdio[0].FD != nil {
		c.Stdin = inheritedInput{ctx, s.stdin}
	}
	var written atomic.Int64
	for i, output := range s.output {
		port, isPort := output.(*machine.Port)
		switch sync := request.Sync; {
		case !isPort || request.Stdio[i].Port == 0:
		case sync != nil:
			s.output[i] = unreadOutput{port, func(bytes int) bool {
				fits := float64(written.Add(int64(bytes))) <= sync.MaxBuffer
				if !fits {
					p.abort(table, sync.KillSignal, "ENOBUFS", "")
				}
				return fits
			}}
		case request.Worker:
			s.output[i] = unreadOutput{port, func(int) bool { return true }}
		}
	}
	c.Stdout, c.Stderr = s.output[1], s.output[2]
}

func (s *streams) close() {
	for _, stream := range s.owned {
		_ = stream.Close()
	}
}

// unreadOutput is a pipe that never makes its writer wait, since the parent may not be reading.
type unreadOutput struct {
	port *machine.Port
	// admit is told of each write, and reports whether there may be more.
	admit func(bytes int) bool
}

func (o unreadOutput) Write(data []byte) (int, error) {
	err := o.port.Post(machine.Message{Data: append([]byte(nil), data...)})
	if !o.admit(len(data)) {
		_ = o.port.Close()
	}
	return len(data), err
}

// inheritedInput is a parent's standard input, which the child cannot close. A read gives up when the child ends.
type inheritedInput struct {
	ctx    context.Context
	source io.Reader
}

func (in inheritedInput) Read(into []byte) (int, error) {
	var n int
	chunk, done := make([]byte, min(len(into), 64<<10)), make(chan error, 1)
	go func() {
		var err error
		n, err = in.source.Read(chunk)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(into, chunk[:n]), err
	case <-in.ctx.Done():
		return 0, context.Cause(in.ctx)
	}
}
