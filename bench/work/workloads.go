package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

type workload struct {
	Name, Code, Stdout string
	Dependencies       []struct{ Name, Version string }
	// isPlain is set if the code needs neither packages nor Node's modules.
	isPlain bool
	// timesItself is set if the output starts with the milliseconds that the work took.
	timesItself bool
	// isLarge is set for what runs once, and would take an earlier jsandbox minutes.
	isLarge bool
}

func (w workload) packages() (specs []string) {
	for _, d := range w.Dependencies {
		specs = append(specs, d.Name+"@"+d.Version)
	}
	return specs
}

type workloadSet struct {
	name      string
	workloads []workload
}

// timed is the end of a script that prints the time that an expression takes, and then its value.
func timed(expression string) string {
	return "const start = performance.now(), result = " + expression + ";\n" +
		"console.log(performance.now() - start, result);\n"
}

func readCompute() (workloads []workload, err error) {
	script, err := os.ReadFile("../testdata/cases/compute.js")
	definitions, _, _ := strings.Cut(string(script), "const times")
	for _, match := range regexp.MustCompile(`(?m)^  (\w+)\(\) {`).FindAllStringSubmatch(definitions, -1) {
		code := definitions + timed("workloads."+match[1]+"()")
		workloads = append(workloads, workload{Name: match[1], Code: code, isPlain: true, timesItself: true})
	}
	return workloads, err
}

func readWork() (workloads []workload, err error) {
	lines, err := os.ReadFile("../testdata/cases/work.jsonl")
	for line := range bytes.Lines(lines) {
		var w workload
		err = errors.Join(err, json.Unmarshal(line, &w))
		workloads = append(workloads, w)
	}
	return workloads, err
}

// readLarge takes each package's version from the workload of work.jsonl that uses it.
func readLarge(work []workload) (workloads []workload, err error) {
	for _, large := range []struct {
		name, like string
		size       int
	}{
		{"papaparse-28MB", "papaparse", 28e6},
		{"csv-parse-10MB", "csv-parse", 10e6},
		{"jimp-12MP", "jimp-resize", 12e6},
		{"marked-100KB", "marked", 1e5},
		{"marked-1MB", "marked", 1e6},
	} {
		inputs, inputsErr := os.ReadFile("work/large/inputs.js")
		script, scriptErr := os.ReadFile("work/large/" + large.like + ".js")
		at := slices.IndexFunc(work, func(w workload) bool { return w.Name == large.like })
		if err = errors.Join(inputsErr, scriptErr); err != nil || at < 0 {
			return nil, errors.Join(fmt.Errorf("the workload %s lacks a part", large.name), err)
		}
		workloads = append(workloads, workload{
			Name: large.name, Dependencies: work[at].Dependencies, timesItself: true, isLarge: true,
			Code: fmt.Sprintf("const size = %d;\n%s%s%s", large.size, inputs, script, timed("await work()")),
		})
	}
	return workloads, nil
}

// readWorkloads returns the sets that have a workload whose name, such as work/marked, matches.
func readWorkloads(only *regexp.Regexp) (sets []workloadSet, err error) {
	compute, computeErr := readCompute()
	work, workErr := readWork()
	large, largeErr := readLarge(work)
	for _, set := range []workloadSet{{"compute", compute}, {"work", work}, {"large", large}} {
		isLeftOut := func(w workload) bool { return !only.MatchString(set.name + "/" + w.Name) }
		if set.workloads = slices.DeleteFunc(set.workloads, isLeftOut); len(set.workloads) > 0 {
			sets = append(sets, set)
		}
	}
	return sets, errors.Join(computeErr, workErr, largeErr)
}
