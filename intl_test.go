package jsandbox_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

var (
	intlCases = flag.Int("intl-cases", 150, "the number of random cases for each area of Intl")
	intlSeed  = flag.Int("intl-seed", 1, "the seed of the random cases of Intl")
)

// needNodeWithOurICU skips a test unless the node on PATH has the locale data that the tables were made from.
func needNodeWithOurICU(t *testing.T) {
	t.Helper()
	var manifest struct{ Config struct{ ICU string } }
	data, err := os.ReadFile("wasmjs/internal/intl/generate/package.json")
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		t.Fatal("cannot read the generator's package.json", err)
	}
	version, err := exec.CommandContext(t.Context(), "node", "-p", "process.versions.icu").Output()
	if err == nil && strings.TrimSpace(string(version)) == manifest.Config.ICU {
		return
	}
	if os.Getenv("JSANDBOX_TEST_ALL") == "1" {
		t.Fatalf("needs Node 24 with ICU %s", manifest.Config.ICU)
	}
	t.Skipf("needs Node 24 with ICU %s", manifest.Config.ICU)
}

// TestIntlBesideNode runs seeded random uses of Intl in the engine and under Node. Each must give Node's result or say
// that it is unsupported, and few may do the latter.
func TestIntlBesideNode(t *testing.T) {
	t.Parallel()
	needNodeWithOurICU(t)
	script, err := os.ReadFile("testdata/intl/random.js")
	if err != nil {
		t.Fatal(err)
	}
	const areas = "dates dateRanges zones localTimes numbers numberRanges plurals relativeTimes lists durations " +
		"names locales collation segments"
	for area := range strings.FieldsSeq(areas) {
		t.Run(area, func(t *testing.T) {
			t.Parallel()
			code := fmt.Sprintf("const [area, count, seed] = [%q, %d, %d];\n%s", area, *intlCases, *intlSeed, script)
			want, failed, _ := underNode(t, code)
			result := run(t, jsandbox.Job{Code: code, Value: job.IgnoreValue, Limits: jsandbox.Limits{Output: 1 << 26}})
			if failed || result.Error != nil {
				t.Fatalf("the script fails under Node (%v) or in the engine (%v)", failed, result.Error)
			}
			lines, wantLines := strings.Split(result.Stdout, "\n"), strings.Split(want, "\n")
			unsupported := 0
			for i, line := range lines[:min(len(lines), len(wantLines))] {
				if strings.Contains(line, " => unsupported: ") {
					lines[i] = wantLines[i]
					unsupported++
				}
			}
			compareLines(t, strings.Join(lines, "\n"), want)
			if len(lines) < *intlCases || unsupported*100 > 7*len(lines) {
				t.Errorf("%d of %d results are unsupported", unsupported, len(lines))
			}
		})
	}
}

func TestWhatIntlLacksSignals(t *testing.T) {
	t.Parallel()
	const words = `new Intl.Segmenter('en', { granularity: 'word' }).segment`
	for feature, code := range map[string]string{
		"katakana":         words + `('サーバーエラー')`,
		"Thai":             words + `('ภาษาไทย')`,
		"variant":          `new Intl.DisplayNames('en', { type: 'language' }).of('de-1996')`,
		"chinese":          `new Date('2200-01-01').toLocaleDateString('en', { calendar: 'chinese' })`,
		"en-US-u-va-posix": `(1).toLocaleString('en-US-u-va-posix')`,
		"1024 KiB":         `'é'.repeat(1e6).localeCompare('è')`,
	} {
		wantCode(t, run(t, jsandbox.Job{Code: code}), job.CodeUnsupported, feature)
	}
}
