package mcpserver

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var update = flag.Bool("update", false, "rewrite the server's side of the transcripts")

// TestTranscripts plays the conversations in testdata over stdio. Each "client" section is sent as
// it stands, and each "server" section is the one line that must come back.
func TestTranscripts(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	server := newTestServer(t, Options{Limits: Limits{Request: 1000}})
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			wire := dialStdio(t, server)
			for i, section := range archive.Files {
				if section.Name == "client" {
					wire.send(strings.ReplaceAll(string(section.Data), "<1000 bytes>", strings.Repeat("x", 1000)))
					continue
				}
				got := maskVarying(wire.receive())
				if *update {
					archive.Files[i].Data = []byte(got)
				} else if got != string(section.Data) {
					t.Errorf("after %sgot  %swant %s", archive.Files[i-1].Data, got, section.Data)
				}
			}
			if *update {
				if err := os.WriteFile(name, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func maskVarying(line string) string {
	return regexp.MustCompile(`("jsandbox/fuel":|runTimeMs\\": )\d+`).ReplaceAllString(line, "${1}0")
}

// stdioWire is a client that knows only lines.
type stdioWire struct {
	t      testing.TB
	in     io.WriteCloser
	out    *bufio.Reader
	stop   context.CancelFunc
	served chan error
}

func dialStdio(t testing.TB, server *Server) *stdioWire {
	t.Helper()
	serverIn, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	out, serverOut, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	wire := &stdioWire{t: t, in: in, out: bufio.NewReader(out), stop: stop, served: make(chan error, 1)}
	go func() {
		wire.served <- server.ServeStdio(ctx, serverIn, serverOut)
		_, _ = serverIn.Close(), serverOut.Close()
	}()
	t.Cleanup(func() { _, _ = in.Close(), out.Close() })
	return wire
}

func (w *stdioWire) send(text string) {
	w.t.Helper()
	if _, err := io.WriteString(w.in, text); err != nil {
		w.t.Fatal(err)
	}
}

func (w *stdioWire) receive() string {
	w.t.Helper()
	line, err := w.out.ReadString('\n')
	if err != nil {
		w.t.Fatal(err)
	}
	return line
}

func (w *stdioWire) expect(fragment string) {
	w.t.Helper()
	if line := w.receive(); !strings.Contains(line, fragment) {
		w.t.Fatalf("want %s in %.500s", fragment, line)
	}
}

const initializeLine = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18",` +
	`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` + "\n"

func (w *stdioWire) initialize() *stdioWire {
	w.send(initializeLine)
	w.expect(`"serverInfo"`)
	return w
}

func runLine(id int, code string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"run_js_ephemeral",`+
		`"arguments":{"code":%q}}}`+"\n", id, code)
}

func cancelLine(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id)
}
