package jsandbox_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// recordedCase is a model-written script, with what Node did for it.
type recordedCase struct {
	Name         string                `json:"name"`
	Area         string                `json:"area"`
	Code         string                `json:"code"`
	Dependencies []jsandbox.Dependency `json:"dependencies"`
	Stdout       string                `json:"stdout"`
	Fails        bool                  `json:"fails"`
	Files        []string              `json:"files"`
}

func readCases(t *testing.T, file string) (cases []recordedCase) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		cases = append(cases, recordedCase{})
		if err := json.Unmarshal(line, &cases[len(cases)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return cases
}

func (c recordedCase) check(t *testing.T, result *jsandbox.Result) {
	t.Helper()
	if failed := result.Error != nil; failed != c.Fails {
		t.Errorf("error %v, and under Node failure is %v", result.Error, c.Fails)
	}
	compareLines(t, result.Stdout, c.Stdout)
	for _, name := range c.Files {
		if !strings.HasPrefix(name, ".") &&
			!slices.ContainsFunc(result.Files, func(f jsandbox.File) bool { return f.Path == name }) {
			t.Errorf("the file %s is missing", name)
		}
	}
}

func (c *recordedCase) record(t *testing.T) {
	var dir string
	c.Stdout, c.Fails, dir = underNode(t, c.Code, c.Dependencies...)
	c.Files = []string{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		name := filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
		if name == "node_modules" {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() && name != "index.js" && name != "package.json" {
			c.Files = append(c.Files, strings.TrimPrefix(name, "files/"))
		}
		return nil
	})
	slices.Sort(c.Files)
}

// forEachCase makes a subtest of each case in a file. With -record, those that run are first recorded again.
func forEachCase(t *testing.T, file string, test func(*testing.T, recordedCase)) {
	cases := readCases(t, file)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, c := range cases {
		t.Run(c.Area+"/"+c.Name, func(t *testing.T) {
			if *record {
				c.record(t)
			}
			test(t, c)
		})
		if err := encoder.Encode(c); err != nil {
			t.Fatal(err)
		}
	}
	if *record {
		if err := os.WriteFile(file, text.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNodeCases(t *testing.T) {
	forEachCase(t, "testdata/cases/node.jsonl", func(t *testing.T, c recordedCase) {
		c.check(t, run(t, jsandbox.Job{Code: c.Code, Value: job.IgnoreValue}))
	})
}
