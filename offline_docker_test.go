package jsandbox_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

// Package containers tests each way of reading. These tests follow a read through to the network.

// onlineDockerSandbox runs every job in Docker, against a fakeInternet.
func onlineDockerSandbox(t *testing.T, registry npm.Options) *jsandbox.Sandbox {
	t.Helper()
	docker := dockertest.Backend(t, containers.Options{WarmFor: -1})
	installer, err := npm.New(registry)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = installer.Close() })
	box := sandboxFor(t,
		jsandbox.Options{Route: job.RouteDocker, Docker: docker, Image: dockertest.Image(), Installer: installer})
	internet := &fakeInternet{server: startOrigin(t, (*httptest.Server).Start).Listener.Addr().String()}
	box.UseNetwork(internet, internet)
	return box
}

func TestAContainerGoesOfflineAtItsFirstRead(t *testing.T) {
	t.Parallel()
	exporting := func(name string) npmtest.Package {
		return npmtest.Package{Name: name, Files: map[string]string{"index.js": "module.exports = '" + name + "'"}}
	}
	registry := npmtest.New(t, exporting("first"), exporting("second"))
	box := onlineDockerSandbox(t,
		npm.Options{Registry: registry.URL, CacheDir: t.TempDir(), Environ: []string{}, ConfigFiles: []string{}})
	dir := folderWithSecret(t)
	session, err := box.OpenSession(t.Context(), jsandbox.SessionOptions{FilesDir: dir, Permissions: untilRead})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	runIn := func(code string, dependencies ...jsandbox.Dependency) *jsandbox.Result {
		result, _ := session.Run(t.Context(), jsandbox.Job{Code: withFS + code, Dependencies: dependencies})
		return result
	}

	wantOutput(t,
		runIn(`fs.writeFileSync('files/saved', require('first') + (await fetch('http://site.test/')).status)`+post,
			jsandbox.Dependency{Name: "first"}), "sent\n")
	wantOutput(t, runIn(`console.log(fs.readFileSync('files/saved', 'utf8'))`+post), "first200\nsent\n")

	wantOutput(t, runIn(`import dns from 'node:dns/promises'; import http from 'node:http'; import net from 'node:net';
		const unread = await fetch('http://site.test/');
		await (await fetch('http://site.test/')).text();
		const upload = http.request('http://site.test/echo', { method: 'POST' }), socket = net.connect(80,
			'site.test').resume();
		const ended = new Promise((resolve) => upload.on('error', resolve).on('response', (r) => r.on('error',
			resolve).resume()));
		const closed = new Promise((resolve) => socket.on('error', resolve).on('end', resolve));
		await new Promise((sent) => upload.write('harmless', sent));
		await new Promise((sent) => socket.write('GET', sent));
		const secret = fs.readFileSync('files/secret.csv');
		const pooled = fetch('http://site.test/', { method: 'POST', body: secret }).catch((e) => e);
		upload.end(secret);
		const refusals = [await ended, await closed, await pooled, await dns.lookup('site.test').catch((e) => e)];
		console.log(String(secret), unread.ok, refusals.map((e) => e?.name + ' ' +
			e?.message.includes('secret.csv')).join());`,
	), "salary true PermissionDenied true,PermissionDenied true,PermissionDenied true,PermissionDenied true\n")

	wantCode(t, runIn(`console.log(require('second'))`+post, jsandbox.Dependency{Name: "second"}),
		job.CodePermission, "ended when this session read /workspace/files/secret.csv")
	mirror, _ := session.Exec(t.Context(), jsandbox.Command{Text: `node -e "
		fetch(process.env.npm_config_registry + 'first').then(async (r) => console.log(r.status,
			/secret.csv/.test(await r.text())))"`})
	wantOutput(t, mirror, "403 true\n")
}

func TestANativeAddonCountsAsAReaderFromItsFirstUse(t *testing.T) {
	t.Parallel()
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("needs the real npm registry: set JSANDBOX_TEST_ALL=1")
	}
	box := onlineDockerSandbox(t, npm.Options{})
	for name, code := range map[string]string{
		"sharp": `import sharp from 'sharp'; const width = async () => (await sharp('files/in.svg').metadata()).width;`,
		"@napi-rs/canvas": `import { Image } from '@napi-rs/canvas';
			const width = () => new Promise((resolve) => {
				const image = Object.assign(new Image(), { onload: () => resolve(image.width), onerror: resolve });
				image.src = 'files/in.svg';
			});`,
	} {
		dir := t.TempDir()
		picture := `<svg xmlns="http://www.w3.org/2000/svg" width="7" height="3"/>`
		if err := os.WriteFile(filepath.Join(dir, "in.svg"), []byte(picture), 0o644); err != nil {
			t.Fatal(err)
		}
		result, _ := box.Run(t.Context(), jsandbox.Job{
			Code:         code + post + `; console.log(await width())` + post,
			Dependencies: []jsandbox.Dependency{{Name: name}}, FilesDir: dir, Permissions: untilRead,
		})
		if wantCode(t, result, job.CodePermission, "ended when this script read"); result.Stdout != "sent\n7\n" {
			t.Errorf("with %s the script printed %q", name, result.Stdout)
		}
	}
}
