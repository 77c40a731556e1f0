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

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// TestHTTPScripts compares each script of testdata/http with what Node printed for it. The scripts
// find their servers in the constant `servers`.
func TestHTTPScripts(t *testing.T) {
	plain, other := startOrigin(t, (*httptest.Server).Start), startOrigin(t, (*httptest.Server).Start)
	secure, closed := startOrigin(t, (*httptest.Server).StartTLS), startOrigin(t, (*httptest.Server).Start)
	closed.Close()
	servers, _ := json.Marshal(map[string]string{
		"plain": plain.URL, "other": other.URL, "secure": secure.URL, "closed": closed.URL,
		"ca": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})),
	})
	var ports []string
	for _, server := range []*httptest.Server{plain, other, secure, closed} {
		ports = append(ports, server.URL[strings.LastIndex(server.URL, ":"):], ":PORT")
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
			result := run(t, jsandbox.Job{Code: code, Value: job.IgnoreValue, Permissions: jsandbox.Permissions{Net: []string{"127.0.0.1"}}})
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
		"axios":      `(await client(text)).data, (await client.post(echo, { a: 1 })).data`,
		"got":        `await client(text).text(), await client.post(echo, { json: { a: 1 } }).json()`,
		"ky":         `await client(text).text(), await client.post(echo, { json: { a: 1 } }).json()`,
		"node-fetch": `await (await client(text)).text(), await (await client(echo, { method: 'POST', body: '{"a":1}' })).json()`,
	} {
		t.Run(name, func(t *testing.T) {
			code := fmt.Sprintf(`import client from %q;
				const echo = %q, text = echo + '/redirect?status=302&to=/encoded?as=gzip';
				const [got, echoed] = [%s];
				console.log(got.length, echoed.body)`, name, server.URL, calls)
			result, err := sandbox.Run(t.Context(), job.Job{Code: code, Dependencies: []job.Dependency{{Name: name}}, Permissions: allowing("127.0.0.1")})
			if err != nil || result.Error != nil || result.Stdout != "150000 {\"a\":1}\n" {
				t.Errorf("got %+v, %v", result, err)
			}
		})
	}
}
