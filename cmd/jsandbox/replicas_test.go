package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// require skips a test that lacks a program, unless all tests must run.
func require(t *testing.T, programs ...string) {
	t.Helper()
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("JSANDBOX_TEST_ALL") == "1" {
			t.Fatal(err)
		} else if err != nil || testing.Short() {
			t.Skip("skipped: it needs " + name)
		}
	}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer spare.Close()
	return spare.Addr().String()
}

// launchNginx runs deploy/nginx.conf on loopback in front of replicas, and returns its address.
func launchNginx(t *testing.T, replicas []string) string {
	t.Helper()
	address, dir := freeAddress(t), t.TempDir()
	site := strings.NewReplacer("jsandbox:8080", strings.Join(replicas, "; server "), "listen 8080", "listen "+address).
		Replace(read(t, "../../deploy/nginx.conf"))
	save(t, dir, "nginx.conf",
		fmt.Sprintf("daemon off; master_process off; pid nginx.pid; events {} http { access_log off; %s }", site))
	launch(t, exec.Command("nginx", "-p", dir, "-e", "error.log", "-c", filepath.Join(dir, "nginx.conf")))
	awaitHealthy(t, address)
	return address
}

func awaitHealthy(t *testing.T, address string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if response, err := http.Get("http://" + address + "/healthz"); err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
		}
	}
	t.Fatalf("%s never became healthy", address)
}

func TestThreeReplicasBehindNginxSurviveTheLossOfOne(t *testing.T) {
	require(t, "nginx")
	addresses := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
	var victim *exec.Cmd
	for i, address := range addresses {
		victim = program(t, "serve", "--listen", address, "--token", "secret", "--backend", "wasm",
			"--replica", fmt.Sprint("r", i), "--peers", strings.Join(addresses, ","))
		launch(t, victim)
		awaitHealthy(t, address)
	}
	url := "http://" + launchNginx(t, addresses) + "/mcp"
	call := func(tool, arguments string) string {
		message := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
		body, _, err := post(t.Context(), http.DefaultClient, url, fmt.Sprintf(message, tool, arguments),
			http.Header{"Authorization": {"Bearer secret"}})
		if err != nil {
			return "transport: " + err.Error()
		}
		return body
	}
	var ids []string
	for range 9 {
		ids = append(ids, regexp.MustCompile(`js-sbx-[^"]+`).FindString(call("sandbox_initialize", "{}")))
	}
	wantAll(t, strings.Join(ids, " "), ".r0", ".r1", ".r2")

	// Each call appends its own number to its session's log. A call that ran twice or in another
	// session shows in a later answer.
	const calls = 60
	var answered, lost atomic.Int64
	var clients sync.WaitGroup
	for _, id := range ids {
		clients.Go(func() {
			log, last := id, ""
			for n := range calls {
				code := fmt.Sprintf(`const fs = require('fs');
					if (!fs.existsSync('log')) fs.writeFileSync('log', %q);
					fs.appendFileSync('log', ' %d');
					console.log(fs.readFileSync('log') + ';')`, id, n)
				last = call("run_js", fmt.Sprintf(`{"container_id":%q,"code":%q}`, id, code))
				if answered.Add(1) == int64(len(ids)*calls/3) {
					_ = victim.Process.Kill()
				}
				ran := fmt.Sprint(log, " ", n)
				switch inDoubt := strings.HasPrefix(last, "transport: ") || !strings.Contains(last, `"jsonrpc"`); {
				case strings.Contains(last, `output:\n`+ran+`;`):
					log = ran
				case inDoubt: // It passed through the replica as that died, so the client must look.
					lost.Add(1)
					time.Sleep(500 * time.Millisecond)
					const look = `{"container_id":%q,"code":"console.log(require('fs').readFileSync('log') + ';')"}`
					if strings.Contains(call("run_js", fmt.Sprintf(look, id)), ran+";") {
						log = ran
					}
				case !strings.HasSuffix(id, ".r2") || !strings.Contains(last, "r2, which is gone") &&
					!strings.Contains(last, "r2 stopped answering"):
					t.Errorf("call %d of %s, after %q: %s", n, id, log, last)
					return
				}
			}
			if strings.HasSuffix(id, ".r2") != strings.Contains(last, "not_found") {
				t.Errorf("the last answer for %s is %s", id, last)
			}
		})
	}
	clients.Wait()
	if lost.Load() > int64(len(ids)) {
		t.Errorf("%d calls were lost, but only %d can have been in flight", lost.Load(), len(ids))
	}
}
