package jsandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

func TestEveryDeadEndNamesTheNextMove(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"Sales 2024.csv", "raw/people.json"} {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	read := func(name string) string { return `require('fs').readFileSync('` + filepath.ToSlash(name) + `')` }
	cases := map[string]string{
		read("Sales 2024.csv"):                          "Did you mean files/Sales 2024.csv?",
		read("files/sales-2024.csv"):                    "Did you mean files/Sales 2024.csv?",
		read("files/people.csv"):                        "Did you mean files/raw/people.json?",
		`require('./people.json')`:                      "Did you mean files/raw/people.json?",
		read("unheard-of.txt"):                          "The user's files are under files/",
		`require('fs').writeFileSync('out/a.txt', 'a')`: `fs.mkdirSync("out"`,
		`class A { @((a, b) => b.x.y) m() {} }`:         "// @experimentalDecorators",
		`import 'npm:lodash@4'`:                         "dependencies",
		`require('npm:lodash')`:                         "dependencies",
		`import 'lodash'`:                               "dependencies",
		`const n = 6; n * 7`:                            "pass it to console.log()",
		`require('os'); return 1`:                       "pass it to console.log()",
		`import 'node:os'; return 1`:                    "console.log()",
		`async function main() { console.log(1); }`:     "defines main but never calls it",
		`const report = async () => console.log(1);`:    "defines report but never calls it",
		`function f() { console.log(1); } f()`:          "",
		`let unused;`:                                   "",
	}
	cases[`require('http2').createServer()`] = "Use node:http or fetch"
	cases[`require('child_process').execSync('python3 a.py')`] = "Write that step in JavaScript"
	caught := func(name, handler string) string { return "try { " + read(name) + " } catch (e) { " + handler + " }" }
	for _, code := range []string{
		read("/mnt/data/people.json"),
		caught("people.json", "console.error(e)"),
		caught("people.json", "console.log(e.message); process.exit(1)"),
		`require('child_process').spawnSync('cat', ['people.json'], { stdio: 'inherit' })`,
	} {
		cases[code] = "Did you mean files/raw/people.json?"
	}
	cases[caught("unheard-of.txt", "console.error(e)")] = ""
	cases[`const n = 1; function go() { console.log(n); }`] = "defines go but never calls it"
	for code, want := range map[string]string{
		read("files/sales.csv"):                                 "Did you mean files/Sales 2024.csv?",
		`require('fs').readFileSync('C:\\me\\people.json')`:     "Did you mean files/raw/people.json?",
		read("/mnt/data/unheard-of.txt"):                        "The user's files are under files/",
		`require('fs').writeFileSync('/mnt/outputs/a.txt', '')`: "write to files/a.txt",
		`import '@a/b@4/c'`:                                     `{"name": "@a/b", "version": "4"}`,
		`import('dayjs').catch(console.error)`:                  `{"name": "dayjs"}`,
		`fs.readFileSync('a')`:                                  "import fs from 'node:fs'",
		`crypto.createHash('md5')`:                              "from 'node:crypto'",
		`print(1)`:                                              "console.log()",
		`async () => { console.log(1) }`:                        "nothing calls its function",
		`export default async function () { console.log(1) }`:   "nothing calls its function",
		`function solve(n) { return n && solve(n - 1) }`:        "console.log(await solve())",
	} {
		cases[code] = want
	}
	wantCode(t, run(t, jsandbox.Job{Code: `await Promise.any([Promise.reject(new RangeError('first'))])`}),
		job.CodeException, "[errors]: RangeError: first")
	cases[`Deno.readTextFile('a')`] = "node:fs"
	cases[`new (require('node:sqlite').DatabaseSync)('a/b.db')`] = "The folder must exist"
	if filepath.Separator == '/' {
		cases[read(filepath.Join(dir, "raw", "people.json"))] = "files/raw/people.json"
		result := run(t, jsandbox.Job{Code: read("/srv/absent/a.csv"), FilesDir: "/srv/absent"})
		wantCode(t, result, job.CodePermission, "use files/a.csv")
	}
	early := run(t, jsandbox.Job{Code: `await fetch('http://localhost:3000')`})
	wantCode(t, early, job.CodePermission, `"localhost:3000" in Permissions.Net`)
	for code, want := range cases {
		result := run(t, jsandbox.Job{Code: code, FilesDir: dir, Value: job.IgnoreValue})
		got := strings.Join(result.Notes, "\n")
		if result.Error != nil {
			got += result.Error.Hint
		}
		if !strings.Contains(got, want) || want == "" && got != "" || strings.Contains(got, "\n") {
			t.Errorf("%s: got %q after %v, want %q", code, got, result.Error, want)
		}
	}
}
