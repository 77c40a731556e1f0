// Command work measures how fast the embedded engine computes: `go run -C bench ./work` from the root.
//
// It runs the workloads of testdata/cases/compute.js and the real packages of testdata/cases/work.jsonl under this
// tree's jsandbox, under Node, under native QuickJS if `qjs` is on the PATH, and under an earlier jsandbox if one is
// named. Each run is a new process, so the second tier's compiling is always paid for. The figures are CPU time, which
// varies far less than elapsed time on a shared machine, less what the program takes for an empty script.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"text/tabwriter"
)

type workload struct {
	Name, Code, Stdout string
	Dependencies       []struct{ Name, Version string }
}

func (w workload) packages() (specs []string) {
	for _, d := range w.Dependencies {
		specs = append(specs, d.Name+"@"+d.Version)
	}
	return specs
}

// peer is a program that runs a script.
type peer struct {
	name string
	// command returns nil if the program cannot run the workload.
	command func(w workload, script string) []string
}

func jsandbox(name, binary string) peer {
	return peer{name, func(w workload, script string) []string {
		command := []string{binary, "run", "--backend", "wasm", "--timeout", "5m", "--memory", "2g"}
		for _, spec := range w.packages() {
			command = append(command, "--dep", spec)
		}
		return append(command, script)
	}}
}

// run returns a command's output and the CPU time that it took, in milliseconds.
func run(dir string, command ...string) (string, float64, error) {
	process := exec.CommandContext(context.Background(), command[0], command[1:]...)
	process.Dir, process.Stderr = dir, os.Stderr
	out, err := process.Output()
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	return string(out), (process.ProcessState.UserTime() + process.ProcessState.SystemTime()).Seconds() * 1000, nil
}

type bench struct {
	dir   string
	peers []peer
	turns int
}

// measure returns each peer's best time, or NaN. The peers take turns, so that a slow spell falls on all of them.
func (b bench) measure(w workload) ([]float64, error) {
	script := filepath.Join(b.dir, "script.mjs")
	if err := os.WriteFile(script, []byte(w.Code), 0o600); err != nil {
		return nil, err
	}
	if specs := w.packages(); specs != nil {
		install := append([]string{"npm", "install", "--silent", "--ignore-scripts", "--prefix", "."}, specs...)
		if _, _, err := run(b.dir, install...); err != nil {
			return nil, err
		}
	}
	best := make([]float64, len(b.peers))
	for turn := range b.turns {
		for i, p := range b.peers {
			command := p.command(w, script)
			if command == nil {
				best[i] = math.NaN()
				continue
			}
			out, ms, err := run(b.dir, command...)
			if err != nil {
				return nil, err
			}
			if w.Stdout == "" {
				w.Stdout = out
			}
			if out != w.Stdout {
				return nil, fmt.Errorf("%s under %s printed %q, not %q", w.Name, p.name, out, w.Stdout)
			}
			if turn == 0 || ms < best[i] {
				best[i] = ms
			}
		}
	}
	return best, nil
}

// report prints the times, and each other peer's time divided by ours.
func (b bench) report(title string, workloads []workload) error {
	empty, err := b.measure(workload{Code: "0"})
	if err != nil || len(workloads) == 0 {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 14, 0, 2, ' ', tabwriter.AlignRight)
	row := func(name string, ms []float64) {
		line := fmt.Sprintf("%20s\t%.0f\t", name, ms[0])
		for _, other := range ms[1:] {
			line += fmt.Sprintf("%.0f\t%.2f\t", other, other/ms[0])
		}
		_, _ = fmt.Fprintln(table, strings.ReplaceAll(line, "NaN", "-"))
	}
	head := title + "\tours, ms\t"
	for _, p := range b.peers[1:] {
		head += p.name + "\t/ ours\t"
	}
	_, _ = fmt.Fprintln(table, head)
	logs := make([]float64, len(b.peers))
	for _, w := range workloads {
		ms, err := b.measure(w)
		if err != nil {
			return err
		}
		for i := range ms {
			ms[i] = max(1, ms[i]-empty[i])
			logs[i] += math.Log(ms[i])
		}
		row(w.Name, ms)
	}
	for i := range logs {
		logs[i] = math.Exp(logs[i] / float64(len(workloads)))
	}
	row("geometric mean", logs)
	return table.Flush()
}

func readWorkloads(only *regexp.Regexp) (compute, work []workload, err error) {
	script, scriptErr := os.ReadFile("../testdata/cases/compute.js")
	lines, linesErr := os.ReadFile("../testdata/cases/work.jsonl")
	definitions, _, _ := strings.Cut(string(script), "const times")
	for _, match := range regexp.MustCompile(`(?m)^  (\w+)\(\) {`).FindAllStringSubmatch(definitions, -1) {
		if name := match[1]; only.MatchString("compute/" + name) {
			compute = append(compute, workload{Name: name, Code: definitions + "console.log(workloads." + name + "())"})
		}
	}
	for line := range bytes.Lines(lines) {
		var w workload
		if err = errors.Join(err, json.Unmarshal(line, &w)); only.MatchString("work/" + w.Name) {
			work = append(work, w)
		}
	}
	return compute, work, errors.Join(scriptErr, linesErr, err)
}

func compare(before, only string, turns int) error {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	compute, work, err := readWorkloads(pattern)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "jsandbox-work-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ours := filepath.Join(dir, "jsandbox.exe")
	if _, _, err := run("..", "go", "build", "-o", ours, "./cmd/jsandbox"); err != nil {
		return err
	}
	b := bench{dir: dir, turns: turns, peers: []peer{jsandbox("ours", ours)}}
	if before != "" {
		b.peers = append(b.peers, jsandbox("before", before))
	}
	b.peers = append(b.peers,
		peer{"node", func(_ workload, script string) []string { return []string{"node", script} }})
	if _, err := exec.LookPath("qjs"); err == nil {
		b.peers = append(b.peers, peer{"qjs", func(w workload, script string) []string {
			if strings.Contains(w.Code, "import ") { // It has neither packages nor Node's modules.
				return nil
			}
			return []string{"qjs", script}
		}})
	}
	return errors.Join(b.report("compute.js", compute), b.report("work.jsonl", work))
}

func main() {
	before := flag.String("before", "", "absolute `path` of an earlier jsandbox to compare with")
	only := flag.String("only", "", "run the workloads that match this `pattern`, such as compute/ or work/marked")
	turns := flag.Int("turns", 3, "runs of each workload, of which the first also fills the caches")
	flag.Parse()
	if err := compare(*before, *only, *turns); err != nil {
		log.Fatal(err)
	}
}
