package main

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"

	"github.com/jsandbox/jsandbox/job"
)

func allSettings() (all []setting) {
	for _, group := range new(config).settingGroups() {
		all = append(all, group.settings...)
	}
	return all
}

// loadWith loads the settings from args, whose NAME=value entries are the only variables set.
func loadWith(t *testing.T, args ...string) (*config, error) {
	t.Helper()
	for _, s := range allSettings() {
		for _, name := range s.variableNames() {
			t.Setenv(name, "")
		}
	}
	var flags []string
	for _, arg := range args {
		if name, value, _ := strings.Cut(arg, "="); strings.HasPrefix(arg, "-") {
			flags = append(flags, arg)
		} else {
			t.Setenv(name, value)
		}
	}
	c, root := &config{}, &cobra.Command{}
	declareSettings(root, c.settingGroups())
	if err := root.ParseFlags(flags); err != nil {
		return nil, err
	}
	return c, c.load(root)
}

func mustLoad(t *testing.T, args ...string) *config {
	t.Helper()
	c, err := loadWith(t, args...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestPrecedence(t *testing.T) {
	file := "--config=" + save(t, t.TempDir(), "s.yaml", "timeout: 3s")
	for want, args := range map[time.Duration][]string{
		time.Second:     {file, "RUN_SCRIPT_TIMEOUT=2000", "--timeout=1s"},
		2 * time.Second: {file, "RUN_SCRIPT_TIMEOUT= 2000 ", "--timeout="},
		3 * time.Second: {file, "RUN_SCRIPT_TIMEOUT= "},
		0:               {"RUN_SCRIPT_TIMEOUT="},
	} {
		if got := mustLoad(t, args...).sandbox.Limits.Timeout; got != want {
			t.Errorf("%v: got %v", args, got)
		}
	}
}

func TestValues(t *testing.T) {
	home := t.TempDir()
	c := mustLoad(t, "HOME="+home, "USERPROFILE="+home, "JS_SANDBOX_OUTPUT_DIR=$HOME/my files",
		"NODE_CONTAINER_TIMEOUT=90",
		"SANDBOX_MEMORY_LIMIT=1.5G", "SANDBOX_CPU_LIMIT=0.5", "SANDBOX_BACKEND=WASM", "--fuel=1e9",
		"--quick-fuel=never", "--max-output=2 KiB",
		"--allow-net=A.example.com, b.example.com:443,", "--allow-net=public", "--allow-env", "--allow-read=~",
		"--min-release-age=3d", "--listen=9000")
	got := []any{c.filesDir, c.sandbox.SessionTTL, c.sandbox.Limits, c.sandbox.Route, c.sandbox.QuickFuel,
		c.permissions, c.npm.MinReleaseAge, c.listen}
	want := []any{
		filepath.Join(home, "my files"), 90 * time.Second,
		job.Limits{Memory: 3 << 29, CPUs: 0.5, Fuel: 1e9, Output: 2048}, job.RouteWasm, int64(-1),
		job.Permissions{Net: []string{"a.example.com", "b.example.com:443", "public"}, Read: []string{home},
			Env: []string{"all"}}, 72 * time.Hour, "127.0.0.1:9000",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestBadValuesNameTheSettingAndAnExample(t *testing.T) {
	for _, arg := range []string{
		"SANDBOX_MEMORY_LIMIT=lots", "SANDBOX_MEMORY_LIMIT=512", "--memory=1e30g", "RUN_SCRIPT_TIMEOUT=-1",
		"--timeout=0", "--timeout=5 parsecs",
		"--timeout=NaN", "--cpus=0", "--cpus=Inf", "--backend=v8", "--fuel=1.5", "--tools=[", "--tools=,",
		"--allow-net=host:port", "--allow-net=none,public",
		"--allow-env=A=b", "--listen=here", "--listen=:99999", "--npm-registry=ftp://x", "--max-processes=2",
		"--install-scripts=maybe", "FILES_DIR=settings_test.go",
	} {
		name, _, _ := strings.Cut(arg, "=")
		if _, err := loadWith(t, arg); err == nil {
			t.Errorf("%s was accepted", arg)
		} else {
			wantAll(t, err.Error(), name, "Example: --")
		}
	}
	if _, err := loadWith(t, "SANDBOX_TOKEN=top secret"); err == nil || strings.Contains(err.Error(), "top secret") {
		t.Errorf("a bad token: %v", err)
	}
}

func TestEverySettingIsDocumentedAndItsExampleIsGood(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range allSettings() {
		if !strings.Contains(string(page), "`--"+s.flag+"`") {
			t.Errorf("docs/settings.md lacks --%s", s.flag)
		}
		for _, name := range s.variables {
			wantAll(t, string(page), "`"+name+"`")
		}
		if err := s.parse.set(given{text: s.example}); err != nil && s.flag != "token" {
			t.Errorf("--%s=%s: %v", s.flag, s.example, err)
		}
	}
}

func TestSettingsFilesAsPeopleSaveThem(t *testing.T) {
	encodings := map[string]func(string) (string, error){
		"plain":    func(text string) (string, error) { return text, nil },
		"CRLF":     func(text string) (string, error) { return strings.ReplaceAll(text, "\n", " \r\n"), nil },
		"BOM":      unicode.UTF8BOM.NewEncoder().String,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
	}
	for name, text := range map[string]string{
		"s.yaml": "# ours\nTimeout: 5s\nfiles_dir: ' données '\nallow-net: [a.example.com, b.example.com]\nfuel: " +
			"2000000000\n",
		"S.JSON": "{\n\t// ours\n\t\" timeout \": 5000, \"filesDir\": \"données\",\n\t\"ALLOW_NET\": " +
			"\"a.example.com, b.example.com\", \"fuel\": 2e9,\n}\n",
		"s.toml": "timeout = '5s'\nfiles-dir = 'données'\nallow-net = ['a.example.com', " +
			"'b.example.com']\nfuel = 2_000_000_000\n",
		".env": "RUN_SCRIPT_TIMEOUT=5000\nFILES_DIR=données\nSANDBOX_ALLOW_NET=a.example.com," +
			"b.example.com\nSANDBOX_FUEL=2e9\n",
		"config": "timeout = 5s\nfiles_dir = données\nallow_net = a.example.com,b.example.com\nfuel = 2e9\n",
	} {
		for encoding, encode := range encodings {
			dir := t.TempDir()
			encoded, _ := encode(text)
			file := save(t, dir, name, encoded)
			c, err := loadWith(t, "SANDBOX_CONFIG="+file)
			if err != nil {
				t.Errorf("%s in %s: %v", name, encoding, err)
				continue
			}
			if c.sandbox.Limits != (job.Limits{Timeout: 5 * time.Second, Fuel: 2e9}) ||
				c.filesDir != filepath.Join(dir, "données") ||
				!slices.Equal(c.permissions.Net, []string{"a.example.com", "b.example.com"}) ||
				!slices.Contains(c.sandbox.SecretPaths, file) {
				t.Errorf("%s in %s: %+v, %s, %v", name, encoding, c.sandbox.Limits, c.filesDir, c.permissions.Net)
			}
		}
	}
	if c := mustLoad(t, "--config="+save(t, t.TempDir(), "s.yaml",
		"allow-net: []")); !slices.Equal(c.scriptPermissions().Net, []string{job.None}) {
		t.Errorf("an empty list grants %v", c.scriptPermissions().Net)
	}
}

func TestMistakesInASettingsFile(t *testing.T) {
	for text, want := range map[string]string{
		"timout: 5s":                       `unknown setting "timout"`,
		"timeout: soon":                    `"soon" for timeout in`,
		"timeout: 1s\nTIMEOUT: 2s":         "set twice",
		"timeout: [1s, 2s]":                "plain value",
		"memory:\n  limit: 1g":             "plain value",
		"config: other.yaml":               "another settings file",
		"timeout: 1s\nmemory [1g\nfuel: 1": "line 2",
		"{\"timeout\": 1,\n\"memory\" }":   "line 2",
		`{"mcpServers": {}}`:               "--servers",
	} {
		_, err := loadWith(t, "--config="+save(t, t.TempDir(), "settings", text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
	if _, err := loadWith(t, "--config=missing.yaml"); err == nil || !strings.Contains(err.Error(), "--config") {
		t.Errorf("a missing file: %v", err)
	}
}

func FuzzSettingsFile(f *testing.F) {
	for _, seed := range []string{"timeout: 5s\nmemory: 1g", `{"allow-net": ["a.b:1"], /**/}`, "FILES_DIR=~/a",
		"fuel = 1e400", "\xff\xfea\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := &config{}
		settings := slices.Concat(c.generalSettings(), c.permissionSettings(), c.limitSettings(), c.httpSettings())
		values, _ := parseSettings("settings", data, settings)
		for _, s := range settings {
			if value := values[s.flag]; value.text != "" {
				_ = s.parse.set(value)
			}
		}
		if l := c.sandbox.Limits; l.Timeout < 0 || min(l.Memory, l.Fuel, l.Disk) < 0 ||
			min(l.Code, l.Output, l.Files) < 0 || !(l.CPUs >= 0) {
			t.Errorf("limits %+v", l)
		}
	})
}

func TestAStarGrantsAll(t *testing.T) {
	file := save(t, t.TempDir(), "s.yaml", "allow-write: '*'\n")
	all := []string{job.All}
	got := mustLoad(t, "--config="+file, "--allow-read=*", "--allow-net=*", "SANDBOX_ALLOW_ENV=*").permissions
	if !reflect.DeepEqual(got, job.Permissions{Net: all, Read: all, Write: all, Env: all}) {
		t.Errorf("got %+v", got)
	}
}

func TestHelpKeepsFlagsApartFromTheirDescriptions(t *testing.T) {
	help := succeed(t, program(t, "--no-server", "--help"))
	for _, s := range allSettings() {
		wantAll(t, help, s.synopsis()+"  ")
	}
}
