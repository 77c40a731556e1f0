// Package awk is the command awk: POSIX's language, with the common functions of gawk. Strings are bytes, as
// in mawk, which is the awk of the Docker images.
//
// The parser makes a Go closure of each expression and statement. What variables, arrays and the record hold
// is kept in the job's budget, and what an expression makes is held until the end of its statement.
package awk

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// program is a parsed program and the state of its run.
type program struct {
	*proc.Process
	begin, rules, end []statement
	globals           map[string]*cell
	// These are the globals that the interpreter itself uses.
	fs, ofs, rs, ors, nr, fnr, subsep, convfmt, ofmt *cell

	// frame has the parameters of the running function, and result what it returns.
	frame  []cell
	result value
	// stack is about how many bytes of the Go stack the running functions take.
	stack int

	record
	// input is the file being read, and nextOperand the index in ARGV of the one after it.
	input       *stream
	nextOperand int
	hadFile     bool
	stdin       *stream
	streams     []*stream
	byName      map[streamKey]*stream

	patterns regex.Cache
	random   *rand.Rand
	seed     float64
}

// exit is the panic of the statement exit.
type exit struct{}

// Command runs awk.
func Command(p *proc.Process) {
	p.Failure = 2
	o := p.Options("+ F|field-separator= v|assign= f|file=")
	source, operands := "", o.Operands
	for _, name := range o.All("f") {
		source += p.MustRead(name) + "\n"
	}
	if !o.Has("f") {
		source, operands = p.Expect(o, 1, -1)[0], operands[1:]
	}
	a := newProgram(p, operands)
	a.parse(source)
	defer a.closeAll()
	for _, option := range o.List {
		switch {
		case option.Name == "F":
			a.assign(a.fs, text(unescape(p.Budget, option.Value)))
		case option.Name == "v" && !a.assignOperand(option.Value):
			p.Fatal("improper assignment: -v %s", option.Value)
		}
	}
	if untilExit(func() { runAll(a.begin) }) && len(a.rules)+len(a.end) > 0 {
		untilExit(a.readRecords)
	}
	untilExit(func() { runAll(a.end) })
}

func newProgram(p *proc.Process, operands []string) *program {
	a := &program{Process: p, globals: map[string]*cell{}, byName: map[streamKey]*stream{}, nextOperand: 1}
	define := func(name string, v value) *cell {
		c := a.global(name)
		a.assign(c, v)
		return c
	}
	a.fs, a.ofs = define("FS", text(" ")), define("OFS", text(" "))
	a.rs, a.ors = define("RS", text("\n")), define("ORS", text("\n"))
	a.nr, a.fnr, a.subsep = define("NR", number(0)), define("FNR", number(0)), define("SUBSEP", text("\x1c"))
	a.convfmt, a.ofmt = define("CONVFMT", text(usualFormat)), define("OFMT", text(usualFormat))
	define("RSTART", number(0))
	define("RLENGTH", number(-1))
	define("ARGC", number(float64(len(operands)+1)))
	for i, operand := range append([]string{p.Name}, operands...) {
		a.assign(a.element(a.arrayOf(a.global("ARGV")), strconv.Itoa(i)), input(operand))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		a.assign(a.element(a.arrayOf(a.global("ENVIRON")), name), input(p.Env[name]))
	}
	a.random = rand.New(rand.NewPCG(rand.Uint64(), 0))
	return a
}

func (a *program) global(name string) *cell {
	if a.globals[name] == nil {
		a.Keep(elementSize + len(name))
		a.globals[strings.Clone(name)] = &cell{}
	}
	return a.globals[name]
}

// assignOperand carries out an argument such as x=1, and reports whether it is one.
func (a *program) assignOperand(operand string) bool {
	name, content, found := strings.Cut(operand, "=")
	if !found || !syntax.ValidName(name) {
		return false
	}
	a.checkName(name)
	a.assign(a.global(name), input(unescape(a.Budget, content)))
	return true
}

// checkName signals the variables by which gawk would change its ways.
func (a *program) checkName(name string) {
	switch name {
	case "PROCINFO", "IGNORECASE", "FPAT", "FIELDWIDTHS", "BEGINFILE", "ENDFILE", "ARGIND", "RT", "switch":
		a.Lacks("gawk's " + name)
	}
}

// untilExit reports whether work ran to its end.
func untilExit(work func()) (finished bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (exit{}) {
			panic(cause)
		}
	}()
	work()
	return true
}

func (a *program) readRecords() {
	for mark := a.Mark(); ; a.Release(mark) {
		line, ok := a.nextRecord()
		if !ok {
			return
		}
		if a.setRecord(line); runAll(a.rules) == nextFile {
			a.closeInput()
		}
	}
}
