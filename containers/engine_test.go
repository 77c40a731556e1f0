package containers_test

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

func TestDiagnose(t *testing.T) {
	t.Parallel()
	found, err := dockertest.Backend(t, containers.Options{}).Diagnose(t.Context(), dockertest.Image())
	if err != nil || found.Version == "" || !found.ImagePresent || !strings.HasPrefix(found.NodeVersion, "v") {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestEngineComesAndGoes(t *testing.T) {
	t.Parallel()
	relay := dockertest.NewRelay(t)
	docker := must(containers.New(containers.Options{Host: relay.Host, WarmFor: -1, StoreVolume: dockertest.Volume(t)}))
	defer func() { _ = docker.Close() }()
	wantError(t, driverOf(docker).Available(t.Context()), job.CodeDockerUnavailable,
		relay.Host+" (the configured host) is not running")
	relay.Start()
	eventually(t, "the engine is noticed", func() bool { return driverOf(docker).Available(t.Context()) == nil })

	b := newBox(t, boxOptions{docker: docker})
	b.attempt("", func(ctx context.Context, attempt *backend.Attempt) backend.Outcome {
		attempt.Stdout = &watchedOutput{stop: relay.Stop}
		return b.container.Exec(ctx, attempt, "echo "+stopWord+"; sleep 600")
	}).stops(job.CodeDockerUnavailable, "stopped during the run")
	eventually(t, "its loss is noticed", func() bool { return driverOf(docker).Available(t.Context()) != nil })
}

func TestHungEngine(t *testing.T) {
	t.Parallel()
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = silent.Close() }()
	docker := must(containers.New(containers.Options{Host: "tcp://" + silent.Addr().String()}))
	defer func() { _ = docker.Close() }()
	wantError(t, driverOf(docker).Available(t.Context()), job.CodeDockerUnavailable, "did not answer")
}

// front puts a Unix socket before the real engine, as a forwarded one is. It replaces pairs of strings in the
// requests that create containers, and in the engine's description of itself.
func front(t *testing.T, pairs ...string) (host string) {
	t.Helper()
	needPOSIX(t)
	target := must(url.Parse(engineHost(t)))
	if target.Scheme != "unix" {
		dockertest.Missing(t, "the engine at %s has no Unix socket", target)
	}
	edit := func(body io.ReadCloser) (io.ReadCloser, int64) {
		defer func() { _ = body.Close() }()
		text, _ := io.ReadAll(body)
		edited := strings.NewReplacer(pairs...).Replace(string(text))
		return io.NopCloser(strings.NewReader(edited)), int64(len(edited))
	}
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", target.Path) }
	server := &http.Server{Handler: &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: dial},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine"
			if strings.HasSuffix(r.In.URL.Path, "/containers/create") {
				r.Out.Body, r.Out.ContentLength = edit(r.Out.Body)
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if strings.HasSuffix(r.Request.URL.Path, "/info") {
				r.Body, r.ContentLength = edit(r.Body)
				r.Header.Del("Content-Length")
			}
			return nil
		},
		ErrorLog: log.New(io.Discard, "", 0),
	}}
	dir := must(os.MkdirTemp("", "front")) // A socket's path must be short.
	listener := must(net.Listen("unix", filepath.Join(dir, "s")))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		_ = server.Close()
		_ = os.RemoveAll(dir)
	})
	return "unix://" + listener.Addr().String()
}

func TestAForwardedSocketIsNotTakenForTheSameMachine(t *testing.T) {
	t.Parallel()
	theirs := largeDir(t, map[string]string{"a.txt": "theirs"})
	if err := os.Chtimes(theirs, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	for name, there := range map[string]string{"other files": theirs, "no such folder": theirs + "/absent"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ours := largeDir(t, map[string]string{"a.txt": "ours"})
			b := newBox(t, boxOptions{
				docker:    dockertest.Backend(t, containers.Options{Host: front(t, ours, there), WarmFor: -1}),
				workspace: workspace.Config{Read: []string{ours}, Write: []string{ours}},
			})
			b.template.Env["F"] = ours + "/a.txt"
			b.run(withFS + `fs.appendFileSync(process.env.F, '+');
				console.log(fs.readFileSync(process.env.F, 'utf8'))`).prints("ours+")
			wantFile(t, ours+"/a.txt", "ours+")
			wantFile(t, theirs+"/a.txt", "theirs")
		})
	}
}

// kernelLimits prints a container's limits on memory, processes and CPU, under either version of cgroups.
const kernelLimits = `cd /sys/fs/cgroup; cat memory.max pids.max cpu.max memory/memory.limit_in_bytes pids/pids.max \
	cpu/cpu.cfs_quota_us 2>/dev/null | cut -d' ' -f1`

func TestLimitsReachTheKernel(t *testing.T) {
	t.Parallel()
	const agent = 64 << 20
	dir := t.TempDir()
	b := newBox(t, boxOptions{
		docker:    dockertest.Backend(t, containers.Options{WarmFor: -1, Processes: 99}),
		workspace: workspace.Config{FilesDir: dir, Limits: job.Limits{Memory: 100 << 20, CPUs: 0.75}},
	})
	b.shell(kernelLimits+`; ulimit -Hc`).prints(strconv.Itoa(100<<20+agent), "99", "75000", "0")
	writeFiles(t, dir, map[string]string{"large": strings.Repeat("x", 30<<20)})
	if got := b.shell(kernelLimits); must(strconv.Atoi(strings.Fields(got.stdout)[0])) < 130<<20+agent {
		t.Errorf("the memory limit did not grow by the user's files: %s", got.stdout)
	}
}

func TestALimitThatTheEngineCannotEnforceIsAnError(t *testing.T) {
	t.Parallel()
	host := front(t, `"PidsLimit":true`, `"PidsLimit":false`, `"pids"`, `"other"`)
	strict := dockertest.Backend(t, containers.Options{Host: host, WarmFor: -1})
	wantError(t, driverOf(strict).Available(t.Context()), job.CodeDockerUnavailable, "enforce these limits: process.")
	_, err := driverOf(strict).Acquire(t.Context(), backend.Spec{Image: dockertest.Image()})
	wantError(t, err, job.CodeDockerUnavailable, "enforce these limits: process.")

	lenient := dockertest.Backend(t, containers.Options{Host: host, WarmFor: -1, AllowUnenforced: true})
	newBox(t, boxOptions{docker: lenient}).shell(kernelLimits + ` | head -n 1`).prints(strconv.Itoa(576 << 20))
}
