package jsandbox_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

// projectRegistry has word in three versions, and greet, whose command prints its word and its arguments.
func projectRegistry(t *testing.T) npm.Options {
	word := func(version string) npmtest.Package {
		return npmtest.Package{Name: "word", Version: version,
			Files: map[string]string{"index.js": "module.exports = 'word " + version + "'"}}
	}
	registry := npmtest.New(t, word("1.0.0"), word("1.1.0"), word("2.0.0"),
		npmtest.Package{Name: "native", Files: map[string]string{"binding.gyp": "{}"}},
		npmtest.Package{
			Name: "greet", Dependencies: map[string]string{"word": "^1"}, Manifest: map[string]any{"bin": "cli.js"},
			Files: map[string]string{
				"cli.js": "#!/usr/bin/env node\nconsole.log(require('word'), process.argv.slice(2))",
			},
		})
	return npm.Options{Registry: registry.URL, CacheDir: t.TempDir(), ConfigFiles: []string{}, Environ: []string{}}
}

func TestNpmInASession(t *testing.T) {
	session := openSession(t, sandboxWithNpm(t, projectRegistry(t)), jsandbox.SessionOptions{})
	mustExec(t, session, "npx -y greet --loud && test ! -e package.json", "word 1.1.0 [ '--loud' ]")
	for _, folder := range []string{"/workspace", "/workspace/app", "/tmp/other"} {
		in := func(text string, parts ...string) {
			t.Helper()
			mustExec(t, session, "mkdir -p "+folder+" && cd "+folder+" && "+text, parts...)
		}
		in("npm init -y", `"name": "`+filepath.Base(folder)+`"`, `&& exit 1`)
		in("npm install word && npm i -D greet && node -p 'require(\"word\")'", "added 1 package", "added 2 packages",
			"word 2.0.0")
		in("npm ls; npm pkg get dependencies.word", "├── greet@1.0.0\n└── word@2.0.0\n", `"^2.0.0"`)
		in(`npm pkg set scripts.pretest='echo $npm_lifecycle_event' scripts.test=greet && npm test -- 'a b' "it's"`,
			"pretest\n\n> "+filepath.Base(folder)+"@1.0.0 test\n> greet a b it's\n\nword 1.1.0 [ 'a b', \"it's\" ]\n")
		in("npm ls --all; npm ls word --json | tr -d ' \\n'", "├─┬ greet@1.0.0\n│ └── word@1.1.0\n└── word@2.0.0\n",
			`"greet":{"version":"1.0.0","dependencies":{"word":{"version":"1.1.0"}}}`)
		in("rm -rf node_modules && test ! -e node_modules/greet && npm ci", "added 3 packages")
		in("npx greet 1 && node_modules/.bin/greet 2 && ls node_modules/.bin", "[ '1' ]", "[ '2' ]\ngreet\n")
		in(`node -p 'Object.entries(require("./package-lock.json").packages)
			.map(([at, p]) => [at, p.version, p.dev])+""'`,
			"node_modules/greet,1.0.0,true,node_modules/greet/node_modules/word,1.1.0,true,node_modules/word,2.0.0,\n")
		in("node --run test -- c", "word 1.1.0 [ 'c' ]")
		in("npm uninstall greet && ls node_modules; npm run absent 2>&1; echo $?", "removed 2 packages", "\nword\n",
			"Missing script: \"absent\"", "\n1\n")
	}
	result, _ := session.Run(t.Context(), jsandbox.Job{Code: "console.log(require('word'))"})
	wantOutput(t, result, "word 2.0.0\n")

	mustExec(t, session, `mkdir locked && cd locked
		printf '\357\273\277{\r\n\t"dependencies": { "word": "^1" }\r\n}' > package.json
		echo '{ "packages": { "node_modules/word": { "version": "1.0.0", "resolved": "unused" } } }' > package-lock.json
		npm ci && node -p 'require("word")' && npm i -s greet && cat package.json && npx greet`,
		"word 1.0.0\n{\r\n\t\"dependencies\": {\r\n\t\t\"greet\": \"^1.0.0\",\r\n", "word 1.0.0 []")
	mustExec(t, session, "cd locked && npm update && npx greet && npm pkg set dependencies.word=2 && ! npm ci 2>&1",
		"word 1.1.0 []", "Missing: word@2.0.0 from lock file")
	mustExec(t, session, `mkdir own && cd own && npm init -ys --init-type=module && npm i -sD --legacy-peer-deps word
		npm cache clean --force && printf '#!/usr/bin/env node\nconsole.log(import.meta.main)' > cli.js
		npm pkg set bin.greet=cli.js devDependencies.a=1 && npx greet && jq -c .devDependencies package.json`,
		"true\n"+`{"a":"1","word":"^2.0.0"}`)
	mustExec(t, session, "npm install absent 2>&1; npm pkg get dependencies", "not in the registry",
		"{\n  \"word\": \"^2.0.0\"\n}")
	for text, feature := range map[string]string{
		"npm install user/repository": "outside the registry",
		"npm install --workspaces":    "the flag --workspaces of npm",
	} {
		result, _ := session.Exec(t.Context(), jsandbox.Command{Text: text})
		wantCode(t, result, job.CodeUnsupported, feature)
	}
	// With nowhere to move to, a package with compiled code is installed, and the session goes on.
	result = mustExec(t, session, "npm install native")
	if !slices.Contains(result.Unsupported, "the native module native") {
		t.Errorf("got %+v", result)
	}
	result, _ = session.Exec(t.Context(),
		jsandbox.Command{Text: "npm pkg set scripts.loop='npm run loop'; npm run loop"})
	wantCode(t, result, job.CodeLimit, "processes")
}

func TestNpmEndsWithTheNetwork(t *testing.T) {
	session := openSession(t, sandboxWithNpm(t, projectRegistry(t)),
		jsandbox.SessionOptions{FilesDir: folderWithSecret(t)})
	mustExec(t, session, "npm install word")
	mustExec(t, session, `npm install "$(cat files/secret.csv)" 2>&1; node -p 'require("word")'`,
		"ended when this session read", "word 2.0.0")
}

func TestTheUsualToolsOfAProjectRun(t *testing.T) {
	if testing.Short() {
		t.Skip("it installs some hundred packages")
	}
	session := openSession(t, sandboxWithRealRegistry(t), jsandbox.SessionOptions{})
	mustExec(t, session, "npm init -y && npm install -D jest@29 prettier@3 eslint@9 execa@9", "added")
	mustExec(t, session, `echo 'test("adds", () => expect([1 + 1]).toEqual([2]))' > a.test.js; npx jest 2>&1`,
		"1 passed")
	mustExec(t, session, "echo 'let  a={b:1}' > b.js; npx prettier b.js", "let a = { b: 1 };")
	mustExec(t, session, `echo 'module.exports = [{ rules: { "no-unused-vars": 1 } }]' > eslint.config.js
		npx eslint b.js`, "'a' is assigned a value but never used")
	mustExec(t, session, `echo 'import * as e from "execa"; await e.sendMessage(await e.getOneMessage() + 1)' > c.mjs
		echo 'import { execa, execaNode } from "execa";
			const child = execaNode("c.mjs");
			await child.sendMessage(41);
			console.log(await child.getOneMessage(),
				(await execa("echo", ["a"]).pipe("tr", ["a", "b"])).stdout)' > d.mjs
		node d.mjs`,
		"42 b")
}

func sandboxWithDockerAndNpm(t *testing.T, route job.Route) *jsandbox.Sandbox {
	installer, err := npm.New(projectRegistry(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = installer.Close() })
	docker := dockertest.Backend(t, containers.Options{WarmFor: -1})
	return newSandbox(t,
		jsandbox.Options{Route: route, Installer: installer, Docker: docker, Image: dockertest.Image()})
}

func TestACommandThatNeedsDockerMovesTheSessionOnce(t *testing.T) {
	dir := t.TempDir()
	session := openSession(t, sandboxWithDockerAndNpm(t, job.RouteAuto), jsandbox.SessionOptions{FilesDir: dir})
	first := mustExec(t, session, "mkdir app; cd app; npm init -y; npm i greet; echo 0 > ../log; sleep 1000 &")
	moved := mustExec(t, session, `echo 1 | tee -a log files/log; node --v8-options > /dev/null
		cat log; cd app; node_modules/.bin/greet`)
	later := mustExec(t, session, "app/node_modules/.bin/greet again", "word 1.1.0 [ 'again' ]")
	compareLines(t, moved.Stdout, "1\n0\n1\nword 1.1.0 []\n")
	if saved, _ := os.ReadFile(filepath.Join(dir, "log")); string(saved) != "1\n" {
		t.Errorf("the user's file holds %q", saved)
	}
	if first.Backend != job.BackendWasm || moved.Reason != job.ReasonUnsupported || later.Reason != job.ReasonSession ||
		!strings.Contains(strings.Join(moved.Notes, ""), "its commands in the background") {
		t.Errorf("got %+v, %+v and %+v", first, moved, later)
	}
}

func TestAScriptNamedCjsIsCommonJS(t *testing.T) {
	for name, want := range map[string]string{"a.cjs": "sloppy\n", "a.CTS": "sloppy\n", "a.mjs": "strict\n"} {
		file := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(file, nil, 0o644); err != nil {
			t.Fatal(err)
		}
		wantOutput(t, run(t, jsandbox.Job{
			Code: `console.log((function () { return this })() ? 'sloppy' : 'strict')`, ScriptFile: file,
		}), want)
	}
}

func TestAScriptSeesTheFilesBesideIt(t *testing.T) {
	t.Run("wasm", func(t *testing.T) { testFilesBeside(t, sandboxWithNpm(t, projectRegistry(t))) })
	t.Run("docker", func(t *testing.T) { testFilesBeside(t, sandboxWithDockerAndNpm(t, job.RouteDocker)) })
}

func testFilesBeside(t *testing.T, s *jsandbox.Sandbox) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"package.json":      `{ "type": "module", "dependencies": { "word": "^1", "local": "file:../local" } }`,
		"package-lock.json": `{ "packages": { "node_modules/word": { "version": "1.0.0" } } }`,
		"main.js":           "", "lib/word.js": "export { default } from 'word'", "lib/.env": "x", "data.txt": "data",
		"secrets.js": "// x", ".npmrc": "x", "server.key": "x",
		"node_modules/word/index.js": "module.exports = 'the copy of the host'",
	} {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil || os.WriteFile(name, []byte(text), 0o644) != nil {
			t.Fatal(name, err)
		}
	}
	_ = os.Symlink(".npmrc", filepath.Join(dir, "alias")) // Windows may refuse.
	runWith := func(code string, permissions jsandbox.Permissions) *jsandbox.Result {
		result, _ := s.Run(t.Context(), jsandbox.Job{
			Code: "import fs from 'node:fs';" + code, ScriptFile: filepath.Join(dir, "main.js"),
			Permissions: permissions,
		})
		return result
	}
	wantOutput(t, runWith(`import word from './lib/word.js';
		console.log(word, fs.readFileSync('data.txt', 'utf8'), fs.readdirSync('lib'));
		console.log(['.npmrc', 'lib/.env', 'server.key', '.project/.npmrc', 'alias'].filter(fs.existsSync))`,
		jsandbox.Permissions{}), "word 1.0.0 data [ 'word.js' ]\n[]\n")

	// Its modules are part of the script, and its other files are the user's data.
	const fetchAfter = `; await fetch('http://site.invalid/').catch((e) => console.log(/ended when/.test(e.message)))`
	guarded := jsandbox.Permissions{Net: []string{"other.invalid"}, OfflineAfterRead: true}
	wantOutput(t, runWith("import './lib/word.js'"+fetchAfter, guarded), "false\n")
	wantOutput(t, runWith("fs.readFileSync('data.txt')"+fetchAfter, guarded), "true\n")
	wantOutput(t, runWith("import './secrets.js'"+fetchAfter, guarded), "true\n")
	guarded.Write = []string{dir}
	wantOutput(t, runWith(`fs.renameSync('.project/data.txt', '.project/data.js'); fs.readFileSync('.project/data.js');
		fs.renameSync('.project/data.js', '.project/data.txt')`+fetchAfter, guarded), "true\n")

	const write = "fs.writeFileSync('data.txt', 'changed')"
	wantCode(t, runWith(write, jsandbox.Permissions{}), job.CodePermission, "beside the script")
	before, _ := os.ReadFile(filepath.Join(dir, "data.txt"))
	wantOutput(t, runWith(write, jsandbox.Permissions{Write: []string{dir}}), "")
	if after, _ := os.ReadFile(filepath.Join(dir, "data.txt")); string(before) != "data" || string(after) != "changed" {
		t.Errorf("the file held %q, and then %q", before, after)
	}
}

func TestAScriptInTheHomeFolderSeesNoFolders(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	if err := os.Mkdir(filepath.Join(home, "Library"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"main.js", "data.txt", "Library/cookies.js"} {
		if err := os.WriteFile(filepath.Join(home, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	wantOutput(t, run(t, jsandbox.Job{ScriptFile: filepath.Join(home, "main.js"), Code: `
		console.log(['data.txt', 'Library', '.project/Library/cookies.js'].filter(require('fs').existsSync))`}),
		"[ 'data.txt' ]\n")
}
