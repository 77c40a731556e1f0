package framing

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// The lengths of a body that are not known in advance.
const (
	chunked     = -1
	untilClosed = -2
)

var methods = strings.Fields(`ACL BIND CHECKOUT CONNECT COPY DELETE GET HEAD LINK LOCK M-SEARCH MERGE MKACTIVITY
	MKCALENDAR MKCOL MOVE NOTIFY OPTIONS PATCH POST PROPFIND PROPPATCH PURGE PUT QUERY REBIND REPORT SEARCH SOURCE
	SUBSCRIBE TRACE UNBIND UNLINK UNLOCK UNSUBSCRIBE`)

// head is the start of a request or a response.
type head struct {
	method string
	status int
	// text is a request's target, or a response's reason.
	text         []byte
	major, minor int
	fields       []field
	// length is that of the body, chunked or untilClosed.
	length             int64
	keepAlive, upgrade bool
}

// declared is what the headers say about the body and the connection.
type declared struct {
	length                           int64
	hasLength, hasCodings, isChunked bool
	hasUpgrade                       bool
	closes, keepsAlive, upgrades     bool
}

func (s *scanner) head(isResponse bool) (h head, err error) {
	s.at = len(s.data) - len(bytes.TrimLeft(s.data, "\r\n"))
	if isResponse {
		err = s.statusLine(&h)
	} else {
		err = s.requestLine(&h)
	}
	if err != nil {
		return h, err
	}
	var d declared
	if h.fields, err = s.fields(func(f field) error { return s.declare(&d, f) }); err != nil {
		return h, err
	}
	h.upgrade = h.method == http.MethodConnect ||
		d.hasUpgrade && d.upgrades && (!isResponse || h.status == http.StatusSwitchingProtocols)
	switch {
	case isResponse && (h.status/100 == 1 || h.status == http.StatusNoContent || h.status == http.StatusNotModified):
	case d.isChunked:
		h.length = chunked
	case d.hasCodings && !isResponse:
		return h, s.fail("INVALID_TRANSFER_ENCODING", "Request has invalid `Transfer-Encoding`")
	case d.hasLength && !d.hasCodings:
		h.length = d.length
	case isResponse:
		h.length = untilClosed
	}
	h.keepAlive = d.keepsAlive
	if h.major > 0 && h.minor > 0 {
		h.keepAlive = !d.closes
	}
	return h, nil
}

func (s *scanner) requestLine(h *head) error {
	// What is not HTTP at all, such as a TLS handshake, may never send the end of a line.
	word, _, isWhole := bytes.Cut(s.data[s.at:], []byte(" "))
	i, isKnown := slices.BinarySearch(methods, string(word[:min(len(word), 16)]))
	if !isKnown && (isWhole || i == len(methods) || !strings.HasPrefix(methods[i], string(word))) {
		return s.fail("INVALID_METHOD", "Invalid method encountered")
	}
	line, endsWell, err := s.line()
	if err != nil {
		return err
	}
	h.method = methods[i]
	target, version, hasVersion := bytes.Cut(bytes.TrimLeft(line[len(h.method):], " "), []byte(" "))
	if h.text = target; !isTarget(target, h.method) {
		return s.fail("INVALID_URL", "Invalid characters in url")
	}
	if !hasVersion {
		h.minor = 9
		return nil
	}
	number, isHTTP := bytes.CutPrefix(bytes.TrimLeft(version, " "), []byte("HTTP/"))
	switch reason := h.readVersion(number); {
	case !isHTTP:
		return s.fail("INVALID_CONSTANT", "Expected HTTP/, RTSP/ or ICE/")
	case reason != "":
		return s.fail("INVALID_VERSION", reason)
	case !endsWell:
		return s.fail("INVALID_VERSION", "Expected CRLF after version")
	}
	return nil
}

func isTarget(target []byte, method string) bool {
	if len(target) == 0 || hasControls(target) || bytes.IndexByte(target, '\t') >= 0 {
		return false
	}
	if target[0] == '/' || target[0] == '*' || method == http.MethodConnect {
		return true
	}
	afterScheme := bytes.TrimLeftFunc(target, func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' })
	return len(afterScheme) < len(target) && bytes.HasPrefix(afterScheme, []byte("://"))
}

// readVersion returns what is wrong with a version, if anything.
func (h *head) readVersion(number []byte) (reason string) {
	isDigit := func(i int) bool { return i < len(number) && number[i] >= '0' && number[i] <= '9' }
	switch text := string(number); {
	case text == "1.1", text == "1.0", text == "0.9", text == "2.0":
		h.major, h.minor = int(number[0]-'0'), int(number[2]-'0')
		return ""
	case !isDigit(0):
		return "Invalid major version"
	case len(number) < 2 || number[1] != '.':
		return "Expected dot"
	case !isDigit(2):
		return "Invalid minor version"
	}
	return "Invalid HTTP version"
}

func (s *scanner) statusLine(h *head) error {
	const protocol = "HTTP/"
	if start := s.data[s.at:]; !strings.HasPrefix(protocol, string(start[:min(len(start), len(protocol))])) {
		return s.fail("INVALID_CONSTANT", "Expected HTTP/, RTSP/ or ICE/")
	}
	line, endsWell, err := s.line()
	if err != nil {
		return err
	}
	version, rest, _ := bytes.Cut(line[len(protocol):], []byte(" "))
	code, reason, _ := bytes.Cut(rest, []byte(" "))
	status, err := strconv.ParseUint(string(code), 10, 16)
	switch reason := h.readVersion(version); {
	case reason != "":
		return s.fail("INVALID_VERSION", reason)
	case err != nil || len(code) != 3:
		return s.fail("INVALID_STATUS", "Invalid status code")
	case !endsWell:
		return s.fail("CR_EXPECTED", "Missing expected CR after response line")
	}
	h.status, h.text = int(status), reason
	return nil
}

// declare refuses headers by which two readers could disagree on where the message ends.
func (s *scanner) declare(d *declared, f field) error {
	is := func(text []byte, word string) bool {
		return len(text) == len(word) && bytes.EqualFold(text, []byte(word))
	}
	switch {
	case is(f.name, "content-length"):
		length, err := strconv.ParseUint(string(f.value), 10, 64)
		switch {
		case d.hasCodings && !s.lenient:
			return s.fail("INVALID_CONTENT_LENGTH", "Content-Length can't be present with Transfer-Encoding")
		case d.hasLength:
			return s.fail("UNEXPECTED_CONTENT_LENGTH", "Duplicate Content-Length")
		case len(f.value) == 0:
			return s.fail("INVALID_CONTENT_LENGTH", "Empty Content-Length")
		case errors.Is(err, strconv.ErrRange) || length > maxLength:
			return s.fail("INVALID_CONTENT_LENGTH", "Content-Length overflow")
		case err != nil:
			return s.fail("INVALID_CONTENT_LENGTH", "Invalid character in Content-Length")
		}
		d.hasLength, d.length = true, int64(length)
	case is(f.name, "transfer-encoding"):
		if d.hasLength && !s.lenient {
			return s.fail("INVALID_TRANSFER_ENCODING", "Transfer-Encoding can't be present with Content-Length")
		}
		d.hasCodings, d.isChunked = true, is(trim(f.value[bytes.LastIndexByte(f.value, ',')+1:]), "chunked")
	case is(f.name, "upgrade"):
		d.hasUpgrade = len(f.value) > 0
	case is(f.name, "connection"), is(f.name, "proxy-connection"):
		for option := range bytes.SplitSeq(f.value, []byte(",")) {
			option = trim(option)
			d.closes = d.closes || is(option, "close")
			d.keepsAlive = d.keepsAlive || is(option, "keep-alive")
			d.upgrades = d.upgrades || is(option, "upgrade")
		}
	}
	return nil
}
