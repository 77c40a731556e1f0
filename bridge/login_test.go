package bridge

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jsandbox/jsandbox/internal/upstreamtest"
	"github.com/jsandbox/jsandbox/job"
)

func browse(page string) error {
	response, err := http.Get(page)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestALoginFromStartToEnd(t *testing.T) {
	upstream := upstreamtest.NewProtected(t)
	options := Options{LoginFile: filepath.Join(t.TempDir(), "logins.json")}
	server := Server{Name: "my tracker", URL: upstream.URL}
	const remedy = "jsandbox login 'my tracker'"
	// Two bridges stand for two processes that share the file.
	first, second := newBridge(t, options, server), newBridge(t, options, server)
	wantAll(t, callError(t, newBridge(t, options, server), server.Name, "effect", nil), "401 Unauthorized", remedy)

	upstream.SetLifetime(1)
	if err := first.Login(t.Context(), server.Name, browse); err != nil {
		t.Fatal(err)
	}
	upstream.SetLifetime(3600)
	callFromBoth := func(refreshes int) {
		t.Helper()
		upstream.Effects.Store(0)
		var calls sync.WaitGroup
		for _, b := range []*Bridge{first, second, first, second} {
			calls.Go(func() {
				if _, err := b.Call(t.Context(), server.Name, "effect", nil); err != nil {
					t.Error(err)
				}
			})
		}
		if calls.Wait(); upstream.Effects.Load() != 4 || upstream.Refreshes() != refreshes {
			t.Errorf("%d calls were made, with %d refreshes", upstream.Effects.Load(), upstream.Refreshes())
		}
	}
	callFromBoth(1) // The token was about to expire.
	upstream.Revoke(false)
	callFromBoth(2)

	saved, _ := os.ReadFile(options.LoginFile)
	e := executor(t, first)
	e.Permissions = job.Permissions{Read: []string{job.All}}
	got := output(t, e, fmt.Sprintf(`console.log(%q); Deno.readTextFile(%q)`, saved, options.LoginFile))
	wantAll(t, got, `"accessToken": "[redacted]"`, `"refreshToken": "[redacted]"`, "PermissionDenied")

	upstream.Revoke(true)
	refused := callError(t, second, server.Name, "effect", nil)
	if wantAll(t, refused, "could not be renewed (invalid_grant)", remedy); strings.Contains(refused, "may have") {
		t.Errorf("a call that was turned away is in doubt: %s", refused)
	}
	if err := first.Login(t.Context(), server.Name, browse); err != nil {
		t.Fatal(err)
	}
	callText(t, second, server.Name, "effect", nil)
	for _, want := range []bool{true, false} {
		if found, err := first.Logout(t.Context(), server.Name); found != want || err != nil {
			t.Errorf("Logout = %t, %v", found, err)
		}
	}
	wantAll(t, callError(t, second, server.Name, "effect", nil), remedy)
}

func TestLoginsThatNeedSettingsOrFail(t *testing.T) {
	upstream := upstreamtest.NewProtected(t)
	open := overHTTP(t, "open", upstreamtest.New(), nil)
	config, _ := loadAs(t, "s.json", fmt.Sprintf(`{"mcpServers": {
		"known": {"url": %[1]q, "oauth": {"clientId": %q, "clientSecret": %q}},
		"denied": {"url": %[1]q, "oauth": {"scopes": ["forbidden"]}},
		"elsewhere": {"url": %[1]q, "oauth": {"redirectUri": "http://example.com/back"}},
		"keyed": {"url": %[1]q, "headers": {"Authorization": "Bearer wrong"}},
		"keyless": {"url": %[4]q},
		"local": {"command": "x"}}}`, upstream.URL, upstreamtest.RegisteredClient, upstreamtest.RegisteredSecret,
		open.URL))
	b := newBridge(t, Options{LoginFile: filepath.Join(t.TempDir(), "logins.json")}, config.Servers...)
	if err := b.Login(t.Context(), "known", browse); err != nil {
		t.Fatal(err)
	}
	upstream.Revoke(false)
	callText(t, b, "known", "echo", nil)
	wantAll(t, callError(t, b, "keyed", "echo", nil), "401", `check the "headers"`)
	for name, want := range map[string]string{
		"denied": "access_denied", "elsewhere": "must start with http://localhost", "local": `has no "url"`,
		"keyless": "Signing in to 'keyless' failed",
	} {
		wantAll(t, fmt.Sprint(b.Login(t.Context(), name, browse)), want)
	}
}
