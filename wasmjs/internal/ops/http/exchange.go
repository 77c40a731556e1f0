package http

import (
	"bytes"
	"context"
	"io"
	"math"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"sync"
	"sync/atomic"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// exchange is one request and its response.
type exchange struct {
	meter  hostcall.Meter
	ctx    context.Context
	cancel context.CancelFunc
	head   chan outcome
	// upload is nil unless the body is streamed.
	upload   *io.PipeWriter
	response atomic.Pointer[http.Response]

	// reading is set while a read of the guest is under way.
	reading atomic.Bool
	buffer  []byte

	// These are for the crowd, and only the guest's goroutine changes them.
	number, lastRead int
	spool            *spool
	givenUp          bool

	mu   sync.Mutex
	held int64
}

type outcome struct {
	value any
	err   error
}

func newExchange(j *hostcall.Job, held int64) *exchange {
	x := &exchange{meter: j.Meter, held: held, head: make(chan outcome, 1)}
	x.ctx, x.cancel = context.WithCancel(j.Context)
	return x
}

func (x *exchange) start(transport *http.Transport, request *http.Request, order *headerOrder, body []byte) {
	switch {
	case len(body) > 0:
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
	case request.ContentLength != 0:
		reader, writer := io.Pipe()
		request.Body, x.upload = reader, writer
		context.AfterFunc(x.ctx, func() { _ = writer.CloseWithError(context.Canceled) })
	}
	go x.run(transport, request, order)
}

func (x *exchange) run(transport *http.Transport, request *http.Request, order *headerOrder) {
	heads := &recorder{limit: int(transport.MaxResponseHeaderBytes)}
	trace := &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) {
			if conn, ok := info.Conn.(*tappedConn); ok {
				heads.reset()
				conn.recorder.Store(heads)
				conn.order.Store(order)
			}
		},
		Got1xxResponse: func(int, textproto.MIMEHeader) error {
			_, err := heads.next()
			return err
		},
	}
	request = request.WithContext(httptrace.WithClientTrace(x.ctx, trace))
	response, err := transport.RoundTrip(request) //nolint:bodyclose // It is closed with the exchange.
	if err != nil {
		x.report(nil, heads.explain(err))
		return
	}
	head, err := heads.next()
	if err != nil {
		_ = response.Body.Close()
		x.report(nil, err)
		return
	}
	x.response.Store(response)
	context.AfterFunc(x.ctx, func() { _ = response.Body.Close() })
	x.report(head, nil)
}

func (x *exchange) report(value any, err error) { x.head <- outcome{value, err} }

// reserve counts memory until the exchange is closed.
func (x *exchange) reserve(bytes int64) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.ctx.Err(); err != nil {
		return err
	}
	if err := x.meter.Reserve(bytes); err != nil {
		return err
	}
	x.held += bytes
	return nil
}

func (x *exchange) release(bytes int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	bytes = min(bytes, x.held)
	x.meter.Release(bytes)
	x.held -= bytes
}

// receive reads a piece of the response's body, which is valid until the next.
func (x *exchange) receive() ([]byte, error) {
	response := x.response.Load()
	if x.buffer == nil {
		size := int64(readSize)
		if response.ContentLength >= 0 {
			size = min(size, response.ContentLength) + 1
		}
		if err := x.reserve(size); err != nil {
			return nil, err
		}
		x.buffer = make([]byte, size)
	}
	n, err := response.Body.Read(x.buffer)
	piece := x.buffer[:n]
	if err != nil {
		x.release(int64(len(x.buffer)))
		x.buffer = nil
	}
	return piece, err
}

// giveUp ends the exchange before the guest has, which learns of it if it ever reads.
func (x *exchange) giveUp() {
	x.givenUp = true
	_ = x.Close()
}

// Close ends the exchange. Its connection is kept for another only if the response was read whole.
func (x *exchange) Close() error {
	x.cancel()
	if x.spool != nil {
		x.spool.discard()
	}
	x.release(math.MaxInt64)
	return nil
}
