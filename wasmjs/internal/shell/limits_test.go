package shell_test

import (
	"errors"
	"go/build"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// These scripts run only in the embedded shell. None of them may ever be given to a real one.

func TestRunawayScriptsEndAtALimit(t *testing.T) {
	t.Parallel()
	errLimit := errors.New("a limit on processes or nesting")
	for script, want := range map[string]error{
		`yes | sort`:                           errMemory,
		`x=a; while :; do x=$x$x; done`:        errMemory,
		`x=$(yes)`:                             errMemory,
		`grep a /dev/zero`:                     errMemory,
		`printf '%999999999999d' 1`:            errMemory,
		`eval "(($(printf '(%.0s' {1..9999})"`: errMemory,
		`:(){ :|:& };:; sleep 60`:              errLimit,
		`f() { f; }; f`:                        errLimit,
		`while :; do sleep 60 & done`:          errLimit,
		`echo 'sh loop' > loop; sh loop`:       errMemory,
		`while :; do :; done`:                  errFuel,
		`yes > /dev/null`:                      errFuel,
		`seq 300 | tr -d '\n' | grep '\(.*\)\(.*\)\(.*\)\3\2\1[xy]'`: errFuel,

		`awk 'BEGIN {s = "a"; while (1) s = s s}'`:                              errMemory,
		`awk 'BEGIN {while (1) a[i++]}'`:                                        errMemory,
		`awk 'BEGIN {$999999999 = 1}'`:                                          errMemory,
		`awk 'function f() {return f()} BEGIN {f()}'`:                           errMemory,
		`awk 'function f() {x = sprintf("%999999d", 1); x < f()} BEGIN {f()}'`:  errMemory,
		`awk 'BEGIN {for (;;);}'`:                                               errFuel,
		`awk 'BEGIN {for (;;) print | "sleep 60 #" i++}'`:                       errLimit,
		`awk "BEGIN {print $(printf '(%.0s' {1..2000})}"`:                       errLimit,
		`echo a | sed ':a; s/.*/&&/; ba'`:                                       errMemory,
		`yes $(seq -s, 999) | sed -n H`:                                         errMemory,
		`echo a | sed ':a; ba'`:                                                 errFuel,
		`jq -n '"a" * 1e12'`:                                                    errMemory,
		`jq -n '"a" | until(false; . + .)'`:                                     errMemory,
		`jq -n '[range(1e9)]'`:                                                  errMemory,
		`jq -n '.[999999999] = 1'`:                                              errMemory,
		`jq -n 'def f: f; f'`:                                                   errMemory,
		`jq -n 'reduce range(20000) as $_ (0; [.]) | tojson'`:                   errLimit,
		`printf '[%.0s' {1..12000} | jq .`:                                      errLimit,
		`jq -n 'try (reduce range(99) as $_ (0; [., .]) | . == .) catch "no"'`:  errFuel,
		`head -c 4M /dev/zero | gzip -1 > z; zcat z z z z z z z z z z z | sort`: errMemory,
		`diff <(seq 40000) <(seq 40000 | tac)`:                                  errFuel,
	} {
		s := newSandbox(t, workspace.Config{})
		if s.maxMemory, s.maxFuel = 32<<20, 200e6; want == errFuel {
			s.maxFuel = 10e6
		}
		got := s.run(script).stopped
		s.settle()
		if limit, ok := errors.AsType[*job.Error](got); ok && limit.Code == job.CodeLimit {
			got = errLimit
		}
		if left := s.memory.Load(); got != want || left != 0 {
			t.Errorf("%s: stopped by %v and left %d bytes reserved, want %v", script, got, left, want)
		}
	}
}

// Garbage is not held against a command, and its work grows with its input and no faster.
func TestLongRunsFitInLittleMemoryAndFuel(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds under the race detector")
	}
	t.Parallel()
	for script, want := range map[string]string{
		`seq 200000 | awk '{$2 = $1 $1; s = $0; a[NR] = s; delete a[NR - 1]} END {print s}'`: "200000 200000200000",
		`seq 200000 | awk 'function f(n, a) {a[1] = n; return n} {s = f($1)} END {print s}'`: "200000",
		`seq 200000 | sed -E 's/(.)$/\U\1x/; h; G' | tail -1`:                                "200000X",
		`seq 100000 | jq -n 'reduce (inputs | {a: [., tostring]}) as $x (0; . + $x.a[0])'`:   "5000050000",
		`jq -n 'reduce range(30000) as $i ({}; .["k\($i)"] += 1) | length'`:                  "30000",
		`jq -n 'reduce range(30000) as $i ([]; . + [$i]) | .[] |= . + 1 | last'`:             "30000",
		`diff <(seq 30000) <(seq 30000 | sed '0~1000d') | grep -c '^<'`:                      "30",
	} {
		s := newSandbox(t, workspace.Config{})
		s.maxMemory, s.maxFuel = 16<<20, 100e6
		if got := s.run(script); got.stdout != want+"\n" || got.stopped != nil {
			t.Errorf("%s: got %+v", script, got)
		}
	}
}

func TestASignalStopsABusyOrWaitingCommand(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		`awk 'BEGIN {for (;;);}'`, `awk 'BEGIN {"sleep 600" | getline}'`, `awk 'BEGIN {print | "sleep 600"}'`,
		`sed ':a; ba' <<< a`, `jq -n 'until(false; .)'`, `gzip -c /dev/zero`, `dd if=/dev/zero`,
	} {
		s := newSandbox(t, workspace.Config{})
		if got := s.run("timeout 0.02 " + command + " > /dev/null"); got.status != 124 || got.stopped != nil {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}

func TestWhatIsMissingIsSignalled(t *testing.T) {
	t.Parallel()
	features := map[string]string{
		`git status`: "the command git", `find . -lname x`: "the flag -lname of find", `xargs make`: "the command make",
		`awk 'BEGIN {system("perl")}'`: "the command perl", `awk 'BEGIN {IGNORECASE = 1}'`: "gawk's IGNORECASE",
		`sed 's/a/b/e'`: "the flag e of sed's command s", `jq -n 'fromstream(1)'`: "the function fromstream/1 of jq",
		`tar cjf a b`: "the flag -j of tar", `curl ftp://a.invalid`: "the protocol ftp in curl",
		`echo $DIRSTACK`: "the shell's variable DIRSTACK", `CDPATH=a`: "the shell's variable CDPATH",
		`eval 'm[a b]=1'`: "an array's key with spaces or punctuation and no quotes",
		`eval 'm[a.b]=1'`: "an array's key with spaces or punctuation and no quotes",
		`ps -o rss`:       "the flag -o rss of ps", `nc localhost 1`: "nc with other than -z and one port",
		`echo 'obase=2' | bc`: "the word obase of bc", `dd oflag=direct`: "the flag oflag=direct of dd",
	}
	for name := range strings.FieldsSeq("ls cat mkdir rm cp mv touch chmod head tail wc sort uniq cut tr tee grep " +
		"sed awk find xargs diff cmp patch tar gzip zip unzip base64 sha256sum jq curl wget env date sleep bc dd") {
		features[name+" --novel x"] = "the flag --novel of " + name
	}
	for script, feature := range features {
		// Neither a redirection nor a fallback hides it, and nothing runs after it.
		got := newSandbox(t, workspace.Config{}).run("{ " + script + "; } 2> /dev/null || true; echo after")
		if got.stopped != lacking(feature) || got.stdout != "" {
			t.Errorf("%s: got %+v", script, got)
		}
	}
}

func TestNoPackageOfTheShellCanReachTheHost(t *testing.T) {
	t.Parallel()
	folders, err := filepath.Glob("*/*.go")
	must(t, err)
	for i, name := range folders {
		folders[i] = filepath.Dir(name)
	}
	for _, folder := range append(slices.Compact(folders), ".") {
		found, err := build.ImportDir(folder, 0)
		must(t, err)
		for _, name := range found.Imports {
			if slices.Contains([]string{"os", "os/exec", "syscall", "path/filepath", "mvdan.cc/sh/v3/interp"}, name) {
				t.Errorf("%s imports %s", folder, name)
			}
		}
	}
}
