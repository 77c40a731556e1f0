package framing

import (
	"bytes"
	"errors"
	"strconv"

	"golang.org/x/net/http/httpguts"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// maxLength is the largest length that a script can count.
const maxLength = 1<<53 - 1

var errIncomplete = errors.New("more bytes are needed")

// scanner reads the lines at the start of some bytes.
type scanner struct {
	data  []byte
	at    int
	limit int
	// isCut reports that data had more than limit bytes. lenient is Node's insecureHTTPParser.
	isCut, lenient bool
}

type field struct{ name, value []byte }

// fail makes the error of Node's parser.
func (s *scanner) fail(code, reason string) error {
	return &hostcall.Error{Code: "HPE_" + code, Message: "Parse Error: " + reason,
		Props: map[string]any{"reason": reason, "bytesParsed": s.at}}
}

// line returns the next line without its end, and whether that end may be accepted.
func (s *scanner) line() (line []byte, endsWell bool, err error) {
	size := bytes.IndexByte(s.data[s.at:], '\n')
	if size < 0 {
		return nil, false, errIncomplete
	}
	line, endsInCR := bytes.CutSuffix(s.data[s.at:s.at+size], []byte("\r"))
	s.at += size + 1
	return line, endsInCR || s.lenient, nil
}

func isToken(text []byte) bool {
	for _, b := range text {
		if !httpguts.IsTokenRune(rune(b)) {
			return false
		}
	}
	return len(text) > 0
}

func hasControls(text []byte) bool {
	for _, b := range text {
		if b < ' ' && b != '\t' || b == 0x7f {
			return true
		}
	}
	return false
}

func trim(text []byte) []byte { return bytes.Trim(text, " \t") }

// fields reads headers or trailers up to the empty line. see, which may be nil, checks each as it comes.
func (s *scanner) fields(see func(field) error) (fields []field, _ error) {
	for {
		line, endsWell, err := s.line()
		if err != nil {
			return nil, err
		}
		name, value, hasColon := bytes.Cut(line, []byte(":"))
		isFolded := len(line) > 0 && (line[0] == ' ' || line[0] == '\t') && len(fields) > 0
		switch {
		case len(line) == 0 && endsWell:
			return fields, nil
		case isFolded && s.lenient:
			last := &fields[len(fields)-1]
			// The first append copies, so the guest's bytes stay as they are.
			last.value = append(last.value, line...)
			continue
		case isFolded:
			return nil, s.fail("INVALID_HEADER_TOKEN", "Unexpected whitespace after header value")
		case !hasColon || !isToken(name):
			return nil, s.fail("INVALID_HEADER_TOKEN", "Invalid header token")
		case hasControls(value) && !s.lenient:
			return nil, s.fail("INVALID_HEADER_TOKEN", "Invalid header value char")
		}
		value = trim(value)
		next := field{name, value[:len(value):len(value)]}
		if see != nil {
			if err := see(next); err != nil {
				return nil, err
			}
		}
		if !endsWell {
			return nil, s.fail("CR_EXPECTED", "Missing expected CR after header value")
		}
		fields = append(fields, next)
	}
}

// chunkStart reads the line that gives a chunk's size, after the line end that follows the chunk before.
func (s *scanner) chunkStart(afterData bool) (int64, error) {
	if afterData {
		if len(s.data) > 0 && s.data[0] != '\r' && s.data[0] != '\n' {
			return 0, s.fail("STRICT", "Expected LF after chunk data")
		}
		line, endsWell, err := s.line()
		if err != nil {
			return 0, err
		}
		if len(line) > 0 || !endsWell {
			return 0, s.fail("STRICT", "Expected LF after chunk data")
		}
	}
	const hex = "0123456789abcdefABCDEF"
	rest := s.data[s.at:]
	if after := bytes.TrimLeft(rest, hex); len(after) > 0 &&
		(len(after) == len(rest) || bytes.IndexByte([]byte(";\r\n \t"), after[0]) < 0) {
		return 0, s.fail("INVALID_CHUNK_SIZE", "Invalid character in chunk size")
	}
	line, endsWell, err := s.line()
	if err != nil {
		return 0, err
	}
	digits, extensions, hasExtensions := bytes.Cut(line, []byte(";"))
	if s.lenient {
		digits = trim(digits)
	}
	size, err := strconv.ParseUint(string(digits), 16, 64)
	switch {
	case errors.Is(err, strconv.ErrRange) || size > maxLength:
		return 0, s.fail("INVALID_CHUNK_SIZE", "Chunk size overflow")
	case err != nil:
		return 0, s.fail("INVALID_CHUNK_SIZE", "Invalid character in chunk size")
	case hasExtensions && !areExtensions(extensions):
		return 0, s.fail("STRICT", "Invalid character in chunk extensions")
	case !endsWell:
		return 0, s.fail("CR_EXPECTED", "Missing expected CR after chunk size")
	}
	return int64(size), nil
}

// areExtensions checks what follows the first semicolon of a chunk's start: tokens, and text in quotes.
func areExtensions(text []byte) bool {
	isQuoted := false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			isQuoted = !isQuoted
		case isQuoted && b == '\\':
			i++
		case !isQuoted && b != ';' && b != '=' && !httpguts.IsTokenRune(rune(b)):
			return false
		}
	}
	return !isQuoted && !hasControls(text) && len(text) > 0 && text[len(text)-1] != ';'
}
