// Command work measures how fast the embedded engine computes: `go run -C bench ./work` from the root.
//
// It runs three sets of workloads: the loops of testdata/cases/compute.js, the real packages of
// testdata/cases/work.jsonl, and the large inputs of large/. The peers are Node, native QuickJS if `qjs` is on the
// PATH, and an earlier jsandbox if one is named. Each run is a new process, so compiling hot code is always paid for,
// and all peers must print the same.
//
// A time is the best of several turns, less what the program takes for an empty script. Elapsed time is what a user
// waits for. CPU time also counts the threads that compile and collect, and varies less on a busy machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// peer is a program that runs a script.
type peer struct {
	name string
	// command returns nil if the program is not to run the workload.
	command func(w workload, script string) []string
}

func jsandbox(name, binary string, isSlow bool) peer {
	return peer{name, func(w workload, script string) []string {
		if isSlow && w.isLarge {
			return nil
		}
		command := []string{binary, "run", "--backend", "wasm"}
		for _, spec := range w.packages() {
			command = append(command, "--dep", spec)
		}
		return append(command, script)
	}}
}

var (
	node = peer{"node", func(_ workload, script string) []string { return []string{"node", script} }}
	qjs  = peer{"qjs", func(w workload, script string) []string {
		if !w.isPlain {
			return nil
		}
		return []string{"qjs", script}
	}}
)

// cost is in milliseconds, or NaN for a peer that did not run.
type cost struct{ elapsed, cpu float64 }

func run(dir string, command ...string) (string, cost, error) {
	process := exec.CommandContext(context.Background(), command[0], command[1:]...)
	process.Dir, process.Stderr = dir, os.Stderr
	start := time.Now()
	out, err := process.Output()
	if err != nil {
		return "", cost{}, fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	cpu := process.ProcessState.UserTime() + process.ProcessState.SystemTime()
	return string(out), cost{time.Since(start).Seconds() * 1000, cpu.Seconds() * 1000}, nil
}

type bench struct {
	dir   string
	peers []peer
	turns int
	// empty is each peer's cost for an empty script.
	empty []cost
}

// measure returns each peer's best times. The peers take turns, so that a slow spell falls on all of them.
func (b bench) measure(w workload, turns int) ([]cost, error) {
	script := filepath.Join(b.dir, "script.mjs")
	if err := os.WriteFile(script, []byte(w.Code), 0o600); err != nil {
		return nil, err
	}
	best := make([]cost, len(b.peers))
	for turn := range turns {
		for i, p := range b.peers {
			command := p.command(w, script)
			if command == nil {
				best[i] = cost{math.NaN(), math.NaN()}
				continue
			}
			out, c, err := run(b.dir, command...)
			if err != nil {
				return nil, err
			}
			if b.empty != nil {
				c = cost{c.elapsed - b.empty[i].elapsed, c.cpu - b.empty[i].cpu}
			}
			if w.timesItself {
				var ms string
				ms, out, _ = strings.Cut(out, " ")
				if c.elapsed, err = strconv.ParseFloat(ms, 64); err != nil {
					return nil, err
				}
			}
			if w.Stdout == "" {
				w.Stdout = out
			}
			if out != w.Stdout {
				return nil, fmt.Errorf("%s under %s printed %q, not %q", w.Name, p.name, out, w.Stdout)
			}
			if turn == 0 {
				best[i] = c
			}
			best[i] = cost{max(1, min(best[i].elapsed, c.elapsed)), max(1, min(best[i].cpu, c.cpu))}
		}
	}
	return best, nil
}

func printRow(name string, costs []cost) {
	line := fmt.Sprintf("%-22s%8.0f%8.0f", name, costs[0].elapsed, costs[0].cpu)
	for _, c := range costs[1:] {
		line += fmt.Sprintf("%11.0f%7.2f%7.2f", c.elapsed, c.elapsed/costs[0].elapsed, c.cpu/costs[0].cpu)
	}
	fmt.Println(strings.ReplaceAll(line, "NaN", "  -"))
}

// report prints our times, and for each other peer its elapsed time and how many times ours its two times are.
func (b bench) report(set workloadSet) error {
	head := fmt.Sprintf("\n%-22s%8s%8s", set.name, "ms", "CPU ms")
	for _, p := range b.peers[1:] {
		head += fmt.Sprintf("%11s%7s%7s", p.name+" ms", "/ours", "by CPU")
	}
	fmt.Println(head)
	means := make([]cost, len(b.peers))
	for i := range means {
		means[i] = cost{1, 1}
	}
	for _, w := range set.workloads {
		turns := b.turns
		if w.isLarge {
			turns = 1
		} else if w.timesItself {
			turns *= 2
		}
		costs, err := b.measure(w, turns)
		if err != nil {
			return err
		}
		share := 1 / float64(len(set.workloads))
		for i, c := range costs {
			means[i] = cost{means[i].elapsed * math.Pow(c.elapsed, share), means[i].cpu * math.Pow(c.cpu, share)}
		}
		printRow(w.Name, costs)
	}
	printRow("geometric mean", means)
	return nil
}

// prepare builds jsandbox unless it is given, and installs the packages for Node.
func (b *bench) prepare(ours, before string, sets []workloadSet) (err error) {
	if ours == "" {
		ours = filepath.Join(b.dir, "jsandbox.exe")
		if _, _, err := run("..", "go", "build", "-o", ours, "./cmd/jsandbox"); err != nil {
			return err
		}
	}
	if b.peers = []peer{jsandbox("ours", ours, false)}; before != "" {
		b.peers = append(b.peers, jsandbox("before", before, true))
	}
	b.peers = append(b.peers, node)
	if _, err := exec.LookPath("qjs"); err == nil {
		b.peers = append(b.peers, qjs)
	}
	var specs []string
	for _, set := range sets {
		for _, w := range set.workloads {
			specs = append(specs, w.packages()...)
		}
	}
	if specs != nil {
		install := []string{"npm", "install", "--silent", "--ignore-scripts", "--prefix", "."}
		if _, _, err := run(b.dir, append(install, specs...)...); err != nil {
			return err
		}
	}
	b.empty, err = b.measure(workload{Code: "0", isPlain: true}, 5)
	return err
}

func compare(ours, before, only string, turns int) error {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	sets, err := readWorkloads(pattern)
	if err != nil {
		return err
	}
	if len(sets) == 0 {
		return errors.New("no workload matches -only")
	}
	b := bench{turns: turns}
	if b.dir, err = os.MkdirTemp("", "jsandbox-work-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	err = b.prepare(ours, before, sets)
	for _, set := range sets {
		if err == nil {
			err = b.report(set)
		}
	}
	return err
}

func main() {
	ours := flag.String("ours", "", "absolute `path` of the jsandbox to measure, in place of a build of this tree")
	before := flag.String("before", "", "absolute `path` of an earlier jsandbox to compare with")
	only := flag.String("only", "", "run the workloads that match this `pattern`, such as compute/ or work/marked")
	turns := flag.Int("turns", 3, "runs of each workload, of which the first also fills the caches")
	flag.Parse()
	if err := compare(*ours, *before, *only, max(*turns, 1)); err != nil {
		log.Fatal(err)
	}
}
