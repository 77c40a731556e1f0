package http

import (
	"bytes"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// tappedConn copies what it reads to the recorder of the exchange that is using it.
type tappedConn struct {
	net.Conn
	tap atomic.Pointer[recorder]
	// security is nil without TLS.
	security *security
}

func (c *tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if tap := c.tap.Load(); tap != nil {
		tap.record(p[:n])
	}
	return n, err
}

// describe makes the "connect" event. It tells no address, which would map the host's network.
func (c *tappedConn) describe(reused bool) []any {
	if c.security == nil {
		return []any{"connect", reused}
	}
	return []any{"connect", reused, c.security}
}

// recorder keeps the heads of responses as they were sent. Scripts see the order and spelling of
// headers, and those about framing, all of which net/http discards. It still does the validating.
type recorder struct {
	limit int

	mu      sync.Mutex
	seen    []byte
	stopped bool
}

func (r *recorder) record(p []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stopped && len(r.seen) <= r.limit {
		r.seen = append(r.seen, p...)
	}
}

func (r *recorder) reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen = nil
}

func (r *recorder) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen, r.stopped = nil, true
}

// next removes the first head, and returns it as [kind, version, status, reason, [name, value...]].
func (r *recorder) next(kind string) []any {
	r.mu.Lock()
	defer r.mu.Unlock()
	version, rest, _ := bytes.Cut(r.line(), []byte(" "))
	code, reason, _ := bytes.Cut(bytes.TrimLeft(rest, " "), []byte(" "))
	status, _ := strconv.Atoi(string(code))
	fields := []any{}
	for line := r.line(); len(line) > 0; line = r.line() {
		if last := len(fields) - 1; last > 0 && (line[0] == ' ' || line[0] == '\t') {
			fields[last] = append(append(fields[last].(hostcall.Latin1), ' '), trim(line)...)
			continue
		}
		name, value, _ := bytes.Cut(line, []byte(":"))
		fields = append(fields, trim(name), trim(value))
	}
	return []any{kind, hostcall.Latin1(bytes.TrimPrefix(version, []byte("HTTP/"))), status, trim(reason), fields}
}

func (r *recorder) line() (line []byte) {
	line, r.seen, _ = bytes.Cut(r.seen, []byte("\n"))
	return bytes.TrimSuffix(line, []byte("\r"))
}

func trim(text []byte) hostcall.Latin1 {
	return slices.Clip(bytes.Trim(text, " \t"))
}

func flatten(header http.Header) []any {
	fields := []any{}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			fields = append(fields, hostcall.Latin1(name), hostcall.Latin1(value))
		}
	}
	return fields
}
