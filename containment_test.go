package jsandbox_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/extension"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

// withPackage returns a way to run scripts in one sandbox, with a package "a" of these files.
func withPackage(t *testing.T, manifest map[string]any, files map[string]string) func(code string) *jsandbox.Result {
	registry := npmtest.New(t, npmtest.Package{Name: "a", Manifest: manifest, Files: files})
	s := sandboxWithNpm(t,
		npm.Options{Registry: registry.URL, CacheDir: t.TempDir(), ConfigFiles: []string{}, Environ: []string{}})
	return func(code string) *jsandbox.Result {
		result, err := s.Run(t.Context(), job.Job{Code: code, Dependencies: []job.Dependency{{Name: "a"}}})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

func TestAScriptsFileIsNotCachedAsAPackages(t *testing.T) {
	run := withPackage(t, nil, map[string]string{"index.js": ""})
	for _, text := range []string{"first", "second"} {
		wantOutput(t, run(`require('fs').writeFileSync('own.cjs', 'console.log("`+text+`")');
			require.extensions['.js'](module, '/workspace/node_modules/a/../../own.cjs')`), text+"\n")
	}
}

func TestAJobWithoutDescriptorsSpoilsNoPackageForOthers(t *testing.T) {
	run := withPackage(t, map[string]any{"main": "right.js"},
		map[string]string{"index.js": "console.log('wrong')", "right.js": "console.log('right')"})
	run(`try { for (;;) require('fs').openSync('node_modules/a/index.js'); } catch {} require.resolve('a')`)
	wantOutput(t, run(`require('a')`), "right\n")
}

func TestFuelOwesNothingToTheJobBefore(t *testing.T) {
	const code = `function f(o) { let n = 0; for (let i = 0; i < 9; i++) n += i; return o.a.b + n; } try { f({}); ` +
		`} catch (e) { e.message; }`
	run(t, jsandbox.Job{Code: `try { null.x; } catch (e) { e.message; }`})
	first := run(t, jsandbox.Job{Code: code}).Fuel
	for range 20 {
		if again := run(t, jsandbox.Job{Code: code}).Fuel; again != first {
			t.Fatalf("burned %d, then %d", first, again)
		}
	}
}

func TestHostMemoryForAScriptIsCharged(t *testing.T) {
	big := strings.Repeat("x", 4<<20)
	for name, code := range map[string]string{
		"tokens": `fs.writeFileSync('a.cjs', ';'.repeat(3e6)); await import('./a.cjs')`,
		"package.json": `fs.mkdirSync('d'); fs.writeFileSync('d/package.json', ` +
			`'{"exports":[' + '0,'.repeat(1e6) + '0]}'); require('./d')`,
		"TypeScript":  `fs.writeFileSync('a.ts', 'type a=b;'.repeat(2e5)); await import('./a.ts')`,
		"descriptors": `for (;;) fs.openSync('index.js')`,
		"JSON": `JSON.stringify = () => '{"headers":[' + '[],'.repeat(1e6) + '[]]}'; ` +
			`await fetch('http://example.test/')`,
		"results": `for (let i = 0; i < 20; i++) big(); for (;;) {}`,
	} {
		t.Run(name, func(t *testing.T) {
			wantCode(t, run(t, jsandbox.Job{
				Code: "import fs from 'node:fs';" + code, Limits: jsandbox.Limits{Memory: 32 << 20},
				Functions: map[string]jsandbox.Function{"big": func(context.Context, []json.RawMessage) (any, error) {
					return big, nil
				}},
			}), job.CodeMemory)
		})
	}
}

func TestNativeStacksOfNestedCallsAreBounded(t *testing.T) {
	// A function that has `with` stays in the interpreter, whose native frames are the largest.
	const deep = `globalThis.deep = Function('n', 'with (Math) return n && deep(n - 1) + 1');`
	// Each level of calls through the host has a stack, which stays as large as it has been.
	wantCode(t, run(t, jsandbox.Job{Code: deep + `
		globalThis.level = (n) => { deep(3000); if (n) require('vm').runInThisContext('level(' + (n - 1) + ')'); };
			level(24)`,
	}), job.CodeLimit, "Maximum call stack size exceeded")
	wantOutput(t, run(t, jsandbox.Job{Code: `const f = () => f() + 1, overflow = () => { try { f();
		} catch (e) { console.log(e.name); } };
		globalThis.overflow = overflow; overflow();
		Promise.resolve().then(() => { overflow(); require('vm').runInThisContext('overflow()'); })`,
	}), strings.Repeat("RangeError\n", 3))
}

func TestHostileModulesAreOrdinaryErrors(t *testing.T) {
	for code, want := range map[string]string{
		`fs.writeFileSync('package.json', JSON.stringify({ imports: { '#*': './' + '*'.repeat(1e4) } }));
			require('#' + 'x'.repeat(1e4))`: "ERR_INVALID_PACKAGE_TARGET",
		`require.resolve('x', { paths: ['/a'.repeat(1e6)] })`:               "MODULE_NOT_FOUND",
		`fs.writeFileSync('a.ts', ' '.repeat(5e6)); await import('./a.ts')`: "ERR_SANDBOX_LIMIT",
		`await new Promise((_, fail) => http.get({ host: 'é'.repeat(2000) }).on('error', ` +
			`fail))`: "ENOTFOUND",
	} {
		wantOutput(t, run(t, jsandbox.Job{Code: `import fs from 'node:fs'; import http from 'node:http';
			try { ` + code + ` } catch (e) { console.log(e.code ?? e.name); }`}), want+"\n")
	}
}

// Each of these would take minutes if it could not be stopped.
func TestLongHostWorkEndsAtTheDeadline(t *testing.T) {
	for name, code := range map[string]string{
		"resolution": `const fs = require('fs');
			fs.writeFileSync('package.json', JSON.stringify({ imports: { '#a': Array(5e4).fill('x') } }));
				require('#a')`,
		"classes": `const unclosed = '[' + 'a'.repeat(32000); for (;;) try { RegExp(unclosed, 'v'); } catch {}`,
		// The two halves of the Thue-Morse sequence have one hash, in any polynomial scheme of 32 bits.
		"search": `let a = 'a', b = 'b'; for (let i = 0; i < 8; i++) [a, b] = [a + b, b + a];
			const haystack = Buffer.alloc(64 << 20, a), needle = Buffer.alloc(32 << 20, a);
			needle.write(b, needle.length - 256); haystack.lastIndexOf(needle)`,
	} {
		t.Run(name, func(t *testing.T) {
			wantCode(t, run(t, jsandbox.Job{Code: code, Limits: jsandbox.Limits{Timeout: 500 * time.Millisecond}}),
				job.CodeTimeout)
		})
	}
}

func TestPreparingCodeCountsAgainstTheTimeout(t *testing.T) {
	s := newSandbox(t, jsandbox.Options{Limits: jsandbox.Limits{Timeout: time.Nanosecond}})
	// With the syntax error at its end, only the wait for it can time out.
	result, err := s.Run(t.Context(), jsandbox.Job{Code: strings.Repeat("a;", 4e5) + ")"})
	if err != nil {
		t.Fatal(err)
	}
	wantCode(t, result, job.CodeTimeout)
}

// secretTools are tools whose configuration is in a file.
type secretTools string

func (path secretTools) ToolsDriver() job.Driver { return path }
func (secretTools) Name() string                 { return "secret" }

func (path secretTools) Open(context.Context, *job.Job, *source.Program) (*extension.Extension, error) {
	return &extension.Extension{SecretPaths: []string{string(path)}}, nil
}

func TestASessionHidesTheSecretsOfAJobsTools(t *testing.T) {
	dir := t.TempDir()
	secret := filepath.Join(dir, "servers.json")
	if err := os.WriteFile(secret, []byte("token"), 0o600); err != nil {
		t.Fatal(err)
	}
	session, err := sandbox.OpenSession(t.Context(), jsandbox.SessionOptions{FilesDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	result, err := session.Run(t.Context(),
		jsandbox.Job{Code: `require('fs').readFileSync('files/servers.json')`, Tools: secretTools(secret)})
	if err != nil {
		t.Fatal(err)
	}
	wantCode(t, result, job.CodePermission, "private to the host")
}

func TestAFunctionGetsNoMoreArgumentsThanACallCanHave(t *testing.T) {
	count := func(_ context.Context, args []json.RawMessage) (any, error) { return len(args), nil }
	wantOutput(t, run(t, jsandbox.Job{Functions: map[string]jsandbox.Function{"count": count}, Code: `
		console.log(await count('x'.repeat(2e5), null, 1));
		Array.prototype.toJSON = () => Array(1e5).fill(0);
		await count().catch((e) => console.log(e.message.includes('malformed')))`,
	}), "3\ntrue\n")
}

func TestALongDataURLIsNotCutShort(t *testing.T) {
	wantCode(t, run(t, jsandbox.Job{Code: `await import('data:text/javascript,' + ';'.repeat(7e4) + ` +
		`'console.log(1)')`}), job.CodeUnsupported, "data: URL")
}

func TestLongRunsOfSpacesAreSplitIntoSentences(t *testing.T) {
	const count = `const count = (text) => [...new Intl.Segmenter('en', { granularity: ` +
		`'sentence' }).segment(text)].length;`
	wantOutput(t,
		run(t, jsandbox.Job{Code: count + `console.log(count(('1' + ' '.repeat(200) + '\n').repeat(1000)))`}), "1000\n")
	wantOutput(t, run(t, jsandbox.Job{Code: count + `console.log(count('a.' + ' '.repeat(2e5) + '1'))`}), "2\n")
}
