package framing

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func scan(data []byte, lenient bool) *scanner {
	return &scanner{data: data, limit: len(data), lenient: lenient}
}

// readMessage reads a message as the guest's parser does, and returns its body and what follows it.
func readMessage(data []byte, isResponse bool) (h head, body, rest []byte, err error) {
	s := scan(data, false)
	if h, err = s.head(isResponse); err != nil {
		return h, nil, nil, err
	}
	rest = data[s.at:]
	take := func(size int64) bool {
		if size > int64(len(rest)) {
			return false
		}
		body, rest = append(body, rest[:size]...), rest[size:]
		return true
	}
	switch {
	case h.length == untilClosed:
		return h, rest, nil, nil
	case h.length != chunked && !take(h.length):
		return h, nil, nil, errIncomplete
	case h.length != chunked:
		return h, body, rest, nil
	}
	for afterData := false; ; afterData = true {
		s = scan(rest, false)
		size, err := s.chunkStart(afterData)
		if err == nil && size == 0 {
			_, err = s.fields(nil)
		}
		if rest = rest[s.at:]; err != nil || size == 0 {
			return h, body, rest, err
		}
		if !take(size) {
			return h, nil, nil, errIncomplete
		}
	}
}

// FuzzMessage checks that a message never ends elsewhere than for net/http, and that it is read the same
// however it is split.
func FuzzMessage(f *testing.F) {
	for _, seed := range []string{
		"GET /a?b HTTP/1.1\r\nHost: a\r\nX-A: 1\r\nx-a:2 \r\n\r\nGET",
		"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nabc",
		"PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\nab\r\n0\r\nSum: 1\r\n\r\nrest",
		"PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\nContent-Length: 3\r\n\r\n0\r\n\r\n",
		"CONNECT a:1 HTTP/1.0\r\n\r\n", "GET /\r\n\r\n", "GET / HTTP/1.1\nA: 1\n b\n\n", "\x16\x03\x01",
		"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nab", "HTTP/1.0 404\r\n\r\nbody", "HTTP/1.1 204 \r\n\r\nrest",
	} {
		f.Add([]byte(seed), uint(len(seed)/2))
	}
	f.Fuzz(func(t *testing.T, data []byte, cut uint) {
		isResponse, original := bytes.HasPrefix(data, []byte("HTTP")), slices.Clone(data)
		if _, _ = scan(data, true).head(isResponse); !bytes.Equal(data, original) {
			t.Fatal("the parser changed its input")
		}
		h, body, rest, err := readMessage(data, isResponse)
		if err != nil {
			return
		}
		start := data[:cut%uint(len(data)-len(rest))]
		if _, _, _, err := readMessage(start, isResponse); !errors.Is(err, errIncomplete) && h.length != untilClosed {
			t.Errorf("its start %q gave %v", start, err)
		}
		if h.major != 1 || h.minor != 1 {
			return // net/http ignores Transfer-Encoding before HTTP/1.1, and Node does not.
		}
		header, wantBody, wantRest, ok := readWithNetHTTP(data, isResponse)
		var values []string
		for _, each := range h.fields {
			if strings.EqualFold(string(each.name), "X-A") {
				values = append(values, string(each.value))
			}
		}
		isSame := bytes.Equal(body, wantBody) && bytes.Equal(rest, wantRest) && slices.Equal(values, header["X-A"])
		if ok && !isSame {
			t.Errorf("got %q, %q and %q, want %q, %q and %q", values, body, rest, header["X-A"], wantBody, wantRest)
		}
	})
}

func readWithNetHTTP(data []byte, isResponse bool) (header http.Header, body, rest []byte, ok bool) {
	reader := bufio.NewReader(bytes.NewReader(data))
	var source io.ReadCloser
	if isResponse {
		response, err := http.ReadResponse(reader, nil) //nolint:bodyclose // It is closed below.
		if err != nil {
			return nil, nil, nil, false
		}
		header, source = response.Header, response.Body
	} else {
		request, err := http.ReadRequest(reader)
		if err != nil {
			return nil, nil, nil, false
		}
		header, source = request.Header, request.Body
	}
	body, err := io.ReadAll(source)
	_ = source.Close()
	rest, _ = io.ReadAll(reader)
	return header, body, rest, err == nil
}

// FuzzFrame checks that a header lies within its bytes, and that a part of one is never taken for a whole.
func FuzzFrame(f *testing.F) {
	for _, seed := range []string{
		"\x81\x02hi", "\x82\x7e\x01\x00", "\x02\x7f\x00\x00\x00\x00\x00\x01\x00\x00", "\x89\x7e",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		header, err := readFrame(data)
		if err != nil {
			return
		}
		if header.size > len(data) || header.length < 0 || header.length >= 1<<31 {
			t.Fatalf("got %+v", header)
		}
		for size := range header.size {
			if _, err := readFrame(data[:size]); !errors.Is(err, errIncomplete) {
				t.Errorf("its first %d bytes gave %v", size, err)
			}
		}
	})
}
