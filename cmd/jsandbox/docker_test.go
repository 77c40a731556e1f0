package main

import (
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/nodepeer"
)

// dockerProgram is the program with Docker, and with a store volume that tells its containers apart.
func dockerProgram(t testing.TB) (cmd *exec.Cmd, volume string) {
	t.Helper()
	dockertest.Require(t)
	cmd, volume = withDocker(program(t)), dockertest.Volume(t)
	cmd.Env = append(cmd.Env, "SANDBOX_STORE_VOLUME="+volume)
	return cmd, volume
}

func TestExpressSessionWithTheTypeScriptClient(t *testing.T) {
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("needs Node and the real npm registry: set JSANDBOX_TEST_ALL=1")
	}
	server, _ := dockerProgram(t)
	script, err := os.ReadFile("testdata/express_session.mjs")
	if err != nil {
		t.Fatal(err)
	}
	save(t, server.Dir, "package.json", "{}")
	install := exec.Command("npm", "install", "--no-audit", "--no-fund", "--ignore-scripts",
		"@modelcontextprotocol/sdk@1")
	install.Dir = server.Dir
	succeed(t, install)

	address := "127.0.0.1:3000"
	if listener, err := net.Listen("tcp", address); err == nil {
		_ = listener.Close()
	} else {
		address = dockertest.FreeAddress(t)
	}
	_, port, _ := net.SplitHostPort(address)
	client := exec.Command("node", save(t, server.Dir, "session.mjs", string(script)), server.Path, port)
	client.Env = append(append(os.Environ(), server.Env...), "PATH="+os.Getenv("PATH"))
	wantAll(t, succeed(t, client), "ok")
}

func TestNothingOutlivesTheServer(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such signals")
	}
	for name, signal := range map[string]os.Signal{"end of input": nil, "SIGTERM": syscall.SIGTERM,
		"SIGKILL": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			cmd, volume := dockerProgram(t)
			temporary := t.TempDir()
			cmd.Env = append(cmd.Env, "TMPDIR="+temporary, "SANDBOX_WARM_FOR=never", "SANDBOX_BACKEND=docker")
			client := connect(t, &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Minute})
			_, id := callTool(t, client, "sandbox_initialize", object{})
			whole, _ := callTool(t, client, "sandbox_exec", object{"container_id": id, "commands": []string{
				`head -c 50000000 /dev/zero > large; (trap '' TERM HUP; sleep 600) & echo running`,
			}})
			wantAll(t, whole, `running\n`)
			if signal != nil {
				_ = cmd.Process.Signal(signal)
				_ = client.Wait()
			}
			_ = client.Close()
			dockertest.AwaitNoContainers(t, volume)
			if left, _ := os.ReadDir(temporary); len(left) > 0 {
				t.Errorf("left in the temporary folder: %v", left)
			}
		})
	}
}

// BenchmarkDocker times whole calls to the built program, beside the Node on PATH. That should be
// the image's own. A call that needs a warm container is preceded by a pause, in which one is made.
func BenchmarkDocker(b *testing.B) {
	cmd, _ := dockerProgram(b)
	client := connect(b, &mcp.CommandTransport{Command: cmd})
	measure := func(b *testing.B, pause time.Duration, tool string, args object) float64 {
		var times []time.Duration
		callTool(b, client, tool, args)
		for b.Loop() {
			time.Sleep(pause)
			start := time.Now()
			if whole, _ := callTool(b, client, tool, args); !strings.Contains(whole, `"jsandbox/backend":"docker"`) ||
				strings.Contains(whole, "isError") {
				b.Fatal(whole)
			}
			times = append(times, time.Since(start))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(percentile(times, 0.5), "p50-ms")
		return percentile(times, 0.5)
	}
	const warming = 1500 * time.Millisecond
	b.Run("warm container", func(b *testing.B) {
		node := nodepeer.StartMs(b)
		b.ReportMetric(measure(b, warming, "run_js_ephemeral", object{"code": hello, "backend": "docker"})/node,
			"node-starts")
	})
	b.Run("docker run", func(b *testing.B) {
		var times []time.Duration
		for b.Loop() {
			start := time.Now()
			succeed(b, exec.Command("docker", "run", "--rm", "--network=none", dockertest.Image(), "node", "-e", hello))
			times = append(times, time.Since(start))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(percentile(times, 0.5), "p50-ms")
		b.ReportMetric(percentile(times, 0.5)/nodepeer.StartMs(b), "node-starts")
	})
	b.Run("no pause between jobs", func(b *testing.B) {
		node := nodepeer.StartMs(b)
		b.ReportMetric(measure(b, 0, "run_js_ephemeral", object{"code": hello, "backend": "docker"})/node,
			"node-starts")
	})
	for name, pause := range map[string]time.Duration{"session": 200 * time.Millisecond, "session with no pause": 0} {
		b.Run(name, func(b *testing.B) {
			_, id := callTool(b, client, "sandbox_initialize", object{})
			defer callTool(b, client, "sandbox_stop", object{"container_id": id})
			time.Sleep(warming)
			node := nodepeer.StartMs(b)
			b.ReportMetric(measure(b, pause, "run_js",
				object{"container_id": id, "code": hello, "backend": "docker"})/node, "node-starts")
		})
	}
	b.Run("compute", func(b *testing.B) {
		code, err := os.ReadFile("../../testdata/cases/compute.js")
		if err != nil {
			b.Fatal(err)
		}
		time.Sleep(warming)
		node := exec.Command("node", save(b, b.TempDir(), "compute.mjs", string(code)))
		node.Env = []string{"PATH=" + os.Getenv("PATH")}
		start := time.Now()
		succeed(b, node)
		own := time.Since(start).Seconds() * 1000
		b.ReportMetric(measure(b, warming, "run_js_ephemeral", object{"code": string(code)})-own, "ms-over-node")
	})
}
