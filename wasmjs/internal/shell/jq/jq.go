// Package jq is the command jq, as of its version 1.7.
//
// gojq parses the filter. The tree is run here, not by gojq's engine, which sorts the keys of objects and
// cannot be held to a memory limit. A filter is a closure that calls a continuation for each of its results.
// Values do not change once others can see them, and heap.go keeps count of their memory.
package jq

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// engine is one run of jq.
type engine struct {
	*proc.Process
	heap
	o *proc.Options
	// globals are the variables of the command line, and defined the builtins that have been compiled.
	globals map[string]any
	defined map[string]*function
	// thrown is what the panic in flight carries, if it is the filter's own.
	thrown         any
	depth, deepest int
	patterns       regex.Cache

	// waiting names the inputs that have not been opened. file and scanner are nil between two.
	waiting []string
	file    *proc.File
	scanner *proc.Scanner
	// source and line say where the latest input came from.
	source  string
	line    int
	slurped bool
}

// maxFilter bounds the text of a filter, since its parser cannot be stopped.
const maxFilter = 128 << 10

// Command runs jq.
func Command(p *proc.Process) {
	p.Failure = 2
	e := &engine{Process: p, globals: map[string]any{}, defined: map[string]*function{}}
	named := e.takeVariables()
	e.o = p.Options("r|raw-output j|join-output raw-output0 c|compact-output n|null-input s|slurp R|raw-input " +
		"e|exit-status S|sort-keys a|ascii-output tab indent= M|monochrome-output f|from-file unbuffered args jsonargs")
	source, rest := append(e.o.Operands, ".")[0], e.o.Operands[min(len(e.o.Operands), 1):]
	if e.o.Has("f") {
		source = p.MustRead(source)
	}
	positional := e.newArray(0)
	if e.waiting = rest; e.o.Has("args", "jsonargs") {
		e.splitArguments(rest, positional)
	}
	if len(e.waiting) == 0 {
		e.waiting = []string{"-"}
	}
	environment := e.newObject(len(p.Env))
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		e.set(environment, name, p.Env[name])
	}
	e.globals["$ENV"], e.globals["$ARGS"] = environment, e.objectOf("positional", positional, "named", named)
	defer e.closeInput()
	e.run(e.parseFilter(source))
}

// takeVariables removes the flags that have two values from the arguments.
func (e *engine) takeVariables() *object {
	named, rest := e.newObject(0), e.Args
	for e.Args = nil; len(rest) > 0; {
		flag := rest[0]
		if !slices.Contains([]string{"--arg", "--argjson", "--slurpfile", "--rawfile"}, flag) {
			e.Args, rest = append(e.Args, flag), rest[1:]
			continue
		}
		if len(rest) < 3 {
			e.Fatal("%s takes two parameters (e.g. %[1]s varname value)", flag)
		}
		var value any = rest[2]
		switch flag {
		case "--argjson":
			value = e.argument(flag, rest[2])
		case "--rawfile":
			value = e.MustRead(rest[2])
		case "--slurpfile":
			all := e.newArray(0)
			e.waiting = rest[2:3]
			if value = all; e.catch(func() { e.readAll(all, false) }) != nil || e.Status != 0 {
				e.Fatal("bad JSON in --slurpfile %s %s", rest[1], rest[2])
			}
		}
		e.set(named, rest[1], value)
		e.globals["$"+rest[1]], rest = value, rest[3:]
	}
	return named
}

func (e *engine) argument(flag, text string) (value any) {
	if e.catch(func() { value = e.decode(text) }) != nil {
		e.Fatal("invalid JSON text passed to %s", flag)
	}
	return value
}

func (e *engine) splitArguments(rest []string, positional *array) {
	mode := e.o.Last("args", "jsonargs")
	first := e.o.List[slices.IndexFunc(e.o.List, func(o proc.Option) bool { return o.Name == mode })].Position
	e.waiting = rest[:max(first-1, 0)]
	for _, text := range rest[len(e.waiting):] {
		if mode == "args" {
			e.push(positional, text)
		} else {
			e.push(positional, e.argument("--jsonargs", text))
		}
	}
}

func (e *engine) parseFilter(source string) filter {
	if len(source) > maxFilter {
		e.Lacks("a filter of more than 128 KiB in jq")
	}
	e.Hold(400 * len(source))
	e.Burn(50 * len(source))
	query, err := gojq.Parse(source)
	if err != nil {
		e.refuse("syntax error: " + err.Error())
	}
	if len(query.Imports) > 0 {
		e.Lacks("modules in jq")
	}
	return e.compile(query, nil)
}

// refuse ends the command because its filter is not valid.
func (e *engine) refuse(message string) {
	e.Failure = 3
	e.Fatal("error: %s\njq: 1 compile error", message)
}

func (e *engine) run(program filter) {
	o, verdict := e.o, 4
	w := encoder{engine: e, out: &proc.Buffer{Budget: e.Budget}, streams: true, sorts: o.Has("S"), ascii: o.Has("a")}
	if style := o.Last("c", "tab", "indent"); style == "tab" {
		w.indent = "\t"
	} else if style != "c" {
		w.indent = strings.Repeat(" ", min(e.Int(o.Value("indent", "2")), 7))
	}
	raw := o.Has("r", "j", "raw-output0") && !w.ascii
	end := map[string]string{"": "\n", "raw-output0": "\x00"}[o.Last("j", "raw-output0")]
	show := func(result item) {
		if text, ok := result.value.(string); ok && raw {
			e.Print(text)
		} else {
			w.encode(result.value, 0)
			w.flush()
		}
		if e.Print(end); isTrue(result.value) {
			verdict = 0
		} else {
			verdict = 1
		}
	}
	for mark, more, once := len(e.roots), true, o.Has("n"); more; e.drop(mark) {
		var input any
		if more = false; !once {
			if failed := e.catch(func() { input, more = e.nextInput() }); failed != nil {
				e.Fatal("error (at %s:%d): %s", e.source, e.line, failed.value)
			} else if !more {
				break
			}
		}
		if failed := e.catch(func() { program(item{value: input}, nil, show) }); failed != nil {
			e.report(failed.value)
		}
	}
	if o.Has("e") {
		e.Status = cmp.Or(e.Status, verdict)
	}
}

func (e *engine) report(cause any) {
	e.root(cause)
	place := "<unknown>"
	if e.source != "" {
		place = e.source + ":" + formatNumber(float64(e.line))
	}
	if text, ok := cause.(string); ok {
		e.Note("error (at %s): %s", place, text)
	} else {
		e.Note("error (at %s) (not a string): %s", place, e.toJSON(cause))
	}
	e.Status = 5
}

func (e *engine) closeInput() {
	if e.file != nil {
		e.scanner.Close()
		_ = e.file.Close()
		e.file = nil
	}
}

// more reports whether any bytes are left in any of the inputs.
func (e *engine) more() bool {
	for e.file == nil || !e.scanner.More() {
		if e.closeInput(); len(e.waiting) == 0 {
			return false
		}
		if file, err := e.Open(e.waiting[0]); err != nil {
			e.Warn("error: Could not open %s: %v", e.waiting[0], err)
		} else if e.file, e.scanner, e.source, e.line = file, file.Scanner('\n'), file.Name, 1; e.source == "-" {
			e.source = "<stdin>"
		}
		e.waiting = e.waiting[1:]
	}
	return true
}

func (e *engine) nextInput() (value any, ok bool) {
	raw := e.o.Has("R")
	switch {
	case !e.o.Has("s"):
		return e.read(raw)
	case e.slurped:
		return nil, false
	}
	if e.slurped = true; !raw {
		all := e.newArray(0)
		e.readAll(all, raw)
		return all, true
	}
	all := proc.Buffer{Budget: e.Budget}
	for e.more() {
		all.Add(e.scanner.Pending())
		e.scanner.Consume(len(e.scanner.Pending()))
	}
	return e.take(&all), true
}

func (e *engine) readAll(into *array, raw bool) {
	for mark := len(e.roots); ; e.drop(mark) {
		value, ok := e.read(raw)
		if !ok {
			return
		}
		e.push(into, value)
	}
}

func (e *engine) read(raw bool) (value any, ok bool) {
	for e.more() {
		s := e.scanner
		if raw {
			line, _ := s.Line()
			return e.text(line), true
		}
		pending := s.Pending()
		blank := len(pending) - len(strings.TrimLeft(strings.TrimPrefix(pending, "\xef\xbb\xbf"), space))
		e.line += strings.Count(pending[:blank], "\n")
		if s.Consume(blank); blank < len(pending) {
			text := e.nextText(s)
			e.line += strings.Count(text, "\n")
			return e.decode(text), true
		}
	}
	return nil, false
}
