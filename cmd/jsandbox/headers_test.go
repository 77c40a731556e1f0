package main

import (
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/job"
)

const boundSecret = "token-0123456789"

// reportHeader answers whether a request had the secret. At /echo it quotes it, as careless hosts do.
func reportHeader(w http.ResponseWriter, r *http.Request) {
	given := r.Header.Get("X-Api-Key")
	body, _ := io.ReadAll(r.Body)
	switch {
	case r.FormValue("to") != "":
		http.Redirect(w, r, r.FormValue("to"), http.StatusTemporaryRedirect)
	case r.URL.Path == "/echo":
		w.Header().Set("X-Given", given)
		w.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(w)
		fmt.Fprint(compressed, "bad key ", given)
		_ = compressed.Close()
	default:
		fmt.Fprint(w, given == "Key "+boundSecret, " ", strings.HasPrefix(r.Host, "127.0.0.1:"), " ", len(body))
	}
}

const secretHeaderScript = `
import https from 'node:https';
import { text } from 'node:stream/consumers';
const [secure, plain, other, impostor] = process.argv.slice(2);
const get = async (url, options) => (await fetch(url, options)).text();
const request = (options) => new Promise((resolve, reject) => https.get(secure, options, resolve).on('error', reject));
console.log(await get(secure), await get(plain), await get(secure, { method: 'POST', body: 'x'.repeat(1e6) }));
console.log(await get(secure, { headers: { 'X-Api-Key': 'mine' } }));
console.log(await text(await request({ headers: { Host: 'example.com' }, rejectUnauthorized: false })));
console.log(await request({ servername: 'example.com', agent: false }).catch((error) => error.code));
console.log(await get(other), await get(secure + '?to=' + other), await get(secure + '?to=/here'));
const echo = await fetch(secure + '/echo');
console.log(echo.headers.get('X-Given'), await echo.text());
console.log((await request({ method: 'TRACE' })).resume().statusCode, (await fetch(impostor)).status);
console.log(JSON.stringify(process.env).includes('0123456789'));
`

func checkSecretHeaders(t *testing.T, cmd *exec.Cmd, backend string) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does SSL_CERT_FILE make the host trust the test's server")
	}
	handler := http.HandlerFunc(reportHeader)
	secure, plain, other := httptest.NewTLSServer(handler), httptest.NewServer(handler), httptest.NewServer(handler)
	for _, site := range []*httptest.Server{secure, plain, other} {
		defer site.Close()
	}
	// The certificate is not for this name, which the proxy must notice on the script's behalf.
	impostor := strings.Replace(secure.URL, "127.0.0.1", "localhost", 1)
	roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	cmd.Env = append(cmd.Env, "API_KEY="+boundSecret, "SSL_CERT_FILE="+save(t, cmd.Dir, "roots.pem", string(roots)))
	cmd.Args = append(cmd.Args, "run", "--backend", backend, "--allow-net=127.0.0.1,localhost", "--allow-env")
	for _, host := range []string{secure.URL, plain.Listener.Addr().String(), impostor} {
		cmd.Args = append(cmd.Args, "--secret-header", host+"=X-Api-Key: Key ${API_KEY}")
	}
	cmd.Args = append(cmd.Args, save(t, cmd.Dir, "a.mjs", secretHeaderScript), secure.URL, plain.URL, other.URL,
		impostor)
	const want = `true true 0 true true 0 true true 1000000
true true 0
true true 0
ERR_TLS_CERT_ALTNAME_INVALID
false true 0 false true 0 true true 0
Key **************** bad key Key ****************
405 502
false
`
	if got := succeed(t, cmd); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestSecretHeadersEmbedded(t *testing.T) { checkSecretHeaders(t, program(t), "wasm") }

func TestSecretHeadersInDocker(t *testing.T) {
	cmd, _ := dockerProgram(t)
	checkSecretHeaders(t, cmd, "docker")
}

func TestSecretHeaderSetting(t *testing.T) {
	got := mustLoad(t, "--secret-header=a.example=Cookie: a=1, b=2",
		"--secret-header=http://[::1]:81 = X-Key:k").permissions
	want := []job.SecretHeader{
		{Host: "a.example", Name: "Cookie", Value: "a=1, b=2"}, {Host: "http://[::1]:81", Name: "X-Key", Value: "k"},
	}
	if !slices.Equal(got.Headers, want) {
		t.Errorf("got %+v", got.Headers)
	}
	for value, cause := range map[string]string{
		"Bearer hunter2": "each entry must be", "*.example=A:hunter2": "is not one host",
		"a.example=Host:hunter2": "cannot be set",
		"a.example/v1=A:hunter2": "is not one host", "a.example=A:hunter2${TEST_UNSET}": "TEST_UNSET is not set",
		"a.example=A:hunter2\nB: c": "control character",
	} {
		_, err := loadWith(t, "--secret-header="+value)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", value, err)
		}
	}
}
