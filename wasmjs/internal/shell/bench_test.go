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
