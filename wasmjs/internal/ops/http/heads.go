package http

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// recorder keeps the heads of responses as they were sent. Scripts see the order and spelling of
// headers, and those about framing, all of which net/http discards.
type recorder struct {
	limit int

	mu   sync.Mutex
	seen []byte
	// partial is the start of a line. inHead is set from a status line to the end of its head, and interim
	// if that head is not the last.
	partial         []byte
	inHead, interim bool
	stopped         bool
}

// filter records what was read, and returns what net/http is to see of it. Once the heads are over it
// reports a body, which passes as it is.
func (r *recorder) filter(data []byte, ended bool) (filtered []byte, isBody bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return nil, true
	}
	data = append(r.partial, data...)
	for !r.stopped {
		size := bytes.IndexByte(data, '\n') + 1
		if size == 0 {
			break
		}
		filtered, data = append(filtered, r.filterLine(data[:size])...), data[size:]
	}
	// Past the limit, net/http is about to refuse the response.
	if r.stopped = r.stopped || ended || len(r.seen)+len(data) > r.limit; r.stopped {
		filtered, data = append(filtered, data...), nil
	}
	r.partial = data
	return filtered, false
}

// filterLine passes over blank lines before a head, as Node does. It also hides transfer codings from
// net/http, which knows only "chunked". Node undoes that one if it is the last, and leaves the others.
func (r *recorder) filterLine(line []byte) []byte {
	text := bytes.ToLower(bytes.TrimRight(line, " \t\r\n"))
	isBlank := string(line) == "\r\n" || string(line) == "\n"
	if isBlank && !r.inHead {
		return nil
	}
	r.seen = append(r.seen, line...)
	codings, hasCodings := bytes.CutPrefix(text, []byte("transfer-encoding:"))
	switch {
	case !r.inHead:
		_, status, _ := bytes.Cut(text, []byte(" "))
		r.inHead, r.interim = true, bytes.HasPrefix(status, []byte("1")) && !bytes.HasPrefix(status, []byte("101"))
	case isBlank:
		r.inHead, r.stopped = false, !r.interim
	case hasCodings && string(bytes.TrimSpace(codings[bytes.LastIndexByte(codings, ',')+1:])) == "chunked":
		return []byte("Transfer-Encoding: chunked\r\n")
	case hasCodings:
		return nil
	}
	return line
}

// reset is for a request that net/http sends again, on another connection.
func (r *recorder) reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen, r.partial, r.inHead, r.stopped = nil, nil, false, false
}

// next removes the first head, and returns it as [version, status, reason, [name, value...]].
// It refuses what net/http tolerates and Node does not.
func (r *recorder) next() ([]any, error) {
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
	return []any{hostcall.Latin1(version), int(status), trim(reason), fields}, nil
}

// explain tells a bad status or version from what is not HTTP at all, which net/http reports alike.
func (r *recorder) explain(failure error) error {
	r.mu.Lock()
	isHTTP := bytes.HasPrefix(r.seen, []byte("HTTP/"))
	r.mu.Unlock()
	if isHTTP && strings.Contains(failure.Error(), "malformed HTTP") {
		if _, err := r.next(); err != nil {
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
			const reason = "Transfer-Encoding can't be present with Content-Length"
			return nil, unparsable("INVALID_TRANSFER_ENCODING", reason)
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
