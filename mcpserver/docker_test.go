package mcpserver

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

func testInstaller(t testing.TB) *npm.Client {
	t.Helper()
	registry := npmtest.New(t,
		npmtest.Package{Name: "pure", Files: map[string]string{"index.js": "module.exports = 'pure'"}},
		npmtest.Package{Name: "native", Files: map[string]string{"index.js": "", "binding.gyp": "{}"}},
	)
	installer, err := npm.New(npm.Options{Registry: registry.URL, CacheDir: t.TempDir(), Environ: []string{},
		ConfigFiles: []string{}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = installer.Close() })
	return installer
}

func (r reply) ran(backend string, reason job.Reason) reply {
	r.t.Helper()
	if r.Meta[metaBackend] != backend || r.Meta[metaReason] != string(reason) {
		r.t.Errorf("_meta is %v, want %s for the reason %s\n%.1000s", r.Meta, backend, reason, r.text())
	}
	return r
}

type testSession struct {
	testClient
	id string
}

func (c testClient) open(args object) testSession {
	c.t.Helper()
	return testSession{c, c.call("sandbox_initialize", args).want("").text()}
}

func (s testSession) run(code string, more ...object) reply {
	s.t.Helper()
	args := object{}
	if len(more) > 0 {
		args = more[0]
	}
	args["container_id"], args["code"] = s.id, code
	return s.call("run_js", args)
}

func (s testSession) shell(commands ...string) reply {
	s.t.Helper()
	return s.call("sandbox_exec", object{"container_id": s.id, "commands": commands})
}

func needs(names ...string) (dependencies []object) {
	for _, name := range names {
		dependencies = append(dependencies, object{"name": name})
	}
	return dependencies
}

// needsDocker is a command that the embedded shell lacks, and spawns is a script that runs it.
const (
	needsDocker = "ldd --version > /dev/null 2>&1 || true"
	spawns      = `console.log((await import('child_process')).execSync('` + needsDocker + `; echo shell') + '');`
)

func TestRouting(t *testing.T) {
	installer := testInstaller(t)
	with := newTestClient(t, withDocker(t, Options{Sandbox: jsandbox.Options{Installer: installer}}))
	absent, err := containers.New(containers.Options{Host: "tcp://" + dockertest.FreeAddress(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = absent.Close() })
	without := newTestClient(t, Options{Sandbox: jsandbox.Options{Installer: installer, Docker: absent}})

	for _, row := range []struct {
		args          object
		with, without string // backend, reason and error
	}{
		{object{"code": "1"}, "wasm default", "wasm default"},
		{object{"code": "1", "image": job.DefaultImage}, "wasm default", "wasm default"},
		{object{"code": "1", "image": "docker.io/library/" + dockertest.Image()}, "docker image",
			"docker image docker_unavailable"},
		{object{"code": "1", "backend": "docker"}, "docker requested", "docker requested docker_unavailable"},
		{object{"code": "require('pure')", "dependencies": needs("pure")}, "docker dependencies", "wasm no_docker"},
		{object{"code": "require('pure')", "dependencies": needs("pure"), "backend": "prefer-wasm"}, "wasm default",
			"wasm default"},
		{object{"code": "require('pure')", "dependencies": needs("pure"), "fuel": 1e9}, "wasm fuel", "wasm fuel"},
		{object{"code": "1", "dependencies": needs("native"), "backend": "prefer-wasm"}, "docker native_module",
			"docker native_module docker_unavailable"},
		{object{"code": "import 'node:dgram'"}, "docker node_only", "wasm no_docker"},
		{object{"code": "require('child_process').execSync('ls')"}, "wasm default", "wasm default"},
		{object{"code": spawns}, "docker unsupported", "wasm no_docker unsupported"},
		{object{"code": "try { require('child_process').execSync('ldd') } catch {}"}, "docker unsupported",
			"wasm no_docker"},
	} {
		for i, client := range []testClient{with, without} {
			meta := client.call("run_js_ephemeral", row.args).Meta
			code, _ := meta[metaError].(string)
			if got, want := strings.TrimSpace(fmt.Sprint(meta[metaBackend], " ", meta[metaReason], " ", code)),
				[]string{row.with, row.without}[i]; got != want {
				t.Errorf("%v, Docker %v: got %q, want %q", row.args, i == 0, got, want)
			}
		}
	}
	without.open(object{}).shell(needsDocker).want("unsupported", "the command ldd", "is not running")
}

func TestPromotionDoesNothingTwice(t *testing.T) {
	var requests atomic.Int64
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer web.Close()
	dir := t.TempDir()
	client := newTestClient(t, withDocker(t,
		Options{FilesDir: dir, Permissions: job.Permissions{Net: []string{web.Listener.Addr().String()}}}))

	const appends = `import fs from 'node:fs'; console.log('once'); fs.appendFileSync('files/log.txt', 'line\n');`
	client.run(appends+spawns).want("", "output:\nonce\nshell\n", "log.txt was created").ran("docker",
		job.ReasonUnsupported)
	// It ends only under Node, whose stack holds frames that the embedded engine lacks.
	client.call("run_js_ephemeral",
		object{"code": appends + `while (!new Error().stack.includes('node:internal/modules/esm/module_job'));`}).
		want("", "output:\nonce\n", "log.txt was updated").ran("docker", job.ReasonSpeed)
	if log, _ := os.ReadFile(filepath.Join(dir, "log.txt")); string(log) != "line\nline\n" {
		t.Errorf("two scripts left %q", log)
	}

	client.run(`await fetch('`+web.URL+`');`+spawns).want("unsupported", "already opened a connection").ran("wasm",
		job.ReasonPinned)
	if requests.Load() != 1 {
		t.Errorf("the script fetched %d times", requests.Load())
	}
}

func TestSessionMovesToDocker(t *testing.T) {
	dir := t.TempDir()
	server := newTestServer(t, withDocker(t,
		Options{FilesDir: dir, Sandbox: jsandbox.Options{Route: job.RoutePreferWasm, Installer: testInstaller(t)}}))
	session := connectTo(t, server, nil).open(object{})
	session.run(`import fs from 'node:fs'; for (const name of ['a', 'files/b', '/tmp/c', `+
		`process.env.HOME + '/d']) fs.writeFileSync(name, name.at(-1))`,
		object{"dependencies": needs("pure")}).want("").ran("wasm", job.ReasonDefault)
	if started := server.Sandbox().Stats().Containers; started != 0 {
		t.Errorf("%d containers before one is needed", started)
	}
	const readsAll = `cat a files/b /tmp/c ~/d; node -p "require('pure')";`
	session.shell(readsAll).want("", "abcdpure").ran("wasm", job.ReasonDefault)
	session.shell(readsAll+needsDocker).want("", "abcdpure").ran("docker", job.ReasonUnsupported)
	session.run(`console.log(require('pure'), require('fs').readFileSync('a', 'utf8'))`).want("",
		"pure a").ran("docker", job.ReasonSession)
	session.shell("echo first", "echo second; echo why >&2; exit 9", "echo third").want("exit", "first\n\nsecond\n",
		"why", "status 9", "not run: 1")

	session.shell(`(until [ -e /tmp/go ]; do sleep 0.05; done; echo late > files/late.txt; touch /tmp/done) &`).want("")
	session.shell(`touch /tmp/go; until [ -e /tmp/done ]; do sleep 0.05; done`).want("")
	session.call("sandbox_stop", object{"container_id": session.id}).want("")
	if late, _ := os.ReadFile(filepath.Join(dir, "late.txt")); string(late) != "late\n" {
		t.Errorf("a background process's file holds %q", late)
	}
	session.shell("true").want("not_found")
}

func TestSessionOutlivesItsFailures(t *testing.T) {
	server := newTestServer(t, withDocker(t, Options{Sandbox: jsandbox.Options{Limits: job.Limits{Memory: 128 << 20}}}))
	session := connectTo(t, server, nil).open(object{})
	const noSleep = `! grep -qx sleep /proc/[0-9]*/comm && cat kept`
	session.shell("echo kept > kept; " + needsDocker).want("")
	session.run(`require('child_process').execSync('sleep 600')`, object{"timeout_ms": 1000}).want("timeout",
		"ETIMEDOUT")
	session.shell(noSleep).want("", "kept")

	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(time.Second, cancel).Stop()
	_, _ = session.CallTool(ctx, &mcp.CallToolParams{Name: "sandbox_exec",
		Arguments: object{"container_id": session.id, "commands": []string{"sleep 600 & sleep 600"}}})
	session.shell(noSleep).want("", "kept")

	session.run(`const all = []; for (;;) all.push(Buffer.alloc(1 << 20, 1))`).want("memory")
	session.shell(`bomb() { bomb | bomb & }; bomb; sleep 600`)
	await(t, "the session works again", func() bool { return !session.shell(noSleep).IsError })

	session.shell(`kill -9 $PPID; sleep 600`).want("exit", "This sandbox is lost")
	session.shell("true").want("not_found")
}

func TestServerFailures(t *testing.T) {
	client := newTestClient(t, withDocker(t, Options{Sandbox: jsandbox.Options{Route: job.RouteDocker}}))
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	client.call("sandbox_initialize", object{"port": taken.Addr().(*net.TCPAddr).Port}).want("invalid_input",
		"is taken")
	client.call("sandbox_initialize", object{"image": dockertest.FreeAddress(t) + "/absent"}).want("not_found",
		"could not be pulled")

	session, port := client.open(object{}), netip.MustParseAddrPort(dockertest.FreeAddress(t)).Port()
	session.run(`console.log('booting'); throw new Error('no config')`,
		object{"listenOnPort": port}).want("exception", "booting", "no config")
	session.run(`console.log('done')`, object{"listenOnPort": port}).want("exit", "done", "without listening")
	session.run(`setInterval(() => {}, 1000)`, object{"listenOnPort": port, "timeout_ms": 500}).want("timeout",
		"Nothing listened")
	session.run(fmt.Sprintf(`console.log('up'); require('http').createServer().listen(%d)`, port),
		object{"listenOnPort": port}).
		want("", "output:\nServer started in background")
	session.shell("cat output.log").want("", "up\n")
}

func TestIdleSessionLeavesNoContainer(t *testing.T) {
	docker := dockertest.Backend(t, containers.Options{WarmFor: -1})
	server := newTestServer(t,
		Options{Sandbox: jsandbox.Options{
			Route: job.RouteDocker, Docker: docker, Image: dockertest.Image(), SessionTTL: 2 * time.Second,
		}})
	connectTo(t, server, nil).open(object{"port": netip.MustParseAddrPort(dockertest.FreeAddress(t)).Port()})
	await(t, "the container is gone", func() bool { return server.Sandbox().Stats().Containers == 0 })
}

func TestNativeModules(t *testing.T) {
	needRegistry(t)
	client := newTestClient(t, withDocker(t, Options{}))
	for name, code := range map[string]string{
		"sharp": `import sharp from 'sharp';
			await sharp({ create: { width: 8, height: 4, channels: 3, background: 'red' } }).png().toFile('out.png');`,
		"@napi-rs/canvas": `import { createCanvas } from '@napi-rs/canvas'; import fs from 'node:fs';
			const canvas = createCanvas(8, 4); canvas.getContext('2d').fillRect(0, 0, 4, 4);
				fs.writeFileSync('out.png', await canvas.encode('png'));`,
	} {
		// Nothing in the manifests says that they are native: the embedded engine finds out, and gives way.
		for _, backend := range []string{"auto", "prefer-wasm"} {
			got := client.on(backend, "run_js_ephemeral", object{"code": code, "dependencies": needs(name)}).want("",
				"out.png was created")
			if got.Meta[metaBackend] != job.BackendDocker {
				t.Errorf("%s ran on %v", name, got.Meta)
			}
		}
	}
}
