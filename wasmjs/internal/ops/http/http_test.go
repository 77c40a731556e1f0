package http

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// FuzzPlan checks that whatever the guest asks for, a proxy reads exactly one request from it.
func FuzzPlan(f *testing.F) {
	const body = "GET http://second.test/ HTTP/1.1\r\n\r\n"
	f.Add("POST", "/a?b", "X-Name", "value", false)
	f.Add("POST", "/", "content-length", "0", false)
	f.Add("GET", "/", "transfer-Encoding", "identity", true)
	f.Add("POST", "/?a HTTP/1.1", "A", "b", false)
	f.Add("POST", "/\u010d\u010a", "A", "b\u010d\u010a\u010d\u010a", false)
	f.Add("POST", "//a|b", "hOST", "second.test", true)
	f.Add("CONNECT", "second.test:22", "Connection", "close", false)
	f.Fuzz(func(t *testing.T, method, target, name, value string, chunked bool) {
		p := plan{Host: "first.test", Port: 80, Method: method, Target: target, Headers: [][2]string{{name, value}},
			Length: int64(len(body))}
		if chunked {
			p.Length = -1
		}
		request, err := p.request()
		if err != nil {
			return
		}
		request.Body = io.NopCloser(strings.NewReader(body))
		var wire bytes.Buffer
		if request.WriteProxy(&wire) != nil {
			return
		}
		head, rest, _ := strings.Cut(wire.String(), "\r\n\r\n")
		reader := bufio.NewReader(strings.NewReader(orderOf(p.Headers).apply(head) + "\r\n\r\n" + rest))
		received, err := http.ReadRequest(reader)
		if err != nil {
			return
		}
		got, _ := io.ReadAll(received.Body)
		if rest, _ := io.ReadAll(reader); string(got) != body || len(rest) > 0 {
			t.Errorf("the body was read as %q, followed by %q", got, rest)
		}
		// The Network tunnels the others, so the proxy never sees them.
		if forwarded := request.Host == "" && request.URL.Opaque == ""; forwarded && received.Host != p.Host {
			t.Errorf("the request went to %q", received.Host)
		}
	})
}

// FuzzRecorder checks that a head is read as net/http reads it.
func FuzzRecorder(f *testing.F) {
	f.Add("HTTP/1.1 200 OK\r\nX-A: 1\r\nx-a:2 \r\n\r\nbody")
	f.Add("HTTP/1.0  404\nX-A: folded\n\t line\n\n")
	f.Add("HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nX-A: 1\r\n\r\n")
	f.Add("HTTP/1.1 200 OK\r\nX-A :1\r\nx-a:2 \r\n\r\nbody")
	f.Add("\r\n :")
	f.Fuzz(func(t *testing.T, text string) {
		heads := &recorder{limit: len(text)}
		filtered, _ := heads.filter([]byte(text), true)
		head, refusal := heads.next()
		want, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(filtered)), nil)
		if err != nil {
			return
		}
		_ = want.Body.Close()
		if refusal != nil {
			return
		}
		got := http.Header{}
		for fields := head[3].([]any); len(fields) > 0; fields = fields[2:] {
			got.Add(string(fields[0].(hostcall.Latin1)), string(fields[1].(hostcall.Latin1)))
		}
		if head[1] != want.StatusCode || !slices.Equal(got.Values("X-A"), want.Header.Values("X-A")) {
			t.Errorf("got %v %v, want %d %v", head[1], got, want.StatusCode, want.Header)
		}
	})
}
