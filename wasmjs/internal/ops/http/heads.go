package http

import (
	"bytes"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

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
// headers, and those about framing, all of which net/http discards.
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
// It refuses what net/http tolerates and Node does not.
func (r *recorder) next(kind string) ([]any, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	line, endsInCR := r.line()
	version, rest, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("HTTP/")), []byte(" "))
	code, reason, _ := bytes.Cut(rest, []byte(" "))
	status, err := strconv.ParseUint(string(code), 10, 16)
	switch {
	case !slices.Contains([]string{"0.9", "1.0", "1.1", "2.0"}, string(version)):
		return nil, unparsable("INVALID_VERSION", "Invalid HTTP version")
	case err != nil || len(code) != 3:
		return nil, unparsable("INVALID_STATUS", "Invalid status code")
	case !endsInCR:
		return nil, unparsable("CR_EXPECTED", "Missing expected CR after response line")
	}
	fields, err := r.fields()
	if err != nil {
		return nil, err
	}
	return []any{kind, hostcall.Latin1(version), int(status), trim(reason), fields}, nil
}

// explain tells a bad status or version from what is not HTTP at all, which net/http words alike.
func (r *recorder) explain(failure error) error {
	r.mu.Lock()
	isHTTP := bytes.HasPrefix(r.seen, []byte("HTTP/"))
	r.mu.Unlock()
	if isHTTP && strings.Contains(failure.Error(), "malformed HTTP") {
		if _, err := r.next("response"); err != nil {
			return err
		}
	}
	return failure
}

func (r *recorder) fields() ([]any, error) {
	fields := []any{}
	var hasLength, hasEncoding bool
	for line, endsInCR := r.line(); len(line) > 0; line, endsInCR = r.line() {
		name, value, _ := bytes.Cut(line, []byte(":"))
		isLength := bytes.EqualFold(name, []byte("Content-Length"))
		isEncoding := bytes.EqualFold(name, []byte("Transfer-Encoding"))
		switch {
		case line[0] == ' ' || line[0] == '\t':
			return nil, unparsable("INVALID_HEADER_TOKEN", "Unexpected whitespace after header value")
		case !httpguts.ValidHeaderFieldName(string(name)):
			return nil, unparsable("INVALID_HEADER_TOKEN", "Invalid header token")
		case isLength && hasLength:
			return nil, unparsable("UNEXPECTED_CONTENT_LENGTH", "Duplicate Content-Length")
		case isLength && hasEncoding:
			return nil, unparsable("INVALID_CONTENT_LENGTH", "Content-Length can't be present with Transfer-Encoding")
		case isEncoding && hasLength:
			return nil, unparsable("INVALID_TRANSFER_ENCODING", "Transfer-Encoding can't be present with Content-Length")
		case !endsInCR:
			return nil, unparsable("CR_EXPECTED", "Missing expected CR after header value")
		}
		hasLength, hasEncoding = hasLength || isLength, hasEncoding || isEncoding
		fields = append(fields, hostcall.Latin1(name), trim(value))
	}
	return fields, nil
}

func (r *recorder) line() (line []byte, endsInCR bool) {
	line, r.seen, _ = bytes.Cut(r.seen, []byte("\n"))
	return bytes.CutSuffix(line, []byte("\r"))
}

func trim(text []byte) hostcall.Latin1 {
	return bytes.Trim(text, " \t")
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
