package mcpserver

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/npm"
)

// newTestRegistry returns a client of a registry on loopback. Its search finds "typed" and
// "plain" for the text "two words author:someone", fails for "broken", and else finds nothing.
func newTestRegistry(t *testing.T) *npm.Client {
	t.Helper()
	packages := map[string]map[string]string{
		"typed":        {"index.js": "module.exports = 'typed!'", "index.d.ts": "export const a: Array<1>;"},
		"plain":        {"index.js": ""},
		"@types/plain": {"index.d.ts": "export const b: 2;"},
		"bare":         {"index.js": ""},
	}
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, wantsTarball := strings.CutSuffix(r.URL.Path[1:], ".tgz")
		switch text := r.URL.Query().Get("text"); {
		case text == "two words author:someone":
			fmt.Fprint(w,
				`{"objects": [{"package": {"name": "typed", "description": "A & B"}}, {"package": {"name": "plain"}}]}`)
		case text == "broken":
			http.Error(w, "no", http.StatusBadRequest)
		case text != "":
			fmt.Fprint(w, `{"objects": []}`)
		case packages[name] == nil:
			http.NotFound(w, r)
		case wantsTarball:
			_, _ = w.Write(tarball(name, packages[name]))
		default:
			sum := sha512.Sum512(tarball(name, packages[name]))
			_ = json.NewEncoder(w).Encode(object{
				"name": name, "dist-tags": object{"latest": "1.0.0"},
				"readme": map[string]string{"typed": strings.Repeat("é", 600)}[name],
				"versions": object{"1.0.0": object{"name": name, "version": "1.0.0", "dist": object{
					"tarball": "http://" + r.Host + "/" + name + ".tgz", "integrity": "sha512-" +
						base64.StdEncoding.EncodeToString(sum[:]),
				}}},
			})
		}
	}))
	t.Cleanup(registry.Close)
	client, err := npm.New(npm.Options{Registry: registry.URL, ConfigFiles: []string{}, Environ: []string{},
		NoCache: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func tarball(name string, files map[string]string) []byte {
	tree := fstest.MapFS{"package/package.json": {Data: fmt.Appendf(nil, `{"name": %q, "version": "1.0.0"}`, name)}}
	for file, content := range files {
		tree["package/"+file] = &fstest.MapFile{Data: []byte(content)}
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	_, _, _ = archive.AddFS(tree), archive.Close(), zipper.Close()
	return packed.Bytes()
}

func TestPackageTools(t *testing.T) {
	client := newTestClient(t, Options{Sandbox: jsandbox.Options{Installer: newTestRegistry(t)}})

	found := client.call("search_npm_packages",
		object{"searchTerm": "two words", "qualifiers": object{"author": "someone"}}).want("").text()
	if want := `[
  {
    "name": "typed",
    "description": "A & B",
    "readmeSnippet": "` + strings.Repeat("é", 500) + `..."
  },
  {
    "name": "plain",
    "description": "No description available.",
    "readmeSnippet": "README not available."
  }
]`; found != want {
		t.Errorf("got %s", found)
	}
	client.call("search_npm_packages", object{"searchTerm": "nothing"}).want("", "No packages found.")
	client.call("search_npm_packages", object{"searchTerm": "broken"}).want("install",
		`Failed to search npm packages for "broken". Error: `)

	client.call("get_dependency_types", object{"dependencies": []object{{"name": "typed", "version": "^1"},
		{"name": "plain"}, {"name": "bare"}, {"name": "absent"}}}).want("",
		`[{"name":"typed","hasTypes":true,"types":"export const a: Array<1>;","version":"1.0.0"},`+
			`{"name":"plain","hasTypes":true,"types":"export const b: `+
			`2;","typesPackage":"@types/plain","version":"1.0.0"},`+
			`{"name":"bare","hasTypes":false},{"name":"absent","hasTypes":false,"error":"`)

	client.call("run_js_ephemeral", object{"code": "console.log(require('typed'))",
		"dependencies": []object{{"name": "typed"}}}).want("", outputMarker+"typed!\n")
	client.call("run_js_ephemeral", object{"code": "1", "dependencies": []object{{"name": "absent"}}}).want("install",
		"absent")
}
