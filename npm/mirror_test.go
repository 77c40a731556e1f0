package npm

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/npmtest"
)

func TestRegistryForContainers(t *testing.T) {
	upstream := npmtest.New(t, published("@s/a b@1", "b@1.0.0", "b@1.1.0", "denied")...)
	options := npmrcOptions(t, keyOf(upstream)+":_authToken=s3cret")
	options.Deny = []string{"denied", "b@1.1.0"}
	host := driver{newClient(t, upstream.URL, options)}
	server := httptest.NewServer(host.Registry())
	defer server.Close()
	wantLayout(t, mustInstall(t, newClient(t, server.URL, Options{}), "@s/a b@latest"), "@s/a@1.0.0 b@1.0.0")

	for request, status := range map[string]int{
		"GET /b": 200, "GET /b/latest": 200, "GET /b/-/b-1.0.0.tgz": 200, "GET /-/ping": 200,
		"GET /b/1.1.0": 404, "GET /b/-/b-1.1.0.tgz": 404, "GET /nope": 404, "GET /-/whoami": 404, "GET /%2e%2e/x": 404,
		"GET /b/-/../../denied/-/denied-1.0.0.tgz": 404,
		"GET /denied": 403, "GET /denied/-/denied-1.0.0.tgz": 403, "PUT /b": 405,
	} {
		method, target, _ := strings.Cut(request, " ")
		answer, sent := httptest.NewRecorder(), httptest.NewRequest(method, target, http.NoBody)
		sent.Header.Set("Authorization", "Bearer the guest's")
		host.Registry().ServeHTTP(answer, sent)
		if body := answer.Body.String(); answer.Code != status || strings.Contains(body, upstream.URL) ||
			strings.Contains(body, "s3cret") {
			t.Errorf("%s gives %d %s; want %d", request, answer.Code, body, status)
		}
	}
	wantAuthorization(t, upstream, "Bearer s3cret")
}
