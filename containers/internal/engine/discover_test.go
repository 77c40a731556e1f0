package engine

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/registry"
)

// settingsIn makes a home folder with these files. No test here connects to anything.
func settingsIn(t *testing.T, env, files map[string]string) Settings {
	t.Helper()
	home := t.TempDir()
	for name, content := range files {
		name = filepath.Join(home, name)
		_ = os.MkdirAll(filepath.Dir(name), 0o755)
		if err := os.WriteFile(name, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return Settings{Getenv: func(name string) string {
		if name == "HOME" {
			return home
		}
		return env[name]
	}}
}

func TestSearchOrder(t *testing.T) {
	files := map[string]string{
		".docker/config.json": `{"currentContext":"colima"}`,
		fmt.Sprintf(".docker/contexts/meta/%x/meta.json",
			sha256.Sum256([]byte("colima"))): `{"Endpoints":{"docker":{"Host":"unix:///colima.sock"}}}`,
	}
	usual := Settings{Getenv: func(string) string { return "" }}.usualHosts()
	for _, test := range []struct {
		env   map[string]string
		first string
		count int
	}{
		{map[string]string{"DOCKER_HOST": "tcp://named:2375", "DOCKER_CONTEXT": "colima"}, "tcp://named:2375", 1},
		{map[string]string{"DOCKER_CONTEXT": "colima"}, "unix:///colima.sock", 1},
		{map[string]string{"DOCKER_CONTEXT": "default"}, usual[0], len(usual)},
		{nil, "unix:///colima.sock", 1 + len(usual)},
	} {
		settings := settingsIn(t, test.env, files)
		found, err := settings.endpoints()
		if err != nil || found[0].host != test.first || len(found) != test.count {
			t.Fatalf("%v gave %v, %v", test.env, found, err)
		}
		if socket, ok := strings.CutPrefix(test.first, "unix://"); ok && !slices.Contains(settings.Secrets(), socket) {
			t.Errorf("%s is not among the secrets", socket)
		}
	}
	if _, err := settingsIn(t, map[string]string{"DOCKER_CONTEXT": "gone"}, files).endpoints(); err == nil {
		t.Error("an unknown context was passed over")
	}
}

func TestCredentials(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the helper is a shell script")
	}
	settings := settingsIn(t, nil, map[string]string{
		".docker/config.json": `{"credsStore":"absent","credHelpers":{"helped.test":"test"},
			"auths":{"` + hubKey + `":{"auth":"YW5uOmE6Yg=="},"https://old.test/v1/":{"identitytoken":"t"}}}`,
		"docker-credential-test": "#!/bin/sh\nread server; echo '{\"Username\":\"'$1'\",\"Secret\":\"'$server'\"}'",
	})
	t.Setenv("PATH", settings.home())
	for domain, want := range map[string]registry.AuthConfig{
		hubDomain:     {ServerAddress: hubKey, Username: "ann", Password: "a:b"},
		"old.test":    {ServerAddress: "old.test", IdentityToken: "t"},
		"helped.test": {ServerAddress: "helped.test", Username: "get", Password: "helped.test"},
		"other.test":  {ServerAddress: "other.test"},
	} {
		// Only the helper of helped.test exists.
		got, helperErr := settings.credentials(t.Context(), domain)
		if got != want || (helperErr == nil) != (domain == "helped.test") {
			t.Errorf("%s: got %+v and %v, want %+v", domain, got, helperErr, want)
		}
	}
}
