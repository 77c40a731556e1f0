//go:build unix

package journal_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/journal"
)

var seeds = flag.Int("seeds", 60, "how many random scripts to try")

func randomScript(random *rand.Rand, length int) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	name := func() string { return pick("", "", "", "d/", "d/", "f/", "d/d/") + pick("a", "b", "c", "d", "f") }
	content := func() string { return pick("x", "yy", "5000*z", "3000*ab") }
	size := func() string { return pick("0", "1", "4095", "4097", "9000", "12000") }
	var script []string
	for range length {
		script = append(script, pick(
			pick("write ", "append ", "append ", "claim ", "update ")+name()+" "+content(),
			pick("write ", "append ")+name()+" "+content(),
			"open "+pick("write ", "append ", "update ", "update ")+name(), "put "+content()+" "+size(), "cut "+size(),
			"mkdir "+name(), "remove "+name(), "remove "+name(), "rename "+name()+" "+name(),
			"rename "+name()+" "+name(),
			"link "+name()+" "+name(), pick("symlink "+name()+" "+name(), "remove e", "rename e "+name()),
			pick("chmod "+name()+" "+pick("700", "750", "777"), "touch "+name()+" "+pick("5000", "6000")),
		))
	}
	return strings.Join(script, "; ")
}

// Random jobs must do what the system's own calls do, and reverting or undoing them must restore every detail.
func TestRandomJobsMatchTheSystemAndCanBeUndone(t *testing.T) {
	onBothDisks(t, func(t *testing.T, cache func() string) {
		for seed := range *seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(seed), 1))
				s, twin := newSite(t, cache(), journal.Options{}), newSite(t, "", journal.Options{})
				var before []string
				for range 3 {
					script, start := randomScript(random, 5+random.IntN(40)), s.snapshot(t)
					t.Log(script)
					dropped := s.begin(t)
					for _, step := range steps(script) {
						_ = dropped.step(step) // Many steps are meant to fail.
					}
					if !dropped.Revert(t.Context(), nil) {
						t.Fatal("the job was not reverted")
					}
					same(t, s.snapshot(t), start)

					ours, theirs := s.begin(t), &directJob{dir: twin.dir}
					for _, step := range steps(script) {
						if got, want := ours.step(step), theirs.step(step); (got == nil) != (want == nil) {
							t.Fatalf("%v gave %v, but the system gives %v", step, got, want)
						}
					}
					theirs.close()
					ours.commit(t)
					same(t, snapshot(t, s.dir, false), snapshot(t, twin.dir, false))
					jobs, err := s.store.List(t.Context(), s.dir)
					if must(t, err); len(jobs) > len(before) {
						before = append(before, start)
					} else {
						same(t, s.snapshot(t), start)
					}
				}
				for _, want := range slices.Backward(before) {
					s.undo(t)
					same(t, s.snapshot(t), want)
				}
				if left, _ := os.ReadDir(s.cache + "/undo/v1/active"); len(left) > 0 {
					t.Errorf("the store still has %v", left)
				}
			})
		}
	})
}
