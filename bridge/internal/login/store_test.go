package login

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

var example = Entry{
	Key:         Key{Server: "tracker", URL: "https://mcp.example.com/mcp"},
	AccessToken: "example-access", RefreshToken: "example-refresh", Expiry: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC),
	TokenURL: "https://auth.example.com/token", Resource: "https://mcp.example.com/mcp",
	ClientID: "example-client", ClientSecret: "example-secret",
}

func storeWith(t *testing.T, text string, mode os.FileMode) Store {
	path := filepath.Join(t.TempDir(), "logins.json")
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
	return Store(path)
}

func put(t *testing.T, s Store, entry Entry) error {
	return s.Update(t.Context(), entry.Key, func(*Entry) (*Entry, error) { return &entry, nil })
}

func TestVersion1StillOpensAndIsWhatWeWrite(t *testing.T) {
	fixture, err := os.ReadFile("testdata/logins-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	old := storeWith(t, string(fixture), 0o600)
	if found, err := old.Find(example.Key); err != nil || found == nil || *found != example {
		t.Errorf("%+v, %v", found, err)
	}
	if found, _ := old.Find(Key{Server: "tracker", URL: "https://other.example.com/mcp"}); found != nil {
		t.Error("a login was found for another address")
	}

	path := filepath.Join(t.TempDir(), "new", "logins.json")
	if err := put(t, Store(path), example); err != nil {
		t.Fatal(err)
	}
	if written, _ := os.ReadFile(path); string(written) != strings.ReplaceAll(string(fixture), "\r", "") {
		t.Errorf("the format has changed, and needs a new version:\n%s", written)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestAFileThatCannotBeTrustedIsLeftAlone(t *testing.T) {
	stores := map[string]Store{
		"newer jsandbox": storeWith(t, `{"version": 2, "logins": {}}`, 0o600),
		"damaged":        storeWith(t, `{"vers`, 0o600),
	}
	if runtime.GOOS != "windows" {
		stores["other users can read"] = storeWith(t, `{"version": 1}`, 0o600)
		_ = os.Chmod(string(stores["other users can read"]), 0o644)
	}
	for want, s := range stores {
		before, _ := os.ReadFile(string(s))
		err := put(t, s, example)
		after, _ := os.ReadFile(string(s))
		if err == nil || !strings.Contains(err.Error(), want) || string(after) != string(before) {
			t.Errorf("%s: %v, and the file is now %s", want, err, after)
		}
	}
}
