package npm

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/npmtest"
)

const verdaccioConfig = `
storage: ./storage
auth: {htpasswd: {file: ./htpasswd}}
packages:
  '@corp/*': {access: $authenticated, publish: $authenticated}
  '**': {access: $all, publish: $authenticated}
web: {enable: false}
log: {type: stdout, level: fatal}
`

// verdaccio is a real registry, with no uplink.
type verdaccio struct{ dir, address, token string }

func startVerdaccio(t *testing.T) *verdaccio {
	dir, _ := runNpm(t, "verdaccio@6")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = free.Close()
	v := &verdaccio{dir: dir, address: "http://" + free.Addr().String()}
	save(t, filepath.Join(dir, "config.yaml"), verdaccioConfig)
	server := exec.CommandContext(t.Context(), "node", "node_modules/verdaccio/bin/verdaccio",
		"--config", filepath.Join(dir, "config.yaml"), "--listen", free.Addr().String())
	server.Dir = dir
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for tries := 0; ; tries++ {
		conn, err := net.Dial("tcp", free.Addr().String())
		if err == nil {
			_ = conn.Close()
			break
		}
		if time.Sleep(200 * time.Millisecond); tries > 1000 {
			t.Fatal("Verdaccio did not start: ", err)
		}
	}
	var login struct{ Token string }
	answer := v.put(t, "/-/user/org.couchdb.user:tester", object{"name": "tester", "password": "a password"})
	if err := json.Unmarshal(answer, &login); err != nil {
		t.Fatal(err)
	}
	v.token = login.Token
	return v
}

func save(t *testing.T, file, content string) {
	t.Helper()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func (v *verdaccio) put(t *testing.T, path string, document object) []byte {
	body, _ := json.Marshal(document)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, v.address+path, bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	if v.token != "" {
		request.Header.Set("Authorization", "Bearer "+v.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		t.Fatalf("%s: %s: %s", path, response.Status, answer)
	}
	return answer
}

// publish adds a version, and dates it back in Verdaccio's storage.
func (v *verdaccio) publish(t *testing.T, name, version, tag string, daysAgo int) {
	manifest := object{"name": name, "version": version}
	text, _ := json.Marshal(manifest)
	tarball := npmtest.Tarball(npmtest.Entry{Name: "package/package.json", Content: string(text)})
	file := path.Base(name) + "-" + version + ".tgz"
	manifest["dist"] = object{"integrity": npmtest.Integrity(tarball), "tarball": v.address + "/" + name + "/-/" + file}
	v.put(t, "/"+strings.Replace(name, "/", "%2f", 1), object{
		"name": name, "versions": object{version: manifest}, "dist-tags": object{tag: version},
		"_attachments": object{file: object{"data": base64.StdEncoding.EncodeToString(tarball)}},
	})
	stored := filepath.Join(v.dir, "storage", name, "package.json")
	var document object
	text, _ = os.ReadFile(stored)
	if err := json.Unmarshal(text, &document); err != nil {
		t.Fatal(err)
	}
	document["time"].(object)[version] = time.Now().UTC().AddDate(0, 0, -daysAgo).Format(time.RFC3339)
	text, _ = json.Marshal(document)
	save(t, stored, string(text))
}

// behind puts a proxy in front of Verdaccio, which shows each request to answered first.
func (v *verdaccio) behind(t *testing.T, answered func(http.ResponseWriter, *http.Request) bool) string {
	target, _ := url.Parse(v.address)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answered(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// account is a home folder, whose files both installers find by themselves.
type account struct {
	home   string
	client *Client
}

func (a *account) environ() []string { return []string{"HOME=" + a.home, "PATH=" + os.Getenv("PATH")} }

// want installs with both installers. Each must choose that version or, if it starts with "!", print that text.
func (a *account) want(t *testing.T, name, version, want string) {
	t.Helper()
	if a.client == nil {
		var err error
		if a.client, err = New(Options{Environ: a.environ(), CacheDir: t.TempDir()}); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = a.client.Close() })
	}
	spec := strings.TrimSuffix(name+"@"+version, "@")
	ours := ""
	if tree, err := tryInstall(t, a.client, spec); err != nil {
		ours = "!" + err.Error()
	} else {
		ours = tree.Packages[0].Version
	}

	npm := exec.Command("npm", "install", "--no-audit", "--no-fund", "--no-update-notifier", "--cache", t.TempDir(),
		"--fetch-retry-mintimeout=1100", "--fetch-retry-factor=1", spec)
	npm.Dir, npm.Env = filepath.Dir(writeFile(t, "package.json", "{}")), a.environ()
	output, err := npm.CombinedOutput()
	installed := struct{ Version string }{"!" + string(output)}
	if err == nil {
		manifest, _ := os.ReadFile(filepath.Join(npm.Dir, "node_modules", name, "package.json"))
		_ = json.Unmarshal(manifest, &installed)
	}
	for installer, got := range map[string]string{"jsandbox": ours, "npm": installed.Version} {
		if text, fails := strings.CutPrefix(want, "!"); got != want &&
			(!fails || got[0] != '!' || !strings.Contains(got, text)) {
			t.Errorf("%s: %s gives %s, want %s", spec, installer, got, want)
		}
	}
}

func TestSettingsWorkAsInNpmAgainstVerdaccio(t *testing.T) {
	needRealNpm(t)
	t.Parallel()
	v := startVerdaccio(t)
	v.publish(t, "a", "1.0.0", "latest", 100)
	v.publish(t, "a", "1.1.0", "stable", 20)
	v.publish(t, "a", "1.2.0", "latest", 2)
	v.publish(t, "@corp/b", "1.0.0", "latest", 100)
	v.publish(t, "@corp/b", "2.0.0", "latest", 100)
	configure := func(a *account, lines ...string) *account {
		a = cmp.Or(a, &account{home: t.TempDir()})
		save(t, filepath.Join(a.home, ".npmrc"), "registry="+v.address+"\r\n"+strings.Join(lines, "\r\n"))
		return a
	}
	monthAgo := time.Now().AddDate(0, 0, -30).Format(time.DateOnly)

	for _, c := range []struct{ setting, version, want string }{
		{"min-release-age=7", "", "1.1.0"},
		{"min-release-age=7", "1.2.0", "!a@1.2.0"},
		{"before=" + monthAgo, "latest", "1.0.0"},
		{"tag=stable", "^1", "1.1.0"},
		{"tag=stable", "latest", "1.2.0"},
		{"@other:registry=${UNSET}\ncafile=/absent.pem", "", "1.2.0"},
	} {
		t.Run(c.setting, func(t *testing.T) { configure(nil, c.setting).want(t, "a", c.version, c.want) })
	}
	for _, setting := range []string{"prefix=~/tools", "globalconfig=~/tools/etc/npmrc"} {
		t.Run(setting, func(t *testing.T) {
			a := configure(nil, setting)
			save(t, filepath.Join(a.home, "tools", "etc", "npmrc"), "before="+monthAgo)
			a.want(t, "a", "", "1.0.0")
		})
	}
	t.Run("a renewed token", func(t *testing.T) {
		key := strings.TrimPrefix(v.address, "http:") + "/:_authToken="
		a := configure(nil, key+"expired")
		a.want(t, "@corp/b", "", "!401")
		configure(a, key+v.token).want(t, "@corp/b", "", "2.0.0")
	})
	t.Run("tarballs on the default port", func(t *testing.T) {
		proxy := v.behind(t, func(_ http.ResponseWriter, r *http.Request) bool {
			r.Host = "registry.invalid:80" // Verdaccio writes this into the tarballs' addresses.
			return false
		})
		configure(nil, "registry=http://registry.invalid", "proxy="+proxy, "//registry.invalid/:_authToken="+v.token).
			want(t, "@corp/b", "1", "1.0.0")
	})
	t.Run("the registry's text", func(t *testing.T) {
		configure(nil, "registry="+v.behind(t, func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, `{"error": "quarantined by policy 7"}`)
			return true
		})).want(t, "a", "", "!quarantined by policy 7")
	})
	t.Run("Retry-After", func(t *testing.T) {
		var opens sync.Map // When each installer may go on.
		configure(nil, "fetch-retries=1", "registry="+v.behind(t, func(w http.ResponseWriter, r *http.Request) bool {
			open, known := opens.LoadOrStore(r.UserAgent(), time.Now().Add(time.Second))
			if known && !time.Now().Before(open.(time.Time)) {
				return false
			}
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})).want(t, "a", "", "1.2.0")
	})
}
