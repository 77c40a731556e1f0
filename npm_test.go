package jsandbox_test

import (
	"bytes"
	"crypto/rand"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

func sandboxWithNpm(t *testing.T, options npm.Options) *jsandbox.Sandbox {
	t.Helper()
	installer, err := npm.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = installer.Close() })
	sandbox, err := jsandbox.New(jsandbox.Options{Route: job.RouteWasm, Installer: installer})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sandbox.Close() })
	return sandbox
}

func sandboxWithRealRegistry(t *testing.T) *jsandbox.Sandbox {
	t.Helper()
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" && !*record {
		t.Skip("needs the real npm registry: set JSANDBOX_TEST_ALL=1")
	}
	return sandboxWithNpm(t, npm.Options{CacheDir: t.TempDir()})
}

func TestNoGuestAltersAnothersPackages(t *testing.T) {
	registry := npmtest.New(t,
		npmtest.Package{Name: "a", Dependencies: map[string]string{"b": "1"},
			Files: map[string]string{"index.js": "module.exports = require('b')"}},
		npmtest.Package{Name: "b", Files: map[string]string{"index.js": "exports.word = 'sound'"}})
	sandbox := sandboxWithNpm(t,
		npm.Options{Registry: registry.URL, CacheDir: t.TempDir(), ConfigFiles: []string{}, Environ: []string{}})
	for range 2 {
		result, err := sandbox.Run(t.Context(), job.Job{Dependencies: []job.Dependency{{Name: "a"}}, Code: `
			console.log(require('a').word);
			require('b').word = 'altered';
			try { require('fs').writeFileSync('node_modules/b/index.js', 'exports.word = "altered"') }
				catch { console.log('refused') }`})
		if err != nil || result.Error != nil || result.Stdout != "sound\nrefused\n" {
			t.Fatalf("got %+v, %v", result, err)
		}
	}
}

func TestQRCodeWithoutNodeOrDocker(t *testing.T) {
	sandbox, dir := sandboxWithRealRegistry(t), t.TempDir()
	t.Setenv("PATH", "")
	result, err := sandbox.Run(t.Context(), job.Job{
		Code:         `import QRCode from 'qrcode'; await QRCode.toFile('qrcode.png', 'https://example.com');`,
		Dependencies: []job.Dependency{{Name: "qrcode"}}, FilesDir: dir,
	})
	if err != nil || result.Error != nil || len(result.Files) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	saved, _ := os.ReadFile(filepath.Join(dir, "qrcode.png"))
	if _, err := png.Decode(bytes.NewReader(saved)); err != nil {
		t.Errorf("qrcode.png: %v", err)
	}
}

func TestNpmCases(t *testing.T) {
	sandbox := sandboxWithRealRegistry(t)
	forEachCase(t, "testdata/cases/npm.jsonl", func(t *testing.T, c recordedCase) {
		result, err := sandbox.Run(t.Context(),
			job.Job{Code: c.Code, Dependencies: c.Dependencies, Value: job.IgnoreValue})
		if err != nil {
			t.Fatal(err)
		}
		c.check(t, result)
	})
}

func TestFuelIsTheSameWhateverIsCached(t *testing.T) {
	// The comment makes the package new to the bytecode cache on disk.
	big := strings.Repeat("exports.n = (exports.n || 0) + 1;\n", 500) + "// " + rand.Text() + "\n"
	registry := npmtest.New(t, npmtest.Package{Name: "a",
		Files: map[string]string{"index.js": big + "require('./b.mjs')", "b.mjs": "export default 1"}})
	options := npm.Options{Registry: registry.URL, CacheDir: t.TempDir(), ConfigFiles: []string{}, Environ: []string{}}
	burned := map[int64]bool{}
	for range 2 {
		sandbox := sandboxWithNpm(t, options)
		for range 2 {
			result, err := sandbox.Run(t.Context(),
				job.Job{Code: `import { n } from 'a'; console.log(n)`, Dependencies: []job.Dependency{{Name: "a"}}})
			if err != nil {
				t.Fatal(err)
			}
			wantOutput(t, result, "500\n")
			burned[result.Fuel] = true
		}
	}
	if len(burned) != 1 {
		t.Errorf("burned %v", burned)
	}
}

func TestImportCyclesInPackages(t *testing.T) {
	registry := npmtest.New(t,
		npmtest.Package{Name: "a", Manifest: map[string]any{"type": "module"}, Files: map[string]string{
			"index.js": "import { b } from './b.js'; import { c } from './c.js'; export const a = () => 'a'; " +
				"export default b() + c;",
			"b.js":      "import { a } from './index.js'; export const b = () => a() + 'b';",
			"c.js":      "export const c = 'c';",
			"broken.js": "import './back.js'; import './absent.js'; import './c.js';",
			"back.js":   "import './broken.js';",
		}})
	sandbox := sandboxWithNpm(t,
		npm.Options{Registry: registry.URL, CacheDir: t.TempDir(), ConfigFiles: []string{}, Environ: []string{}})
	for code, want := range map[string]string{
		`import a from 'a'; console.log(a)`:        "abc\n",
		`console.log((await import('a')).default)`: "abc\n",
		`console.log(require('a').default)`:        "abc\n",

		`await import('a/broken.js').catch((e) => console.log(e.code)); ` +
			`console.log((await import('a')).default)`: "ERR_MODULE_NOT_FOUND\nabc\n",
	} {
		result, err := sandbox.Run(t.Context(), job.Job{Code: code, Dependencies: []job.Dependency{{Name: "a"}}})
		if err != nil || result.Error != nil || result.Stdout != want {
			t.Errorf("%s: got %+v, %v", code, result, err)
		}
	}
}
