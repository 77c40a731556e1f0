// Package http carries the HTTP/1.1 requests of the guest's fetch over the job's network, one exchange at a time.
// Redirects, content codings and the text of errors are handled by the guest, so every hop is a
// new request that the network policy sees.
package http

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	// readSize is the most of a body that one read hands to the guest.
	readSize = 64 << 10
	// exchangeCost stands for the goroutines and buffers of a request in flight.
	exchangeCost = 32 << 10
	exchangeFuel = 10_000
	bytesPerFuel = 8
)

// Ops returns the ops behind fetch.
func Ops() map[string]hostcall.Op {
	return map[string]hostcall.Op{
		"http.open":     open,
		"http.response": awaitResponse,
		"http.write":    write,
		"http.end":      end,
		"http.read":     read,
		"http.relieve":  relieve,
		"http.close":    closeExchange,
	}
}

// open(plan, body?) starts a request. Without a body here, one of the planned length is to be written.
func open(c *hostcall.Call) (any, error) {
	var p plan
	c.JSON(0, &p)
	var body []byte
	if c.Has(1) {
		body = c.Bytes(1)
		p.Length = int64(len(body))
	}
	request, err := p.request()
	if err != nil {
		return nil, err
	}
	transport := hostcall.State[transports](c.Job).find(c.Job, p.Insecure)
	held := exchangeCost + p.size() + transport.MaxResponseHeaderBytes
	if err := c.Reserve(held); err != nil {
		return nil, err
	}
	if err := c.Burn(exchangeFuel); err != nil {
		return nil, err
	}
	if body, err = hostcall.Clone(c.Meter, body); err != nil {
		return nil, err
	}
	x := newExchange(c.Job, held+int64(len(body)))
	handle, err := c.Keep(x)
	if err != nil {
		return nil, err
	}
	crowdOf(c.Job).add(x)
	x.start(transport, request, orderOf(p.Headers), body)
	return handle, nil
}

// awaitResponse(handle) waits for the head of the final response.
func awaitResponse(c *hostcall.Call) (any, error) {
	x := hostcall.Handle[*exchange](c, 0)
	return hostcall.Async(func(context.Context) (any, error) {
		select {
		case next := <-x.head:
			return next.value, describe(next.err)
		case <-x.ctx.Done():
			return nil, describe(x.ctx.Err())
		}
	}), nil
}

// write(handle, bytes) sends a piece of the body, and reports whether more is wanted.
func write(c *hostcall.Call) (any, error) {
	x, piece, meter := hostcall.Handle[*exchange](c, 0), c.Bytes(1), c.Meter
	if x.upload == nil {
		return false, nil
	}
	piece, err := hostcall.Clone(meter, piece)
	if err != nil {
		return nil, err
	}
	return hostcall.Async(func(context.Context) (any, error) {
		defer meter.Release(int64(len(piece)))
		_, err := x.upload.Write(piece) // The cause of a failure arrives as the response.
		return err == nil, nil
	}), nil
}

func end(c *hostcall.Call) (any, error) {
	if x := hostcall.Handle[*exchange](c, 0); x.upload != nil {
		return nil, x.upload.Close()
	}
	return nil, nil
}

// read(handle) returns [bytes], or [bytes, trailers] at the end of the response's body.
func read(c *hostcall.Call) (any, error) {
	x, crowd := hostcall.Handle[*exchange](c, 0), crowdOf(c.Job)
	if x.givenUp {
		return nil, errGivenUp()
	}
	response, receive := x.response.Load(), x.receive
	if response == nil || !x.reading.CompareAndSwap(false, true) {
		return nil, errors.New("the response is not ready to be read")
	}
	x.lastRead, crowd.lastRead = crowd.round, crowd.round
	if x.spool != nil {
		receive = x.spool.next
	}
	return hostcall.Async(func(context.Context) (any, error) {
		defer x.reading.Store(false)
		piece, err := receive()
		if err := x.meter.Burn(int64(len(piece)) / bytesPerFuel); err != nil {
			return nil, err
		}
		piece = bytes.Clone(piece)
		if errors.Is(err, io.EOF) {
			return []any{piece, flatten(response.Trailer)}, nil
		}
		if len(piece) > 0 {
			return []any{piece}, nil // A failure is repeated by the next read.
		}
		return []any{piece}, describe(err)
	}), nil
}

func closeExchange(c *hostcall.Call) (any, error) {
	x := hostcall.Handle[*exchange](c, 0)
	c.Drop(c.Int(0))
	delete(crowdOf(c.Job).open, x)
	return nil, x.Close()
}
