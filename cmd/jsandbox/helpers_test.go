package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// scratch holds the built program, and the cache that its runs share.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "jsandbox-test-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var install = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("go", "install", "-buildvcs=false", ".")
	cmd.Env = append(os.Environ(), "GOBIN="+scratch)
	return cmd.CombinedOutput()
})

// program returns the installed program as a desktop client would start it: away from its
// source, with no Node, no Docker and next to no environment.
func program(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	if output, err := install(); err != nil {
		t.Fatalf("go install: %v\n%s", err, output)
	}
	name := filepath.Join(scratch, "jsandbox")
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	cmd := exec.Command(name, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{
		"PATH=", "HOME=" + cmd.Dir, "USERPROFILE=" + cmd.Dir, "SANDBOX_CACHE_DIR=" + filepath.Join(scratch, "cache"),
		"DOCKER_HOST=unix://" + filepath.Join(scratch, "no-docker.sock"),
	}
	return cmd
}

// withDocker gives cmd the engine and the image that the tests have.
func withDocker(cmd *exec.Cmd) *exec.Cmd {
	for _, name := range []string{"HOME", "DOCKER_HOST", "SANDBOX_IMAGE"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	return cmd
}

type ending struct {
	stdout, stderr string
	status         int
}

func finish(t testing.TB, cmd *exec.Cmd) ending {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return ending{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// succeed returns what cmd printed.
func succeed(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	got := finish(t, cmd)
	if got.status != 0 {
		t.Fatalf("%v: exit status %d\n%s%s", cmd.Args, got.status, got.stdout, got.stderr)
	}
	return got.stdout
}

func wantAll(t testing.TB, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("want %q in:\n%.3000s", fragment, text)
		}
	}
}

func save(t testing.TB, dir, name, content string) string {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return name
}

// launch starts cmd, and kills it when the test ends.
func launch(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
}

// launchServer starts `serve` on a free port of loopback, and returns the URL that it logs.
func launchServer(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Args = append(cmd.Args, "serve", "--listen", "127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	launch(t, cmd)
	log := bufio.NewReader(stderr)
	line, _ := log.ReadBytes('\n')
	var listening struct{ URL string }
	if err := json.Unmarshal(line, &listening); err != nil || listening.URL == "" {
		t.Fatalf("the server said %q", line)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return listening.URL
}

func connect(t testing.TB, transport mcp.Transport) *mcp.ClientSession {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(context.Background(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// bearer adds a token to each request.
type bearer struct {
	token string
	base  http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+b.token)
	return b.base.RoundTrip(request)
}

func overHTTP(url, token string, base http.RoundTripper) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer{token, base}}}
}

type object = map[string]any

// callTool returns the result as JSON, and the text of its first block.
func callTool(t testing.TB, session *mcp.ClientSession, name string, args object) (whole, first string) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	encoded, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded), result.Content[0].(*mcp.TextContent).Text
}

func runScript(t testing.TB, session *mcp.ClientSession, code string) string {
	t.Helper()
	whole, _ := callTool(t, session, "run_js_ephemeral", object{"code": code})
	return whole
}

const initializeLine = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18",` +
	`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` + "\n"

func runLine(code string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"run_js_ephemeral",`+
		`"arguments":{"code":%q}}}`+"\n", code)
}

// post sends one message as a client of protocol 2025-03-26 would.
func post(ctx context.Context, client *http.Client, url, message string, header http.Header) (string, http.Header,
	error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(message))
	if err != nil {
		return "", nil, err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := client.Do(request)
	if err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d: %s", response.StatusCode, body)
	}
	return string(body), response.Header, err
}
