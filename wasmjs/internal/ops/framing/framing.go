// Package framing finds the parts of HTTP/1 messages and of WebSocket frames in the bytes that a guest
// has read from a socket.
//
// Its parsers keep no state: each looks at the start of some bytes, and returns a whole part, an error, or
// nothing if more bytes are needed. net/http cannot be used, since scripts see the order and spelling of
// headers and the codes of Node's parser, and net/http blocks.
package framing

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// fuelPerKiB is the charge for bytes that are parsed or masked.
const fuelPerKiB = 256

// Ops returns the ops behind the parsers of node:http and WebSocket.
func Ops() map[string]hostcall.Op {
	return map[string]hostcall.Op{
		"framing.head":     headOp,
		"framing.chunk":    chunkOp,
		"framing.trailers": trailersOp,
		"framing.frame":    frameOp,
		"framing.mask":     maskOp,
	}
}

// Methods returns http.METHODS.
func Methods() []string { return slices.Clone(methods) }

// scannerOf reads the arguments (bytes, limit, lenient).
func scannerOf(c *hostcall.Call) *scanner {
	// largestLimit keeps the work of one call short, whatever maxHeaderSize is.
	const largestLimit = 1 << 20
	s := &scanner{data: c.Bytes(0), limit: min(max(c.Int(1), 0), largestLimit), lenient: c.Bool(2)}
	if len(s.data) > s.limit {
		s.data, s.isCut = s.data[:s.limit], true
	}
	return s
}

// finish charges for the scan, and returns its result unless that is incomplete.
func finish(c *hostcall.Call, s *scanner, err error, result func() []any) (any, error) {
	if overdrawn := c.Burn(int64(s.at) * fuelPerKiB >> 10); overdrawn != nil {
		return nil, overdrawn
	}
	switch {
	case errors.Is(err, errIncomplete) && s.isCut:
		return nil, s.fail("HEADER_OVERFLOW", "Header overflow")
	case errors.Is(err, errIncomplete):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return result(), nil
}

func toGuest(fields []field) []any {
	values := make([]any, 0, 2*len(fields))
	for _, f := range fields {
		values = append(values, string(f.name), hostcall.Latin1(slices.Clone(f.value)))
	}
	return values
}

// headOp(bytes, limit, lenient, isResponse) returns Head of assets/node/internal/http/parser.ts.
func headOp(c *hostcall.Call) (any, error) {
	s := scannerOf(c)
	isResponse := c.Bool(3)
	h, err := s.head(isResponse)
	return finish(c, s, err, func() []any {
		var first any = h.method
		if isResponse {
			first = h.status
		}
		text := hostcall.Latin1(slices.Clone(h.text))
		return []any{s.at, h.length, h.keepAlive, h.upgrade, h.major, h.minor, first, text, toGuest(h.fields)}
	})
}

// chunkOp(bytes, limit, lenient, afterData) returns the size of a chunk's start, and of its data.
func chunkOp(c *hostcall.Call) (any, error) {
	s := scannerOf(c)
	size, err := s.chunkStart(c.Bool(3))
	return finish(c, s, err, func() []any { return []any{s.at, size} })
}

// trailersOp(bytes, limit, lenient) returns the size of the trailers, and their names and values.
func trailersOp(c *hostcall.Call) (any, error) {
	s := scannerOf(c)
	fields, err := s.fields(nil)
	return finish(c, s, err, func() []any { return []any{s.at, toGuest(fields)} })
}
