package jsandbox_test

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// origin is the server that the tests of fetch and node:http talk to. It sends no dates.
func origin() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", echo)
	mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header()["Location"] = r.URL.Query()["to"]
		w.WriteHeader(number(r, "status"))
	})
	mux.HandleFunc("/bytes", func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(bytes.Repeat([]byte("x"), number(r, "count")))
	})
	mux.HandleFunc("/encoded", func(w http.ResponseWriter, r *http.Request) {
		body := []byte(strings.Repeat("text ", 30_000))
		for _, coding := range r.URL.Query()["as"] {
			body = compress(coding, body)
			w.Header().Add("Content-Encoding", strings.TrimPrefix(coding, "raw-"))
		}
		_, _ = w.Write(body[:len(body)-number(r, "cut")])
	})
	mux.HandleFunc("/raw", func(w http.ResponseWriter, r *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, r.URL.Query().Get("text"))
			_ = conn.Close()
		}
	})
	mux.HandleFunc("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/stalled", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "first")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	mux.HandleFunc("/endless", endless)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Date"] = nil
		mux.ServeHTTP(w, r)
	})
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return n
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	headers := map[string]string{}
	for name, values := range r.Header {
		headers[strings.ToLower(name)] = strings.Join(values, " | ")
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"method": r.Method, "target": r.RequestURI, "host": strings.Split(r.Host, ":")[0], "headers": headers,
		"chunked": len(r.TransferEncoding) > 0, "size": len(body), "body": string(body[:min(len(body), 200)]),
	})
}

type flushingWriter interface {
	io.WriteCloser
	Flush() error
}

// compressor returns nil for a coding that it does not know.
func compressor(coding string, w io.Writer) (writer flushingWriter) {
	switch coding {
	case "gzip":
		writer = gzip.NewWriter(w)
	case "deflate":
		writer = zlib.NewWriter(w)
	case "raw-deflate":
		writer, _ = flate.NewWriter(w, flate.DefaultCompression)
	case "br":
		writer = brotli.NewWriterLevel(w, 2)
	case "zstd":
		writer, _ = zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	}
	return writer
}

func compress(coding string, plain []byte) []byte {
	var packed bytes.Buffer
	writer := compressor(coding, &packed)
	if writer == nil {
		return plain
	}
	_, _ = writer.Write(plain)
	_ = writer.Close()
	return packed.Bytes()
}

// endless sends zeros, compressed if asked, until the client leaves.
func endless(w http.ResponseWriter, r *http.Request) {
	piece, coding := make([]byte, 1<<20), r.URL.Query().Get("as")
	w.Header()["Content-Encoding"], w.Header()["Content-Length"] = r.URL.Query()["as"], r.URL.Query()["length"]
	packer := compressor(coding, w)
	for err := error(nil); err == nil; {
		if packer == nil {
			_, err = w.Write(piece)
			continue
		}
		_, _ = packer.Write(piece)
		err = errors.Join(packer.Flush(), http.NewResponseController(w).Flush())
	}
}

func startOrigin(t *testing.T, start func(*httptest.Server)) *httptest.Server {
	server := httptest.NewUnstartedServer(origin())
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // refused handshakes are expected
	start(server)
	t.Cleanup(server.Close)
	return server
}

// startMirror answers each request with its own head, exactly as it was sent.
func startMirror(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			var sent bytes.Buffer
			if request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(conn, &sent))); err == nil {
				_, _ = io.Copy(io.Discard, request.Body)
			}
			head, _, _ := strings.Cut(sent.String(), "\r\n\r\n")
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"+head)
			_ = conn.Close()
		}
	}()
	return "http://" + listener.Addr().String()
}
