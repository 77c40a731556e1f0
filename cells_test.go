package jsandbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

// notebook is a stateful session.
type notebook struct {
	*jsandbox.Session
	t   *testing.T
	box *jsandbox.Sandbox
}

func openNotebook(t *testing.T, box *jsandbox.Sandbox, options jsandbox.SessionOptions) notebook {
	t.Helper()
	options.Stateful = true
	session, err := box.OpenSession(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return notebook{session, t, box}
}

func (n notebook) fork() notebook {
	n.t.Helper()
	return openNotebook(n.t, n.box, jsandbox.SessionOptions{From: n.ID()})
}

func (n notebook) try(j jsandbox.Job) *jsandbox.Result {
	n.t.Helper()
	j.Value = job.ShowValue
	result, err := n.Run(n.t.Context(), j)
	if err != nil {
		n.t.Fatal(err)
	}
	return result
}

// want runs a cell that must succeed and print one line, or nothing.
func (n notebook) want(code, line string) *jsandbox.Result {
	n.t.Helper()
	result := n.try(jsandbox.Job{Code: code})
	if got := strings.TrimSuffix(result.Stdout, "\n"); got != line || result.Error != nil {
		n.t.Fatalf("%s\n got: %s\nwant: %s\n%s %s %q", code, got, line, result.Error.Backtrace(), result.Stderr,
			result.Notes)
	}
	return result
}

func wantState(t *testing.T, result *jsandbox.Result, state job.State, inNotes ...string) {
	t.Helper()
	if result.State != state || len(result.Notes) != len(inNotes) {
		t.Fatalf("the state is %q with the notes %q, want %q with %q (%v)", result.State, result.Notes, state, inNotes,
			result.Error)
	}
	for i, part := range inNotes {
		if !strings.Contains(result.Notes[i], part) {
			t.Errorf("the note %q lacks %q", result.Notes[i], part)
		}
	}
}

type recordedCell struct {
	code, stdout, failure string
	notes                 []string
}

func readCells(t *testing.T) (cells []*recordedCell) {
	var cell *recordedCell
	for line := range strings.Lines(readText(t, "testdata/cells.txt")) {
		switch text := strings.TrimSpace(line[1:]); line[0] {
		case '#', '\n':
		case '>':
			cell = &recordedCell{code: text}
			cells = append(cells, cell)
		case '|':
			cell.code += "\n" + text
		case '!':
			cell.failure = text
		case '~':
			cell.notes = append(cell.notes, text)
		default:
			cell.stdout += line
		}
	}
	return cells
}

func TestCells(t *testing.T) {
	onBothBackends(t, func(t *testing.T, box *jsandbox.Sandbox, _ bool) {
		n := openNotebook(t, box, jsandbox.SessionOptions{})
		for _, cell := range readCells(t) {
			result, failure := n.try(jsandbox.Job{Code: cell.code}), ""
			if result.Error != nil {
				failure = result.Error.Error()
			}
			isNoted := len(result.Notes) == len(cell.notes) &&
				(cell.notes == nil || strings.HasPrefix(result.Notes[0], cell.notes[0]))
			if result.Stdout != cell.stdout || failure != cell.failure || !isNoted ||
				failure == "" && result.Stderr != "" {
				t.Errorf("%s\n got: %q %q %q %q\nwant: %q %q %q", cell.code, result.Stdout, failure, result.Notes,
					result.Stderr, cell.stdout, cell.failure, cell.notes)
			}
		}
	})
}

func TestFramesOfCellsHaveThePositionsAsSent(t *testing.T) {
	onBothBackends(t, func(t *testing.T, box *jsandbox.Sandbox, _ bool) {
		n := openNotebook(t, box, jsandbox.SessionOptions{})
		n.want("const x: number = 1; function fail() { throw new Error('no') }", "")
		stack := n.try(jsandbox.Job{Code: "\nconst y = fail()"}).Error.Stack
		if len(stack) != 2 || !strings.HasPrefix(stack[0].String(), "fail (/workspace/cell-1.js:1:4") ||
			stack[1].File != "/workspace/cell-2.js" || stack[1].Line != 2 || stack[1].Column != 11 {
			t.Errorf("got the frames %v", stack)
		}
	})
}

func TestCellsHaveTheJobsInputFunctionsAndValue(t *testing.T) {
	onBothBackends(t, func(t *testing.T, box *jsandbox.Sandbox, _ bool) {
		n := openNotebook(t, box, jsandbox.SessionOptions{})
		for i, want := range []string{`{"all":[0],"env":"0"}`, `{"all":[0,1],"env":"1"}`} {
			called := false
			result, _ := n.Run(t.Context(), jsandbox.Job{
				Code:  `var all = [...(all ?? []), input]; await tell(); ({ all, env: process.env.N })`,
				Input: i, Env: map[string]string{"N": "01"[i : i+1]},
				Functions: map[string]jsandbox.Function{"tell": notify(func() { called = true })},
			})
			if wantOutput(t, result, ""); string(result.Value) != want || !called || result.State != job.StateKept {
				t.Errorf("got %s in the state %q, want %s", result.Value, result.State, want)
			}
		}
	})
}

func TestDependenciesCanBeAddedToAStatefulSession(t *testing.T) {
	exporting := func(name string) npmtest.Package {
		return npmtest.Package{Name: name, Files: map[string]string{"index.js": "module.exports = { uses: 0 }"}}
	}
	for _, route := range []job.Route{job.RouteAuto, job.RouteDocker} {
		t.Run(string(route), func(t *testing.T) {
			registry := npmtest.New(t, exporting("first"), exporting("second"))
			options := npm.Options{
				Registry: registry.URL, CacheDir: t.TempDir(), Environ: []string{}, ConfigFiles: []string{},
			}
			open := map[job.Route]func(*testing.T, npm.Options) *jsandbox.Sandbox{
				job.RouteAuto: sandboxWithNpm, job.RouteDocker: onlineDockerSandbox,
			}[route]
			n := openNotebook(t, open(t, options), jsandbox.SessionOptions{})
			wantCode(t, n.try(jsandbox.Job{Code: `import first from 'first'`}), job.CodeException, "first")
			with := func(name, code string) *jsandbox.Result {
				return n.try(jsandbox.Job{Code: code, Dependencies: []jsandbox.Dependency{{Name: name}}})
			}
			wantOutput(t, with("first", `import first from 'first'; ++first.uses`), "1\n")
			wantOutput(t, with("second", `const second = require('second'); ++first.uses + second.uses`), "2\n")
			n.want(`require('first') === first`, "true")
		})
	}
}

func TestALostStateInDockerIsReported(t *testing.T) {
	n := openNotebook(t, dockerSandbox(t), jsandbox.SessionOptions{})
	n.want(`const x = 1; require('fs').writeFileSync('kept', 'file')`, "")
	result := n.try(jsandbox.Job{Code: `for (;;);`, Limits: jsandbox.Limits{Timeout: 500 * time.Millisecond}})
	wantCode(t, result, job.CodeTimeout)
	wantState(t, result, job.StateLost, "variables are lost")
	wantState(t, n.want(`const y = 2; typeof x + require('fs').readFileSync('kept')`, "undefinedfile"), job.StateKept)

	// A command that is stopped takes only its own processes with it.
	stopped, _ := n.Exec(t.Context(), jsandbox.Command{Text: "sleep 60", Timeout: 300 * time.Millisecond})
	wantCode(t, stopped, job.CodeTimeout)
	pid := strings.TrimSpace(n.try(jsandbox.Job{Code: `y && process.pid`}).Stdout)
	killed, _ := n.Exec(t.Context(),
		jsandbox.Command{Text: "kill -9 " + pid + "; while test -e /proc/" + pid + "; do sleep 0.01; done"})
	wantOutput(t, killed, "")
	wantState(t, n.want(`typeof y`, "undefined"), job.StateLost, "Before this cell")

	_, err := n.box.OpenSession(t.Context(), jsandbox.SessionOptions{From: n.ID()})
	wantRefusal(t, err, job.CodeInvalidInput, "only an embedded one can be forked")
}
