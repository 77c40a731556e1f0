package main

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/dockertest"
)

func TestStdioWithTheSDKClient(t *testing.T) {
	cmd := program(t)
	dir := filepath.Join(cmd.Dir, "my files")
	cmd.Env = append(cmd.Env, "FILES_DIR=~/my files")
	session := connect(t, &mcp.CommandTransport{Command: cmd})

	list, err := session.ListTools(t.Context(), nil)
	if err != nil || len(list.Tools) != 7 {
		t.Fatalf("got %+v, %v", list, err)
	}
	wantAll(t, list.Tools[4].Description, "no Docker", "the public internet", "30s, 512 MiB")
	wantAll(t, runScript(t, session,
		`import fs from 'node:fs/promises'; await fs.writeFile('report.json', '[1]'); console.log('done')`),
		`Node.js process output:\ndone\n`, "- report.json was created",
		`my%20files/report.json","mimeType":"application/json","text":"[1]"`)
	if content, err := os.ReadFile(filepath.Join(dir, "report.json")); string(content) != "[1]" {
		t.Errorf("the saved file: %q, %v", content, err)
	}
	if err := session.Close(); err != nil {
		t.Errorf("at the end of input: %v", err)
	}
}

// pipes starts a server on stdio, and initializes it.
func pipes(t testing.TB, cmd *exec.Cmd) (io.WriteCloser, *bufio.Reader, io.Closer) {
	t.Helper()
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	launch(t, cmd)
	lines := bufio.NewReader(out)
	_, _ = io.WriteString(in, initializeLine)
	if line, err := lines.ReadString('\n'); err != nil || !strings.Contains(line, "serverInfo") {
		t.Fatalf("got %q, %v", line, err)
	}
	return in, lines, out
}

func TestStdioEndsCleanly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no signals to send")
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		cmd := program(t, "stdio", "--timeout", "1h")
		in, _, _ := pipes(t, cmd)
		_, _ = io.WriteString(in, runLine("for (;;);"))
		_ = cmd.Process.Signal(signal)
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %v", signal, err)
		}
	}

	cmd := program(t)
	in, _, out := pipes(t, cmd)
	_ = out.Close()
	_, _ = io.WriteString(in, runLine("1"))
	if _ = cmd.Wait(); !cmd.ProcessState.Exited() {
		t.Errorf("a client that stopped reading: %v", cmd.ProcessState)
	}
}

// issueCertificate writes a new certificate for loopback, and returns a transport that trusts only it.
func issueCertificate(t *testing.T, dir string) http.RoundTripper {
	t.Helper()
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	chain := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	save(t, dir, "tls.crt", string(chain))
	save(t, dir, "tls.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(chain)
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
}

func TestServeOverTLSAndRenewItsCertificate(t *testing.T) {
	cmd := program(t, "--tls-cert", "tls.crt", "--tls-key", "tls.key", "--token", "secret")
	first := issueCertificate(t, cmd.Dir)
	url := launchServer(t, cmd)
	wantAll(t, runScript(t, connect(t, overHTTP(url, "secret", first)), "console.log('first')"), `first\n`)
	renewed := issueCertificate(t, cmd.Dir)
	wantAll(t, runScript(t, connect(t, overHTTP(url, "secret", renewed)), "console.log('renewed')"), `renewed\n`)
	if cmd.Process.Signal(syscall.SIGTERM) == nil {
		if err := cmd.Wait(); err != nil {
			t.Errorf("after SIGTERM: %v", err)
		}
	}
}

func TestAnotherReplicasSessionIsNamed(t *testing.T) {
	one := connect(t,
		overHTTP(launchServer(t, program(t, "--replica", "one", "--no-token")), "", http.DefaultTransport))
	two := connect(t,
		overHTTP(launchServer(t, program(t, "--replica", "two", "--no-token")), "", http.DefaultTransport))
	_, id := callTool(t, one, "sandbox_initialize", nil)
	got, _ := callTool(t, two, "run_js", object{"container_id": id, "code": "1"})
	wantAll(t, got, `"not_found"`, "replica")
}

// TestConformance runs the protocol's own suite: those scenarios that need no fixture tools.
func TestConformance(t *testing.T) {
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("skipped: it needs Node 22 and the npm registry; set JSANDBOX_TEST_ALL=1")
	}
	dir := t.TempDir()
	succeed(t,
		exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts", "@modelcontextprotocol/conformance@0.1.16"))
	url := launchServer(t, program(t, "--no-token"))
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "resources-list", "prompts-list",
		"dns-rebinding-protection"} {
		cmd := exec.Command(filepath.Join(dir, "node_modules", ".bin", "conformance"), "server", "--url", url,
			"--scenario", scenario)
		cmd.Dir = dir
		wantAll(t, succeed(t, cmd), " 0 failed")
	}
}

func engineSocket() string {
	if socket, ok := strings.CutPrefix(os.Getenv("DOCKER_HOST"), "unix://"); ok {
		return socket
	}
	return "/var/run/docker.sock"
}

// engineOverTCP relays a port of loopback to the engine's socket until the test ends.
func engineOverTCP(t *testing.T) string {
	t.Helper()
	dockertest.Require(t)
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("skipped: it opens the Docker engine to this machine's other users; set JSANDBOX_TEST_ALL=1")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client *net.TCPConn) {
		defer client.Close()
		engine, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: engineSocket()})
		if err != nil {
			return
		}
		defer engine.Close()
		go func() {
			_, _ = io.Copy(engine, client)
			_ = engine.CloseWrite()
		}()
		_, _ = io.Copy(client, engine)
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client.(*net.TCPConn))
		}
	}()
	return "tcp://" + listener.Addr().String()
}

func TestDockerBackendOverTCP(t *testing.T) {
	host := engineOverTCP(t)
	cmd := withDocker(program(t, "--backend", "docker", "--files-dir", "."))
	cmd.Env = append(cmd.Env, "DOCKER_HOST="+host)
	save(t, cmd.Dir, "in.txt", "copied")
	session := connect(t, &mcp.CommandTransport{Command: cmd})
	wantAll(t, runScript(t, session, `require('child_process').execSync('tr a-z A-Z <files/in.txt >files/out.txt')`),
		`"jsandbox/backend":"docker"`, "- out.txt was created", `"text":"COPIED"`)
}
