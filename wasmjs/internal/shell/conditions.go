package shell

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// conditional returns the status of the expression in [[ ]].
func (sh *shell) conditional(expression syntax.TestExpr) int {
	sh.enter()
	defer sh.leave()
	text := func(x syntax.TestExpr) string { return sh.text(x.(*syntax.Word)) }
	switch x := expression.(type) {
	case *syntax.ParenTest:
		return sh.conditional(x.X)
	case *syntax.UnaryTest:
		if x.Op == syntax.TsNot {
			return statusOf(sh.conditional(x.X) != 0)
		}
		operand := text(x.X)
		return statusOf(tester{p: sh.process(), sh: sh}.unary(x.Op.String(), operand))
	case *syntax.BinaryTest:
		switch x.Op {
		case syntax.AndTest, syntax.OrTest:
			if status := sh.conditional(x.X); (status == 0) == (x.Op == syntax.OrTest) {
				return status
			}
			return sh.conditional(x.Y)
		case syntax.TsMatch, syntax.TsMatchShort, syntax.TsNoMatch:
			return statusOf(sh.matches(x.Y.(*syntax.Word), text(x.X)) == (x.Op != syntax.TsNoMatch))
		case syntax.TsReMatch:
			return sh.matchRegexp(text(x.X), x.Y.(*syntax.Word))
		case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
			return statusOf(sh.calculate(x.Op.String(), sh.evaluate(text(x.X)), sh.evaluate(text(x.Y))) != 0)
		}
		left, right := text(x.X), text(x.Y)
		return statusOf(tester{p: sh.process()}.binary(left, x.Op.String(), right))
	}
	return statusOf(text(expression) != "")
}

func (sh *shell) matchRegexp(text string, word *syntax.Word) int {
	b := builder{sh: sh}
	b.word(word, bare)
	options := regex.Options{Dialect: regex.Extended, IgnoreCase: sh.options["nocasematch"]}
	r, err := sh.patterns.Compile(sh.Budget, options, b.escaped(`\.+*?()|[]{}^$`))
	if err != nil {
		return 2
	}
	var groups []string
	for match := r.Find(text, 0); len(match) > 0; match = match[2:] {
		groups = append(groups, text[max(match[0], 0):max(match[1], match[0], 0)])
	}
	sh.setList("BASH_REMATCH", groups)
	return statusOf(groups != nil)
}

// tester evaluates the arguments of test. sh is nil when test runs as a program.
type tester struct {
	p  *proc.Process
	sh *shell
}

func test(p *proc.Process) { tester{p: p}.run(p) }

func (t tester) run(p *proc.Process) {
	t.p, p.Failure = p, 2
	args := p.Args
	if p.Name == "[" {
		if len(args) == 0 || args[len(args)-1] != "]" {
			p.Fatal("missing `]'")
		}
		args = args[:len(args)-1]
	}
	if len(args) > maxDepth {
		p.Fatal("too many arguments")
	}
	result := false
	if len(args) > 0 {
		if result, args = t.either(args); len(args) > 0 {
			p.Fatal("%s: unexpected argument", args[0])
		}
	}
	p.Status = statusOf(result)
}

func (t tester) either(args []string) (result bool, rest []string) {
	for all := true; ; args = rest[1:] {
		var term bool
		term, rest = t.term(args)
		if all = all && term; len(rest) == 0 || rest[0] != "-a" && rest[0] != "-o" {
			return result || all, rest
		}
		if rest[0] == "-o" {
			result, all = result || all, true
		}
	}
}

var binaryTests = []string{"=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"}

func (t tester) term(args []string) (result bool, rest []string) {
	switch t.p.Burn(10); {
	case len(args) == 0:
		t.p.Fatal("argument expected")
	case len(args) >= 3 && slices.Contains(binaryTests, args[1]):
		return t.binary(args[0], args[1], args[2]), args[3:]
	case len(args) == 1:
	case args[0] == "!":
		result, rest = t.term(args[1:])
		return !result, rest
	case args[0] == "(":
		if result, rest = t.either(args[1:]); len(rest) == 0 || rest[0] != ")" {
			t.p.Fatal("`)' expected")
		}
		return result, rest[1:]
	case len(args[0]) == 2 && args[0][0] == '-' && strings.Contains("abcdefghknoprstuvwxzGLNORS", args[0][1:]):
		return t.unary(args[0], args[1]), args[2:]
	}
	return args[0] != "", args[1:]
}

func (t tester) unary(operator, operand string) bool {
	switch operator {
	case "-z", "-n":
		return (operand == "") == (operator == "-z")
	case "-t":
		return false
	case "-o":
		return t.sh != nil && t.sh.options[operand]
	case "-v":
		return t.sh != nil && len(t.sh.parameterNamed(t.sh.splitName(operand)).items) > 0
	case "-R":
		return t.sh != nil && t.sh.variables[operand].is(nameReference)
	}
	info, err := t.p.Info(operand, operator != "-L" && operator != "-h")
	if err != nil {
		return false
	}
	switch operator {
	case "-f":
		return info.Mode.IsRegular()
	case "-s":
		return info.Size > 0
	case "-N":
		return info.ModTime.After(info.AccessTime)
	case "-r", "-w", "-x":
		wanted := map[string]fs.FileMode{"-r": 0o400, "-w": 0o200, "-x": 0o100}[operator]
		return info.Mode&wanted != 0 && (info.Ino == 0 || t.p.FS().Access(t.p.Path(operand), wanted) == nil)
	}
	bit, ok := map[string]fs.FileMode{
		"-d": fs.ModeDir, "-L": fs.ModeSymlink, "-h": fs.ModeSymlink, "-p": fs.ModeNamedPipe, "-S": fs.ModeSocket,
		"-c": fs.ModeCharDevice, "-b": 0, "-k": fs.ModeSticky, "-u": fs.ModeSetuid, "-g": fs.ModeSetgid,
	}[operator]
	return !ok || info.Mode&bit != 0
}

func (t tester) binary(left, operator, right string) bool {
	t.p.Scan(len(left))
	order := strings.Compare(left, right)
	switch operator {
	case "-nt", "-ot", "-ef":
		a, errA := t.p.Stat(left)
		b, errB := t.p.Stat(right)
		if operator == "-ef" {
			return errA == nil && errB == nil && proc.SameFile(a, b)
		}
		order = a.ModTime.Compare(b.ModTime)
	case "-eq", "-ne", "-lt", "-le", "-gt", "-ge":
		order = cmp.Compare(t.integer(left), t.integer(right))
	}
	switch operator {
	case "!=", "-ne":
		return order != 0
	case "<", "-lt", "-ot":
		return order < 0
	case ">", "-gt", "-nt":
		return order > 0
	case "-le":
		return order <= 0
	case "-ge":
		return order >= 0
	}
	return order == 0
}

func (t tester) integer(text string) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		t.p.Fatal("%s: integer expression expected", text)
	}
	return n
}
