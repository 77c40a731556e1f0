package mcpserver

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

// The conformance suite makes one call on both backends, and compares the whole results. Only
// _meta, timings and stack frames may differ, and compressed files count by their content.

// withDocker gives a server the tests' engine, and the real registry behind a cache of its own.
func withDocker(t testing.TB, options Options) Options {
	t.Helper()
	options.Sandbox.Docker, options.Sandbox.Image = dockertest.Backend(t, containers.Options{}), dockertest.Image()
	if options.Sandbox.Installer == nil {
		installer, err := npm.New(npm.Options{CacheDir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = installer.Close() })
		options.Sandbox.Installer = installer
	}
	return options
}

func needRegistry(t testing.TB) {
	t.Helper()
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("needs the real npm registry: set JSANDBOX_TEST_ALL=1")
	}
}

func (c testClient) on(backend, tool string, args object) reply {
	c.t.Helper()
	args = maps.Clone(args)
	args["backend"] = backend
	return c.call(tool, args)
}

func wantSame(t *testing.T, embedded, docker reply) {
	t.Helper()
	if docker.Meta[metaBackend] != job.BackendDocker {
		t.Errorf("Docker was asked for, and _meta is %v", docker.Meta)
	}
	a, b := strings.Split(essence(embedded), "\n"), strings.Split(essence(docker), "\n")
	for i := range max(len(a), len(b)) {
		if i >= len(a) || i >= len(b) || a[i] != b[i] {
			t.Fatalf("the results part at line %d\n--- wasm\n%.700s\n--- docker\n%.700s", i+1,
				strings.Join(a[min(i, len(a)):], "\n"), strings.Join(b[min(i, len(b)):], "\n"))
		}
	}
}

var (
	frames     = regexp.MustCompile(`(?m)\n +at .*[^{\n]$`)
	timings    = regexp.MustCompile(`(TimeMs": |completed in )\d+`)
	dates      = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	references = regexp.MustCompile(`\(\d+ bytes\) is at (file://\S+)`)
	pdfStreams = regexp.MustCompile(`(?s)\bstream\r?\n(.*?)endstream`)
)

func essence(r reply) string {
	var text strings.Builder
	fmt.Fprintln(&text, "error:", r.IsError, r.Meta[metaError], r.StructuredContent)
	isImage := false
	for _, block := range r.Content {
		switch block := block.(type) {
		case *mcp.TextContent:
			plain := timings.ReplaceAllString(frames.ReplaceAllString(block.Text, ""), "$1")
			fmt.Fprintln(&text, "text:", byContent(r, plain))
		case *mcp.ImageContent:
			fmt.Fprintf(&text, "image: %s %x\n", block.MIMEType, sha256.Sum256(decoded(block.Data)))
		case *mcp.EmbeddedResource:
			file := block.Resource
			content, uri := decoded(file.Blob), file.URI
			if isImage || !bytes.Equal(content, file.Blob) {
				uri = uri[strings.LastIndex(uri, "/"):] // the rest is derived from the compressed bytes
			}
			fmt.Fprintf(&text, "resource: %s %s %x %s\n", uri, file.MIMEType, sha256.Sum256(content), file.Text)
		default:
			fmt.Fprintf(&text, "%T\n", block)
		}
		_, isImage = block.(*mcp.ImageContent)
	}
	return text.String()
}

// byContent replaces the size and URI of a linked file that is compressed with a hash of its content.
func byContent(r reply, text string) string {
	return references.ReplaceAllStringFunc(text, func(reference string) string {
		file, err := r.from.read(references.FindStringSubmatch(reference)[1])
		if content := decoded([]byte(file)); err == nil && string(content) != file {
			return fmt.Sprintf("%x", sha256.Sum256(content))
		}
		return reference
	})
}

// decoded returns the content of a compressed file, without the time at which it was made.
func decoded(file []byte) []byte {
	var content bytes.Buffer
	add := func(from io.Reader, err error) {
		if err == nil {
			_, _ = io.Copy(&content, from)
		}
	}
	if picture, err := png.Decode(bytes.NewReader(file)); err == nil {
		size := picture.Bounds().Size()
		for i := range size.X * size.Y {
			fmt.Fprint(&content, color.NRGBAModel.Convert(picture.At(i%size.X, i/size.X)))
		}
		fmt.Fprint(&content, size)
	} else if archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file))); err == nil {
		for _, member := range archive.File {
			content.WriteString(member.Name)
			add(member.Open())
		}
	} else if bytes.HasPrefix(file, []byte("%PDF")) {
		for _, stream := range pdfStreams.FindAllSubmatch(file, -1) {
			add(zlib.NewReader(bytes.NewReader(stream[1])))
		}
	} else {
		add(gzip.NewReader(bytes.NewReader(file)))
	}
	if content.Len() == 0 {
		return file
	}
	return dates.ReplaceAll(content.Bytes(), nil)
}

// exceptions are the cases that show a difference which docs/compatibility.md lists.
func exceptions() map[string]string {
	return map[string]string{
		"legacy-url-parse": "only Node prints the deprecation warning of url.parse",
	}
}

func TestConformanceOfNodeCases(t *testing.T) { compareCases(t, "node.jsonl") }

func TestConformanceOfNpmCases(t *testing.T) {
	needRegistry(t)
	compareCases(t, "npm.jsonl")
}

func compareCases(t *testing.T, file string) {
	if testing.Short() {
		t.Skip("it runs each case in Docker too")
	}
	client := newTestClient(t, withDocker(t, patient()))
	session := client.open(object{})
	version := session.run("console.log(process.version)", object{"backend": "docker"}).text()
	isNode24 := strings.Contains(version, "v24.")
	lines, err := os.ReadFile("../testdata/cases/" + file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		var recorded struct {
			Name, Area, Code, Stdout string
			Dependencies             []job.Dependency
			Fails                    bool
			Files                    []string
		}
		if err := json.Unmarshal(line, &recorded); err != nil {
			t.Fatal(err)
		}
		t.Run(recorded.Area+"/"+recorded.Name, func(t *testing.T) {
			client, args := testClient{client.ClientSession, t},
				object{"code": recorded.Code, "dependencies": recorded.Dependencies}
			// A case with no package, file or hint has the same result in a session, which costs no container.
			tool, dockerArgs := "run_js_ephemeral", args
			if len(recorded.Dependencies)+len(recorded.Files) == 0 && !recorded.Fails {
				tool, dockerArgs = "run_js", object{"code": recorded.Code, "container_id": session.id}
			}
			docker := client.on("docker", tool, dockerArgs)
			if printed := docker.Content[0].(*mcp.TextContent).Text; printed != "Node.js process "+
				"output:\n"+recorded.Stdout || docker.IsError != recorded.Fails {
				if !isNode24 {
					t.Skip("the case was recorded under Node 24, and the image's Node differs from that")
				}
				t.Fatalf("Docker gave\n%.2000s\nand Node\n%.2000s", docker.text(), recorded.Stdout)
			}
			embedded := client.on("wasm", "run_js_ephemeral", args)
			if embedded.Meta[metaError] == "unsupported" {
				// It has said why not, and left to itself the router must then give Node's result.
				embedded = client.on("prefer-wasm", "run_js_ephemeral", args)
			} else if why := exceptions()[recorded.Name]; why != "" {
				t.Skip(why)
			}
			wantSame(t, embedded, docker)
		})
	}
}

func TestConformanceOfEndings(t *testing.T) {
	client := newTestClient(t, withDocker(t, Options{Sandbox: jsandbox.Options{
		Installer: testInstaller(t),
		Limits:    job.Limits{Memory: 96 << 20, Disk: 1 << 20, Files: 20, Code: 10_000, Output: 1000},
	}}))
	const fs = `import fs from 'node:fs'; `
	const describe = `const tell = (e) => console.log(e.name, e.code, e instanceof Error, Object.keys(e), e.message); `
	for _, test := range []struct {
		name, code, script string
		more               object
	}{
		{"world", "", `console.log(Object.entries(process.env).sort(), process.argv.slice(1), process.cwd(), ` +
			`import.meta.url, require('fs').readdirSync('.'))`, nil},
		{"user", "",
			`import os from 'node:os'; console.log(os.userInfo(), os.hostname(), os.tmpdir(), os.platform())`, nil},
		{"stderr", "", `console.error('warning'); console.log('x'.repeat(5000))`, nil},
		{"files", "", fs + `fs.mkdirSync('files/a'); fs.writeFileSync('files/a/b.txt', 'b'); ` +
			`fs.writeFileSync('c.bin', Buffer.of(0, 255)); fs.writeFileSync('/tmp/t', '')`, nil},
		{"typescript", "exception",
			"interface A { a: number }\nconst a: A = { a: 1 };\nthrow new RangeError(String(a.a))", nil},
		{"syntax", "syntax", `console.log(1 +)`, nil},
		{"exception", "exception", fs +
			`fs.writeFileSync('kept.txt', 'k'); console.log('a'); console.error('b'); ` +
			`throw new TypeError('no', { cause: new Error('why') })`, nil},
		{"rejection", "exception", `Promise.reject({ not: 'an error' })`, nil},
		{"missing file", "exception", fs + `fs.readFileSync('absent.txt')`, nil},
		{"missing package", "exception", `import 'absent'`, nil},
		{"exit", "exit", `console.log('a'); process.exit(3)`, nil},
		{"exit code", "exit", `process.exitCode = 2`, nil},
		{"timeout", "timeout", `for (;;);`, object{"timeout_ms": 300}},
		{"memory", "memory", `console.log('a'); const all = []; for (;;) all.push(new Uint8Array(1 << 20).fill(1))`,
			nil},
		{"disk", "limit", fs + `fs.writeFileSync('/tmp/big', Buffer.alloc(2 << 20))`, nil},
		{"file count", "limit", fs + `for (let i = 0; i < 30; i++) fs.writeFileSync('/tmp/' + i, '')`, nil},
		{"code size", "limit", strings.Repeat(" ", 10_001) + "1", nil},
		{"read", "permission", fs + `fs.readFileSync('/etc/passwd')`, nil},
		{"write", "permission", fs + `await fs.promises.writeFile('/var/x', '')`, nil},
		{"fetch", "permission", `await fetch('http://example.com/')`, nil},
		{"caught refusals", "", fs + describe + `console.log(fs.existsSync('/etc/passwd'), fs.existsSync('/nowhere'));
			await fs.promises.readdir('/root').catch(tell); await fetch('https://example.com/').catch(tell);
			(await import('node:http')).get('http://example.com/').on('error', tell)`, nil},
		{"install", "install", `1`, object{"dependencies": []object{{"name": "absent"}}}},
		{"invalid input", "invalid_input", `1`, object{"image": "no such name"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			client, args := testClient{client.ClientSession, t}, object{"code": test.script}
			maps.Copy(args, test.more)
			wantSame(t, client.on("wasm", "run_js_ephemeral", args).want(test.code),
				client.on("docker", "run_js_ephemeral", args).want(test.code))
		})
	}
}

// These codes come before a backend is chosen, or belong to one alone.
func TestConformanceOfRefusals(t *testing.T) {
	server := newTestServer(t, withDocker(t, Options{Sandbox: jsandbox.Options{MaxRunning: 1, MaxWaiting: -1}}))
	client := connectTo(t, server, nil)
	client.call("run_js_ephemeral", object{"code": "for (;;);", "fuel": 1e5}).want("fuel")
	client.on("docker", "run_js_ephemeral", object{"code": "1", "fuel": 1e5}).want("invalid_input")
	client.on("wasm", "run_js_ephemeral",
		object{"code": "require('child_process').execSync('git')"}).want("unsupported")

	results := map[string]string{}
	for _, backend := range []string{"wasm", "docker"} {
		unknown := client.on(backend, "run_js", object{"container_id": "js-sbx-0", "code": "1"}).want("not_found")
		id := client.call("sandbox_initialize", object{}).text()
		ended := make(chan reply)
		go func() {
			ended <- client.on(backend, "run_js", object{"container_id": id, "code": "setInterval(() => {}, 1000)"})
		}()
		awaitRunning(t, server, 1)
		busy := client.on(backend, "run_js_ephemeral", object{"code": "1"}).want("busy")
		client.call("sandbox_stop", object{"container_id": id}).want("")
		results[backend] = essence(unknown) + essence(busy) + essence((<-ended).want("canceled"))
	}
	if results["wasm"] != results["docker"] {
		t.Errorf("--- wasm\n%s\n--- docker\n%s", results["wasm"], results["docker"])
	}
}
