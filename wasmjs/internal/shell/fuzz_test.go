package shell_test

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
)

// fuzz runs a script with $(<input) as what is being fuzzed. It may fail or reach a limit, but must not panic,
// hang, or leave memory reserved. The seeds are given, or else quoted in a file of testdata.
func fuzz(f *testing.F, script, source string, seeds ...string) {
	content, _ := os.ReadFile("testdata/" + source)
	for i, quoted := range regexp.MustCompile(`'([^']+)'`).FindAllStringSubmatch(string(content), -1) {
		if i%3 == 0 {
			seeds = append(seeds, quoted[1])
		}
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		s := newSandbox(t, workspace.Config{})
		s.maxFuel, s.maxMemory = 1e6, 32<<20
		s.files().plant(t, workDir, tree{"text": sampleTree["fruit.txt"], "json": sampleTree["data.json"]})
		must(t, s.FS.WriteFile(workDir+"/input", []byte(input), 0o644))
		defer time.AfterFunc(200*time.Millisecond, func() { s.stop(context.Canceled) }).Stop() // It may sleep.
		got := s.run(script)
		s.stop(context.Canceled)
		if s.settle(); strings.Contains(got.stderr, "sh: internal error") || s.memory.Load() != 0 {
			t.Errorf("got %+v, and %d bytes left reserved", got, s.memory.Load())
		}
	})
}

func FuzzShell(f *testing.F) {
	content, err := os.ReadFile("testdata/language.sh")
	must(f, err)
	fuzz(f, ". ./input", "", strings.Split(string(content), "\n")[:35]...)
}

func FuzzAwk(f *testing.F) { fuzz(f, "awk -f input text", "awk.sh") }
func FuzzSed(f *testing.F) { fuzz(f, "sed -f input text; sed -Ef input text", "sed.sh") }
func FuzzJq(f *testing.F)  { fuzz(f, "jq -f input json", "jq.sh") }

func FuzzJSON(f *testing.F) {
	fuzz(f, "jq -S . input", "", sampleTree["data.json"], `"\ud83d\ude00\n" 1e3 -0.10 [[]] nul`)
}

func FuzzRegularExpressions(f *testing.F) {
	fuzz(f, "for d in G E P; do grep -o$d -f input text; done", "text.sh")
}

func FuzzPatch(f *testing.F) {
	fuzz(f, "patch text input; patch -R -p1 < input", "",
		"--- a/text\n+++ b/text\n@@ -1,3 +1,3 @@\n banana 3 yellow\n-apple 10 red\n+x\n\\ No newline\n cherry 25 red\n",
		"--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+a\n")
}

// FuzzArguments has one argument a line, and covers the small languages of the other commands.
func FuzzArguments(f *testing.F) {
	fuzz(f, `mapfile -t args < input; echo "${args[1]}" | "${args[@]}"`, "",
		"bc\n-l", "sh\n-c\necho 'scale=2; x=(1+2.5)^2/-3; sqrt(x*x)%2' | bc", "printf\n%5.2f %s\\x41\n1",
		"find\n.\n(\n-name\n*t\n-o\n-size\n+1k\n)\n-printf\n%p", "date\n-d\n2024-01-02 +1 day\n+%F",
		"tr\n-s\na-c[:digit:]\n[x*]", "sort\n-k2.1,3nr\ntext", "cut\n-d \n-f1,3-\ntext", "expr\n1\n+\n2",
		"chmod\nu+x,go=r\ntext", "tar\ncvzf\nt\n-C\n.\n--exclude=j*\n.", "diff\n-uwB\ntext\njson",
		"curl\n-w\n%{http_code}\\n\n-F\na=@text;type=b\n-H\nA: b\n-b\ntext\nhttp://u:p@a.invalid/b?c")
}
