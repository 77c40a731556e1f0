// Command bench measures jsandbox beside its peers, in one run: `go run -C bench .` from the root.
// It compares computing with goja and Node, and then runs the benchmarks of the main module, which
// have node, npm and docker as their peers. Those need Docker and the npm registry.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dop251/goja"

	"github.com/jsandbox/jsandbox"
)

// engine runs a script whose last expression is a number.
type engine func(code string) (float64, error)

func embedded(code string) (float64, error) {
	result, err := jsandbox.Run(context.Background(), code)
	if err != nil {
		return 0, err
	}
	if result.Error != nil {
		return 0, result.Error
	}
	return strconv.ParseFloat(string(result.Value), 64)
}

func underGoja(code string) (float64, error) {
	value, err := goja.New().RunString(code)
	if err != nil {
		return 0, err
	}
	return value.ToFloat(), nil
}

func underNode(code string) (float64, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, "node", "--print", code).Output()
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
}

// compare prints each engine's best of several turns at each workload, in milliseconds.
func compare() error {
	const turns = 5
	script, err := os.ReadFile("../testdata/cases/compute.js")
	if err != nil {
		return err
	}
	definitions, _, _ := strings.Cut(string(script), "const times")
	workloads := strings.Fields("calls sieve float objects json regex sort strings")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(name string, ms [3]float64) {
		_, _ = fmt.Fprintf(table, "%s\t%.0f\t%.0f\t%.0f\t%.2f\t%.1f\t\n",
			name, ms[0], ms[1], ms[2], ms[1]/ms[0], ms[0]/ms[2])
	}
	_, _ = fmt.Fprintln(table, "ms\tembedded\tgoja\tnode\tgoja/embedded\tembedded/node\t")
	means := [3]float64{1, 1, 1}
	for _, workload := range workloads {
		best := [3]float64{math.Inf(1), math.Inf(1), math.Inf(1)}
		for range turns {
			for i, run := range []engine{embedded, underGoja, underNode} {
				const timed = "const start = Date.now(); workloads.%s(); Math.max(1, Date.now() - start)"
				ms, err := run(definitions + fmt.Sprintf(timed, workload))
				if err != nil {
					return err
				}
				best[i] = min(best[i], ms)
			}
		}
		row(workload, best)
		for i := range means {
			means[i] *= math.Pow(best[i], 1/float64(len(workloads)))
		}
	}
	row("geometric mean", means)
	return table.Flush()
}

func main() {
	if err := compare(); err != nil {
		log.Fatal(err)
	}
	// Arguments replace the packages, as in `go run -C bench . ./npm`.
	packages := os.Args[1:]
	if len(packages) == 0 {
		packages = []string{".", "./wasmjs", "./cmd/jsandbox", "./bridge", "./npm"}
	}
	args := append([]string{"test", "-p=1", "-run=^$", "-bench=.", "-timeout=30m"}, packages...)
	rest := exec.CommandContext(context.Background(), "go", args...)
	rest.Dir, rest.Env = "..", append(os.Environ(), "JSANDBOX_TEST_ALL=1")
	rest.Stdout, rest.Stderr = os.Stdout, os.Stderr
	if err := rest.Run(); err != nil {
		log.Fatal(err)
	}
}
