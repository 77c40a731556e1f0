package upstream

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/frame"
)

// pipe is both the transport to a process and its one connection. Unlike the SDK's, it skips the
// lines that many servers log to standard output, and a write to a full pipe ends with its context.
type pipe struct {
	stdin, stdout io.Closer
	// lines reads stdout through window, which keeps it from reading on to the end of a line that is too long.
	lines    *bufio.Reader
	window   *io.LimitedReader
	limit    int
	outgoing chan []byte
	closed   chan struct{}
	closing  sync.Once
}

func newPipe(stdin io.WriteCloser, stdout io.ReadCloser, limit int) *pipe {
	window := &io.LimitedReader{R: stdout}
	p := &pipe{
		stdin: stdin, stdout: stdout, lines: bufio.NewReaderSize(window, 64<<10), window: window, limit: limit,
		outgoing: make(chan []byte), closed: make(chan struct{}),
	}
	go func() {
		for {
			select {
			case line := <-p.outgoing:
				if _, err := stdin.Write(line); err != nil {
					// The calls in flight then fail, but a last answer may still be on its way.
					time.AfterFunc(100*time.Millisecond, func() { _ = p.Close() })
				}
			case <-p.closed:
				return
			}
		}
	}()
	return p
}

func (p *pipe) Connect(context.Context) (mcp.Connection, error) { return p, nil }

func (p *pipe) SessionID() string { return "" }

func (p *pipe) Close() error {
	p.closing.Do(func() {
		close(p.closed)
		_, _ = p.stdin.Close(), p.stdout.Close() // Either may be closed already.
	})
	return nil
}

func (p *pipe) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	// JSON allows these in a string, but Node's readline ends a line at them.
	for separator, escape := range map[string]string{"\u2028": `\u2028`, "\u2029": `\u2029`} {
		if bytes.Contains(line, []byte(separator)) {
			line = bytes.ReplaceAll(line, []byte(separator), []byte(escape))
		}
	}
	select {
	case p.outgoing <- append(line, '\n'):
		return nil
	case <-p.closed:
		return io.ErrClosedPipe
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *pipe) Read(context.Context) (jsonrpc.Message, error) {
	for {
		p.window.N = int64(p.limit) + int64(p.lines.Size())
		line, tooLong, err := frame.ReadLine(p.lines, p.limit)
		if err != nil {
			return nil, err
		}
		if tooLong {
			return nil, tooLargeError{p.limit}
		}
		if message, err := jsonrpc.DecodeMessage(line); err == nil {
			return message, nil
		}
	}
}
