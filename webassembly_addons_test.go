package jsandbox_test

import (
	"slices"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

func TestNativeAddonsWithoutDocker(t *testing.T) {
	// Like most, this loader tries the addon and then its WebAssembly build, and throws an error of its own.
	withAddon := func(name string, builds ...string) npmtest.Package {
		optional := map[string]string{"binary": "1"}
		for _, build := range builds {
			optional[build] = "1"
		}
		return npmtest.Package{Name: name, Manifest: map[string]any{"optionalDependencies": optional},
			Files: map[string]string{"index.js": `
				process.report.getReport().header.glibcVersionRuntime;
				let binding;
				try { binding = require('binary') } catch {}
				try { binding ??= require('` + name + `-wasm32-wasi') } catch {}
				if (!binding) throw new Error('Try installing again.');
				module.exports = { binding, fail() { throw new Error('Bad input.') } };`}}
	}
	registry := npmtest.New(t, withAddon("sharp"), withAddon("both", "both-wasm32-wasi"),
		npmtest.Package{Name: "binary", Manifest: map[string]any{"cpu": []string{"x64"}},
			Files: map[string]string{"index.js": "module.exports = require('./a.node')", "a.node": "\x7fELF"}},
		npmtest.Package{Name: "both-wasm32-wasi", Manifest: map[string]any{"cpu": []string{"wasm32"}},
			Files: map[string]string{"index.js": "module.exports = 'wasm'"}},
		npmtest.Package{Name: "watcher", Files: map[string]string{"index.js": "", "binding.gyp": "{}"},
			Manifest: map[string]any{"optionalDependencies": map[string]string{"watcher-linux-x64": "1"}}},
		npmtest.Package{Name: "watcher-linux-x64", Files: map[string]string{"a.node": "\x7fELF"}}, withAddon("rollup"),
		npmtest.Package{Name: "pdf-parse", Dependencies: map[string]string{"sharp": "1"},
			Files: map[string]string{"index.js": "try { require('sharp') } catch {}\nnew DOMMatrix()"}},
		npmtest.Package{Name: "bcrypt", Files: map[string]string{"index.js": "", "binding.gyp": "{}"}})
	s := sandboxWithNpm(t, npm.Options{
		Registry: registry.URL, CacheDir: t.TempDir(), ConfigFiles: []string{}, Environ: []string{},
	})
	use := func(name, code string) *jsandbox.Result {
		result, err := s.Run(t.Context(), job.Job{Code: code, Dependencies: []job.Dependency{{Name: name}}})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}

	result := use("both", `console.log(require('both').binding)`)
	if wantOutput(t, result, "wasm\n"); !slices.Equal(result.Unsupported, []string{"the native module binary/a.node"}) {
		t.Errorf("the fallback was not reported: %v", result.Unsupported)
	}
	wantCode(t, use("both", `require('both').fail()`), job.CodeException, "Bad input.")
	wantCode(t, use("sharp", `import 'sharp'`), job.CodeUnsupported, "binary/a.node", "use jimp", "sharp-wasm32-wasi")
	wantOutput(t, use("watcher", `console.log('never loaded')`), "never loaded\n")
	result = use("rollup", `try { require('rollup') } catch { throw new Error('No luck.') }`)
	if !slices.Contains(result.Notes, "In place of rollup, use @rollup/wasm-node.") {
		t.Errorf("the notes name no substitute: %q", result.Notes)
	}
	wantCode(t, use("pdf-parse", `require('pdf-parse')`), job.CodeUnsupported, "use unpdf", "DOMMatrix is not defined")
	wantCode(t, use("bcrypt", `require('bcrypt')`), job.CodeDockerUnavailable, "module bcrypt", "hash-wasm or bcryptjs")
}

// The other substitutes that package addons names are among the cases of data.jsonl.
func TestSubstitutesRun(t *testing.T) {
	s := sandboxWithRealRegistry(t)
	for dependency, code := range map[job.Dependency]string{
		{Name: "bcryptjs", Version: "3"}: `const { hashSync, compareSync } = require('bcryptjs');
			console.log(compareSync('a', hashSync('a', 4)))`,
		{Name: "jimp", Version: "1"}: `import { Jimp } from 'jimp';
			const red = new Jimp({ width: 8, height: 8, color: 0xff0000ff });
			const png = await red.resize({ w: 4 }).getBuffer('image/png');
			console.log((await Jimp.read(png)).getPixelColor(3, 3) === 0xff0000ff)`,
		{Name: "@rollup/wasm-node", Version: "4"}: `import { parseAst } from '@rollup/wasm-node/parseAst';
			console.log(parseAst('a + 1').body.length === 1)`,
		{Name: "unpdf", Version: "3"}: `import { extractText, getDocumentProxy } from 'unpdf';
			const pdf = '%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n' +
				'2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n' +
				'3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R' +
				'/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n' +
				'4 0 obj<</Length 25>>stream\nBT/F 9 Tf 9 9 Td(Hi)Tj ET\nendstream endobj\ntrailer<</Root 1 0 R>>';
			const document = await getDocumentProxy(new TextEncoder().encode(pdf), { verbosity: 0 });
			console.log((await extractText(document)).text[0] === 'Hi')`,
		// The writer depends on hyparquet.
		{Name: "hyparquet-writer", Version: "0.17.0"}: `import { parquetWriteBuffer } from 'hyparquet-writer';
			import { parquetReadObjects } from 'hyparquet';
			const file = parquetWriteBuffer({ columnData: [{ name: 'a', data: [7n] }] });
			console.log((await parquetReadObjects({ file }))[0].a === 7n)`,
		// The rest are no substitutes. One handles exceptions of C++, and one falls back on its own build for WASI.
		{Name: "@hpcc-js/wasm-graphviz", Version: "1.30.0"}: `import { Graphviz } from '@hpcc-js/wasm-graphviz';
			console.log((await Graphviz.load()).dot('digraph { a -> b }').includes('<polygon'))`,
		{Name: "@node-rs/xxhash",
			Version: "1.7.6"}: `console.log(require('@node-rs/xxhash').xxh32('a') === 0x550d7456)`,
	} {
		result, err := s.Run(t.Context(), job.Job{
			Code: code, Dependencies: []job.Dependency{dependency}, Limits: jsandbox.Limits{Timeout: 2 * time.Minute},
		})
		if err != nil {
			t.Fatal(err)
		}
		wantOutput(t, result, "true\n")
	}
}
