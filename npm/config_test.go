package npm

import (
	"encoding/pem"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jsandbox/jsandbox/internal/npmtest"
)

func npmrcOptions(t *testing.T, lines ...string) Options {
	return Options{ConfigFiles: []string{writeFile(t, ".npmrc", strings.Join(lines, "\n"))}}
}

func keyOf(r *npmtest.Registry) string { return strings.TrimPrefix(r.URL, "http:") + "/" }

func wantAuthorization(t *testing.T, registry *npmtest.Registry, want string) {
	t.Helper()
	if len(registry.Requests()) == 0 {
		t.Error("the registry got no request")
	}
	for _, request := range registry.Requests() {
		if got := request.Header.Get("Authorization"); got != want {
			t.Errorf("%s came with %q, want %q", request.URL, got, want)
		}
	}
}

func TestATokenGoesOnlyToItsRegistry(t *testing.T) {
	public, private, cdn := npmtest.New(t, published("a")...), npmtest.New(t, published("@corp/b a@1")...),
		npmtest.New(t, published("@corp/b a@1")...)
	private.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if isTarball(r) {
			http.Redirect(w, r, cdn.URL+r.URL.Path, http.StatusFound)
		}
		return isTarball(r)
	})
	options := npmrcOptions(t, "registry="+public.URL, "@corp:registry = "+private.URL+" ; ours",
		keyOf(private)+":_authToken=${TOKEN}")
	options.Environ = []string{"TOKEN=s3cret"}
	client := newClient(t, "", options)
	wantLayout(t, mustInstall(t, client, "@corp/b"), "@corp/b@1.0.0 a@1.0.0")
	wantAuthorization(t, private, "Bearer s3cret")
	wantAuthorization(t, public, "")
	wantAuthorization(t, cdn, "")
	if paths, variables := (driver{client}).Secrets(); !slices.Contains(paths, options.ConfigFiles[0]) ||
		!slices.Equal(variables, []string{"TOKEN"}) {
		t.Errorf("the secrets are %v and %v", paths, variables)
	}
}

func TestBasicCredentials(t *testing.T) {
	for _, lines := range []string{
		"registry=http:KEY\nKEY:_auth=dTpw", "registry=http:KEY\nKEY:username=u\nKEY:_password=\"cA==\"",
		"registry=http://u:p@HOST",
	} {
		registry := npmtest.New(t, published("a")...)
		lines = strings.NewReplacer("KEY", keyOf(registry), "HOST", registry.Listener.Addr().String()).Replace(lines)
		mustInstall(t, newClient(t, "", npmrcOptions(t, lines)), "a")
		wantAuthorization(t, registry, "Basic dTpw")
	}
}

func TestErrorsHoldNoSecrets(t *testing.T) {
	registry := npmtest.New(t)
	registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/cut") {
			panic(http.ErrAbortHandler)
		}
		http.Error(w, "bad token s3cret", http.StatusUnauthorized)
		return true
	})
	client := newClient(t, strings.Replace(registry.URL, "//", "//s3cret:s3cret@", 1)+"/s3cret/",
		Options{})
	for name, want := range map[string]string{"a": `"bad token [redacted]"`, "cut": "cannot reach"} {
		_, err := tryInstall(t, client, name)
		wantInstallError(t, err, want)
		if strings.Contains(err.Error(), "s3cret") {
			t.Error(err)
		}
	}
}

func TestCertificateAuthority(t *testing.T) {
	server := httptest.NewTLSServer(npmtest.New(t, published("a")...))
	defer server.Close()
	_, err := tryInstall(t, newClient(t, server.URL, Options{}), "a")
	wantInstallError(t, err, "certificate", "cafile")
	_, err = tryInstall(t, newClient(t, server.URL, npmrcOptions(t, "cafile=absent.pem")), "a")
	wantInstallError(t, err, "certificate", "does not exist")

	file := writeFile(t, "ca.pem",
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	mustInstall(t, newClient(t, server.URL, npmrcOptions(t, "cafile="+file)), "a")
	mustInstall(t, newClient(t, server.URL, Options{Environ: []string{"NODE_EXTRA_CA_CERTS=" + file}}), "a")
}

func TestProxy(t *testing.T) {
	proxy := npmtest.New(t, published("a")...) // it answers for any host
	mustInstall(t, newClient(t, "http://registry.invalid", npmrcOptions(t, "proxy="+proxy.URL)), "a")
	mustInstall(t, newClient(t, "http://registry.invalid", Options{Environ: []string{"http_proxy=" + proxy.URL}}), "a")
}

func TestABrokenConfigurationFailsOnlyInstalls(t *testing.T) {
	_, err := tryInstall(t, newClient(t, "", npmrcOptions(t, "registry=nonsense")), "a")
	wantInstallError(t, err, "must be an HTTP address")
}

func TestAnUnsetTokenIsNamedOnlyForItsRegistry(t *testing.T) {
	registry := npmtest.New(t)
	registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	for key, want := range map[string]string{keyOf(registry): "UNSET, which is not set", "//other.example/": "Check"} {
		_, err := tryInstall(t, newClient(t, registry.URL, npmrcOptions(t, key+":_authToken=${UNSET}")), "a")
		wantInstallError(t, err, want)
	}
}

func TestAnUnreadableGuardIsNotDropped(t *testing.T) {
	registry := npmtest.New(t, published("a")...)
	for line, want := range map[string]string{"min-release-age=7d": "number of days", "before=soon": "must be a date"} {
		_, err := tryInstall(t, newClient(t, registry.URL, npmrcOptions(t, line)), "a")
		wantInstallError(t, err, want)
	}
}

func TestAWaitBeyondTheTimeoutIsReportedAtOnce(t *testing.T) {
	registry := npmtest.New(t)
	registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	_, err := tryInstall(t, newClient(t, registry.URL, Options{}), "a")
	wantInstallError(t, err, "429", "wait 1h0m0s")
	if got := len(registry.Requests()); got != 1 {
		t.Errorf("the registry was asked %d times", got)
	}
}

// The store's own tests fill the disk. This is what a user is then told.
func TestAFullDiskIsExplained(t *testing.T) {
	err := newClient(t, npmtest.New(t).URL,
		Options{}).explain(withoutPath(&fs.PathError{Op: "write", Path: "/private", Err: syscall.ENOSPC}))
	wantInstallError(t, err, syscall.ENOSPC.Error(), "jsandbox cache prune")
	if strings.Contains(err.Message, "/private") {
		t.Error(err)
	}
}
