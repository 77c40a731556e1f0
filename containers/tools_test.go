package containers_test

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
}

func realInstaller(t *testing.T) deps.Installer {
	t.Helper()
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("needs the real npm registry: set JSANDBOX_TEST_ALL=1")
	}
	client := must(npm.New(npm.Options{CacheDir: t.TempDir()}))
	t.Cleanup(func() { _ = client.Close() })
	return client.InstallerDriver().(deps.Installer)
}

// compilingBox has no network, so Node's headers must come from the image.
func compilingBox(t *testing.T) *box {
	t.Helper()
	docker := dockertest.Backend(t, containers.Options{InstallScripts: true, WarmFor: -1})
	return newBox(t, boxOptions{docker: docker, image: dockertest.ToolsImage(t)})
}

func TestAnAddonIsCompiledByItsInstallScript(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	b := compilingBox(t)
	b.install(installerOf(t, npmtest.Package{Name: "addon", Files: map[string]string{
		"index.js":    `module.exports = require('./build/Release/addon.node')`,
		"binding.gyp": `{"targets": [{"target_name": "addon", "sources": ["addon.c"]}]}`,
		"addon.c": `#include <node_api.h>
			NAPI_MODULE_INIT() { napi_value answer; napi_create_int32(env, 6 * 7, &answer); return answer; }`,
	}}), job.Dependency{Name: "addon"})
	b.run(`console.log(require('addon'))`).prints("42").changes()
}

func TestBetterSQLite3(t *testing.T) {
	if os.Getenv("JSANDBOX_TEST_SLOW") != "1" {
		t.Skip("compiles SQLite: set JSANDBOX_TEST_SLOW=1")
	}
	b := compilingBox(t)
	b.template.Env["npm_config_build_from_source"] = "true"
	b.template.Env["CFLAGS"], b.template.Env["CXXFLAGS"] = "-O0", "-O0"
	b.install(realInstaller(t), job.Dependency{Name: "better-sqlite3", Version: "12"})
	// This is outside a run's time limit, as it is in a job.
	attempt := b.template
	attempt.FS = must(b.workspace.Begin(workspace.Run{Packages: attempt.Packages}))
	if err := b.container.Stage(t.Context(), &attempt); err != nil {
		t.Fatal(err)
	}
	must(attempt.FS.Commit(workspace.CommitOptions{}))
	b.run(`console.log(require('better-sqlite3')(':memory:').prepare('select 6 * 7 as n').get())`).prints("{ n: 42 }")
}

// The page has a square for each place that a browser can reach, which that place's style sheet makes green.
const browserScript = `import { chromium } from 'playwright-core'; import http from 'node:http';
	const places = { own: 'localhost:8080', public: 'example.com', permitted: 'localhost:7001',
		numbered: '127.0.0.1:7001', refused: 'localhost:7002', private: 'private.example.com' };
	const html = '<style>body { margin: 0; display: flex }' +
		'div { width: 100px; height: 100px; background: red }</style>' +
		Object.entries(places).map(([id, host]) =>
			'<link rel=stylesheet href="http://' + host + '/' + id + '"><div id=' + id + '>' + id + '</div>').join('');
	const server = http.createServer(({ url }, response) => url === '/own'
		? response.setHeader('content-type', 'text/css').end('#own { background: lime }')
		: response.setHeader('content-type', 'text/html').end(html)).listen(8080);
	const browser = await chromium.launch({ executablePath: '/usr/bin/chromium', args: ['--disable-gpu',
		'--disable-quic', '--no-first-run',
		'--disable-background-networking', '--disable-component-update', '--disable-sync'] });
	const page = await browser.newPage({ viewport: { width: 600, height: 100 } });
	await page.goto('http://localhost:8080/');
	await page.screenshot({ path: 'files/page.png' });
	const refusal = await page.goto('http://private.example.com/');
	console.log(refusal.status(), (await refusal.text()).slice(0, 37));
	await browser.close();
	server.close();`

func TestChromiumObeysTheNetworkPolicy(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	styles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/css")
		_, _ = fmt.Fprintf(w, "#%s { background: lime }", r.URL.Path[1:])
	}))
	defer styles.Close()
	var trespasses atomic.Int64
	closed := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { trespasses.Add(1) }))
	defer closed.Close()
	world := pretendNet{"80": styles.Listener, "7001": styles.Listener, "7002": closed.Listener}
	installer := realInstaller(t)
	b := newBox(t, boxOptions{image: dockertest.ToolsImage(t),
		workspace: workspace.Config{FilesDir: t.TempDir(), Limits: job.Limits{Memory: 2 << 30, CPUs: 2}},
		network: netpolicy.Config{
			Allow: []string{job.Public, "localhost:7001", "127.0.0.1:7001"}, Resolver: world, Dialer: world,
		},
	})
	b.install(installer, job.Dependency{Name: "playwright-core", Version: "1"})
	got := b.run(browserScript).prints(`403 PermissionDenied: Requires net access`)
	if len(got.files) != 1 || trespasses.Load() > 0 {
		t.Fatalf("got %d files, and %d requests to the refused port", len(got.files), trespasses.Load())
	}
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), "page.png"), got.files[0].Content, 0o644); err != nil {
		t.Error(err)
	}
	picture := must(png.Decode(bytes.NewReader(got.files[0].Content)))
	green, red := color.RGBA{G: 255, A: 255}, color.RGBA{R: 255, A: 255}
	for i, want := range []color.RGBA{green, green, green, green, red, red} {
		if found := color.RGBAModel.Convert(picture.At(i*100+50, 80)); found != want {
			t.Errorf("square %d is %v, want %v", i+1, found, want)
		}
	}
}
