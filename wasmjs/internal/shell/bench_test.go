package shell_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
)

// stopwatch is a meter that notes the longest time between two charges, in which a command cannot be stopped.
type stopwatch struct {
	*sandbox
	latest  time.Time
	longest time.Duration
}

func (s *stopwatch) Burn(fuel int64) error {
	s.longest, s.latest = max(s.longest, time.Since(s.latest)), time.Now()
	return s.sandbox.Burn(fuel)
}

// BenchmarkLongestStep gives commands one line, or one string, of 50 MB.
func BenchmarkLongestStep(b *testing.B) {
	line := []byte(`"` + strings.Repeat("aB é", 10e6) + "\"\n")
	for _, script := range []string{
		`awk '{n = split($0, a, "x"); print length($0 $0), index($0, "y"), $0 ~ /[xy]/, $0 + 0}' line`,
		`sed 's/.*/&&/; h; G' line`, `jq 'length, . + ., test("[xy]"), @html' line`, `diff -w line /dev/null`,
		`gzip -9c line`, `sort line`, `grep -i 'ab.x' line`, `x=$(<line); y=$x$x; [[ $x = *b ]]; echo ${#y}`,
		`sort -f line line; sort -V line line`, `column -t line`, `read -r x < line; printf %q "$x"; : $x`,
	} {
		b.Run(script[:strings.IndexAny(script, " $")], func(b *testing.B) {
			watch := &stopwatch{}
			for b.Loop() {
				s := newSandbox(b, workspace.Config{})
				must(b, s.FS.WriteFile(workDir+"/line", line, 0o644))
				s.Meter, s.maxMemory, watch.sandbox, watch.latest = watch, 2<<30, s, time.Now()
				if got := s.run("exec > /dev/null; " + script); got.stopped != nil || got.stderr != "" {
					b.Fatalf("got %+v", got)
				}
			}
			b.ReportMetric(float64(watch.longest.Milliseconds()), "longest-ms")
		})
	}
}

// BenchmarkBesideGNU reports each command's time over a log of 100 MB as a multiple of the real program's.
func BenchmarkBesideGNU(b *testing.B) {
	needPrograms(b, "bash", "mawk")
	var log bytes.Buffer
	random, words := rand.New(rand.NewPCG(1, 0)), strings.Fields("GET POST cart home items users search login")
	for log.Len() < 100e6 {
		fmt.Fprintf(&log, "2024-05-%02d %02d:%02d:%02d user%d %s /%s/%s/%x %d %d\n", 1+random.IntN(28), random.IntN(24),
			random.IntN(60), random.IntN(60), random.IntN(5000), words[random.IntN(2)], words[2+random.IntN(6)],
			words[2+random.IntN(6)], random.Uint32(), 200+random.IntN(50)/49*300, random.IntN(99999))
	}
	dir := b.TempDir()
	must(b, os.WriteFile(filepath.Join(dir, "log"), log.Bytes(), 0o644))
	for _, c := range [][2]string{
		{"grep", "grep ' 500 ' log"}, {"grep-i", "grep -ic 'user42 post' log"},
		{"grep-E", "grep -Ec '(cart|login)/[0-9]+ ' log"}, {"wc", "wc < log"}, {"wc-l", "wc -l < log"},
		{"sort", "sort log"}, {"sort-n", "sort -k7,7n log"},
		{"sed", "sed 's/user\\([0-9]*\\)/\\1/' log"}, {"awk", "awk '{n[$3] += $7} END {print n[\"user1\"]}' log"},
	} {
		b.Run(c[0], func(b *testing.B) {
			var ours, theirs time.Duration
			for b.Loop() {
				// Both write to a file, since GNU's grep stops early for /dev/null.
				s := newSandbox(b, workspace.Config{FilesDir: dir})
				start := time.Now()
				got := s.run("cd " + workspace.FilesPath + "; " + c[1] + " > ours")
				ours += time.Since(start)
				command := realBash(b, dir, c[1]+" > theirs")
				start = time.Now()
				must(b, command.Run())
				theirs += time.Since(start)
				if err := realBash(b, dir, "cmp ours theirs && rm ours theirs").Run(); err != nil {
					b.Fatalf("the outputs differ: %+v", got)
				}
			}
			b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(ours.Seconds()/theirs.Seconds(), "of-GNU")
		})
	}
}
