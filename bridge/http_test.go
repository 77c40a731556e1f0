package bridge

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestHTTPBridge(t *testing.T) {
	server, upstream := inMemory("up")
	web, err := newBridge(t, Options{}, server, child("broken", "broken")).Listen(HTTPOptions{})
	if err != nil {
		t.Fatal(err)
	}
	send := func(token, route, body string) string {
		method, path, _ := strings.Cut(route, " ")
		request, _ := http.NewRequestWithContext(t.Context(), method, web.URL()+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return response.Status[:4] + string(text)
	}
	for _, token := range []string{"", "wrong"} {
		wantAll(t, send(token, "POST /call", `{"server": "up", "tool": "effect"}`), "401 ")
	}
	if upstream.Effects.Load() != 0 {
		t.Error("a call without the token was made")
	}
	wantAll(t, send("", "GET /health", ""), `200 {"status":"ok","timestamp":"20`)
	wantAll(t, send("", "OPTIONS /any", ""), "204 ")
	wantAll(t, send(web.Token(), "GET /call", ""), `404 {"success":false,"error":"Not Found"}`)
	for body, want := range map[string]string{
		`{"server": "up", "tool": "structured"}`: `200 {"success":true,"content":[],"structuredContent":{"n":1}}`,
		`{`:                                      `400 {"success":false,"error":"Invalid JSON body"}`,
		`{"server": 1}`:                          `400 {"success":false,"error":"Missing or invalid \"server\" field"}`,
		`{"server": "up"}`:                       `400 {"success":false,"error":"Missing or invalid \"tool\" field"}`,
		`{"server": "up", "tool": "echo", "args": [1]}`: `400 {"success":false,"error":"\"args\" must be an object"}`,
		`{"server": "no", "tool": "echo"}`: `404 {"success":false,"error":"Server 'no' not found. ` +
			`Available: up, broken"}`,
		`{"server": "up", "tool": "no"}`: `404 {"success":false,"error":"Tool 'no' not found on ` +
			`server 'up'.`,
		`{"server": "broken", "tool": "echo"}`: `502 {"success":false,"error":"Failed to connect to server ` +
			`'broken':`,
		strings.Repeat(" ", maxBody+1): `413 `,
	} {
		wantAll(t, send(web.Token(), "POST /call", body), want)
	}
	if err := web.Close(); err != nil || strings.HasPrefix(send("", "GET /health", ""), "200") {
		t.Errorf("Close: %v, or the server still answers", err)
	}
}

func FuzzParseCall(f *testing.F) {
	f.Add([]byte(`{"server": "a", "tool": "b", "args": {}}`))
	f.Add([]byte(`{"server_name": "a", "tool_name": "b", "arguments": null}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if r, _, problem := parseCall(body); problem == "" && (r.Server == "" || r.Tool == "" || r.Name != "") {
			t.Errorf("accepted %+v", r)
		}
	})
}
