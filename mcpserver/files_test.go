package mcpserver

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox"
)

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestEveryReturnedURICanBeRead(t *testing.T) {
	for name, dir := range map[string]string{"kept": "", "saved": filepath.Join(t.TempDir(), "mes données #1")} {
		t.Run(name, func(t *testing.T) {
			client := newTestClient(t, Options{FilesDir: dir})
			result := client.run(`import fs from 'fs';
				for (const name of ['a b.txt', 'é?#%41.txt', "x+[1]&'(y)'!{^}.txt"]) fs.writeFileSync(name, name);
				fs.writeFileSync('large.txt', 'x'.repeat(70000))`).want("", "large.txt (70000 bytes)")
			if len(result.resources()) != 3 {
				t.Fatalf("got %d resources", len(result.resources()))
			}
			for _, resource := range result.resources() {
				if got, err := client.read(resource.URI); got != resource.Text || err != nil {
					t.Errorf("%s: got %q, %v", resource.URI, got, err)
				}
			}
			if got, err := client.read(regexp.MustCompile(`file://\S+`).FindString(result.text())); len(got) != 70000 {
				t.Errorf("the large file: got %d bytes, %v", len(got), err)
			}
		})
	}
}

func TestResourcesShowOnlyWhatScriptsSee(t *testing.T) {
	base := t.TempDir()
	dir := filepath.Join(base, "files")
	outside := writeFile(t, filepath.Join(base, "outside.txt"), "secret")
	sibling := writeFile(t, filepath.Join(base, "files-more", "a.txt"), "secret")
	settings := writeFile(t, filepath.Join(dir, "settings.yaml"), "secret")
	cached := writeFile(t, filepath.Join(dir, "cache", "a.txt"), "secret")
	plain := writeFile(t, filepath.Join(dir, "sub", "plain.txt"), "plain")
	large := writeFile(t, filepath.Join(dir, "large.txt"), strings.Repeat("x", 101))
	for link, target := range map[string]string{"out": outside, "up": "..", "alias": "settings.yaml"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skipf("no symbolic links here: %v", err)
		}
	}
	client := newTestClient(t, Options{
		FilesDir: dir, Limits: Limits{Resource: 100},
		Sandbox: jsandbox.Options{SecretPaths: []string{settings}, CacheDir: filepath.Dir(cached)},
	})
	root := fileURI(dir)
	for _, uri := range []string{
		fileURI(outside), fileURI(sibling), fileURI(settings), fileURI(cached), root, root + "/sub", root + "/missing",
		root + "/../outside.txt", root + "/%2e%2e/outside.txt", root + "/out", root + "/up/outside.txt", root +
			"/alias",
		"file://elsewhere" + plain, "file://", "file:///jsandbox/00/a.txt",
	} {
		if got, err := client.read(uri); err == nil || !strings.Contains(err.Error(), "not found") {
			t.Errorf("%s: got %q, %v", uri, got, err)
		}
	}
	if got, err := client.read(fileURI(plain)); got != "plain" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := client.read(fileURI(large)); err == nil || !strings.Contains(err.Error(), "Limits.Resource") {
		t.Errorf("a file over the limit: %v", err)
	}
}

func TestWhatWouldEndAClientsConnectionIsReadInParts(t *testing.T) {
	dir, content := t.TempDir(), strings.Repeat("\xff\x00\x01", 2_700_000)
	uri := fileURI(writeFile(t, filepath.Join(dir, "large.bin"), content))
	client := newTestClient(t, Options{FilesDir: dir})
	if _, err := client.read(uri); err == nil || !strings.Contains(err.Error(), "?offset=0&length=4000000") {
		t.Fatalf("the whole file: %v", err)
	}
	var parts []byte
	for next := uri + "?offset=0&length=4000000"; next != ""; {
		page, err := client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: next})
		if err != nil {
			t.Fatal(err)
		}
		if parts, next = append(parts, page.Contents[0].Blob...), ""; len(page.Contents) > 1 {
			next = page.Contents[1].URI
		}
	}
	whole, err := newTestClient(t, Options{FilesDir: dir, Limits: Limits{Resource: 9e6}}).read(uri)
	if string(parts) != content || whole != content {
		t.Errorf("got %d bytes in parts, and %d under a set limit (%v)", len(parts), len(whole), err)
	}
}

func TestAFileThatCannotBeKeptSaysSo(t *testing.T) {
	client := newTestClient(t, Options{Limits: Limits{KeptFiles: 1000, InlineText: 10}})
	client.run(`require('fs').writeFileSync('a.txt', 'x'.repeat(1001))`).want("", "a.txt (1001 bytes) was not kept",
		"FilesDir")
}

func TestClassify(t *testing.T) {
	for _, test := range []struct {
		name, content, mimeType string
		form                    form
	}{
		{"a.png", "\x89PNG\r\n\x1a\n", "image/png", formImage},
		{"really-jpeg.PNG", "\xff\xd8\xff\xe0", "image/jpeg", formImage},
		{"a.webp", "RIFF\x00\x00\x00\x00WEBPVP8 ", "image/webp", formImage},
		{"a.png", "not an image", "image/png", formBinary},
		{"a.txt", "GIF89a is a format", "text/plain", formText},
		{"a.svg", "<svg/>", "image/svg+xml", formText},
		{"Makefile", "all:\n\ttrue", "text/plain", formText},
		{"latin1.csv", "caf\xe9", "text/csv", formBinary},
		{"a.pdf", "%PDF-1.4", "application/pdf", formBinary},
		{"a.dat", "\x01\x02", "application/octet-stream", formBinary},
	} {
		if mimeType, form := classify(test.name, []byte(test.content)); mimeType != test.mimeType || form != test.form {
			t.Errorf("%s: got %s, form %d", test.name, mimeType, form)
		}
	}
}

func FuzzFileURI(f *testing.F) {
	for _, seed := range []string{"a b", "é?#%41", "..", "file:///etc/passwd", "file://host/a", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if name, ok := pathOf(text); ok {
			hostPath(name)
		}
		name := filepath.ToSlash("/d/" + text)
		if got, ok := pathOf(fileURI(name)); got != name || !ok {
			t.Errorf("%q came back as %q", name, got)
		}
	})
}

func TestAURINeedNotBeEncoded(t *testing.T) {
	client := newTestClient(t, Options{})
	uri := client.run(`require('fs').writeFileSync('a é.txt', 'hi')`).resources()[0].URI
	if text, err := client.read(strings.Replace(uri, "%20%C3%A9", " é", 1)); text != "hi" {
		t.Errorf("got %q, %v", text, err)
	}
}
