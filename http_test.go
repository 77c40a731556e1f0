package jsandbox_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// TestHTTPScripts compares each script of testdata/http with what Node printed for it. The scripts
// find their servers in the constant `servers`.
func TestHTTPScripts(t *testing.T) {
	plain, other := startOrigin(t, (*httptest.Server).Start), startOrigin(t, (*httptest.Server).Start)
	secure, closed := startOrigin(t, (*httptest.Server).StartTLS), startOrigin(t, (*httptest.Server).Start)
	mirror := startMirror(t)
	closed.Close()
	servers, _ := json.Marshal(map[string]string{
		"plain": plain.URL, "other": other.URL, "secure": secure.URL, "closed": closed.URL, "mirror": mirror,
		"ca": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})),
	})
	var ports []string
	for _, url := range []string{plain.URL, other.URL, secure.URL, closed.URL, mirror} {
		ports = append(ports, url[strings.LastIndex(url, ":"):], ":PORT")
	}
	withoutPorts := strings.NewReplacer(ports...).Replace

	files, err := filepath.Glob("testdata/http/*.js")
	if err != nil || len(files) == 0 {
		t.Fatal("no scripts found", err)
	}
	for _, file := range files {
		base := strings.TrimSuffix(file, ".js")
		t.Run(filepath.Base(base), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			code := "const servers = " + string(servers) + ";" + string(text)
			if *record {
				stdout, failed, _ := underNode(t, code)
				if failed {
					t.Fatal("the script fails under Node")
				}
				if err := os.WriteFile(base+".out", []byte(withoutPorts(stdout)), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(base + ".out")
			if err != nil {
				t.Fatal(err)
			}
			result := run(t, jsandbox.Job{Code: code, Value: job.IgnoreValue,
				Permissions: jsandbox.Permissions{Net: []string{"127.0.0.1"}}})
			if result.Error != nil {
				t.Error(result.Error.Backtrace())
			}
			if len(result.Unsupported) > 0 {
				t.Error("unsupported:", result.Unsupported)
			}
			compareLines(t, withoutPorts(result.Stdout), string(want))
		})
	}
}

func TestHTTPClientsFromNpm(t *testing.T) {
	sandbox, server := sandboxWithRealRegistry(t), startOrigin(t, (*httptest.Server).Start)
	for name, calls := range map[string]string{
		"axios": `(await client(text)).data, (await client.post(echo, { a: 1 })).data`,
		"got":   `await client(text).text(), await client.post(echo, { json: { a: 1 } }).json()`,
		"ky":    `await client(text).text(), await client.post(echo, { json: { a: 1 } }).json()`,
		"node-fetch": `await (await client(text)).text(), await (await client(echo, { method: 'POST', body: ` +
			`'{"a":1}' })).json()`,
	} {
		t.Run(name, func(t *testing.T) {
			code := fmt.Sprintf(`import client from %q;
				const echo = %q, text = echo + '/redirect?status=302&to=/encoded?as=gzip';
				const [got, echoed] = [%s];
				console.log(got.length, echoed.body)`, name, server.URL, calls)
			result, err := sandbox.Run(t.Context(),
				job.Job{Code: code, Dependencies: []job.Dependency{{Name: name}}, Permissions: allowing("127.0.0.1")})
			if err != nil || result.Error != nil || result.Stdout != "150000 {\"a\":1}\n" {
				t.Errorf("got %+v, %v", result, err)
			}
		})
	}
}

// TestUnreadBodiesDoNotUseUpTheConnections makes more requests than a job may have connections.
func TestUnreadBodiesDoNotUseUpTheConnections(t *testing.T) {
	t.Parallel()
	server := startOrigin(t, (*httptest.Server).Start)
	helpers := fmt.Sprintf(`import http from 'node:http';
		const origin = %q, large = origin + '/bytes?count=200000';
		const all = (count, each) => Promise.all(Array.from({ length: count }, each));`, server.URL)
	for name, c := range map[string]struct{ code, want string }{
		"dropped": {
			`let ok = 0; for (let i = 0; i < 300; i++) ok += (await fetch(origin + '/stalled')).ok; console.log(ok)`,
			"300\n",
		},
		"read later": {`
			const sizes = new Set();
			for (const each of await all(300, () => fetch(large))) sizes.add((await each.bytes()).length);
			console.log(sizes)`, "Set(1) { 200000 }\n"},
		"node:http": {`
			const sizes = new Set();
			for (const each of await all(300, () => new Promise((done) => http.get(large, done)))) {
				sizes.add(Buffer.concat(await each.toArray()).length);
			}
			console.log(sizes)`, "Set(1) { 200000 }\n"},
		"too large to keep": {`
			const kept = await all(270, () => fetch(origin + '/endless?length=1000000000'));
			const ends = await Promise.allSettled(kept.map(async (each) => {
				let size = 0;
				for await (const piece of each.body) if ((size += piece.length) > 2e5) break;
			}));
			console.log([...new Set(ends.map(({ reason }) => reason?.message.slice(0, 32) ?? 'read'))].sort())`,
			`[ 'read', "this response's body was dropped" ]` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if testing.Short() && name == "too large to keep" {
				t.Skip("it waits for seconds")
			}
			wantOutput(t, run(t, jsandbox.Job{
				Code: helpers + c.code, Permissions: allowing("127.0.0.1"),
				Limits: jsandbox.Limits{Timeout: time.Minute},
			}), c.want)
		})
	}
}

// TestUndiciDispatchers has the output of Node.
func TestUndiciDispatchers(t *testing.T) {
	sandbox, server := sandboxWithRealRegistry(t), startOrigin(t, (*httptest.Server).Start)
	script, err := os.ReadFile("testdata/http/packages/undici.js")
	if err != nil {
		t.Fatal(err)
	}
	code := fmt.Sprintf("const origin = %q;%s", server.URL, script)
	for _, version := range []string{"7", "8"} {
		t.Run(version, func(t *testing.T) {
			undici, recorded := job.Dependency{Name: "undici", Version: version}, "testdata/http/packages/undici.out"
			if *record {
				stdout, _, _ := underNode(t, code, undici)
				if err := os.WriteFile(recorded, []byte(stdout), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, _ := os.ReadFile(recorded)
			result, err := sandbox.Run(t.Context(), job.Job{
				Code: code, Dependencies: []job.Dependency{undici}, Permissions: allowing("127.0.0.1"),
			})
			if err != nil {
				t.Fatal(err)
			}
			wantOutput(t, result, string(want))
		})
	}
}
