package shell

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// script parses and runs text. As in bash, the lines before a syntax error still run.
func (sh *shell) script(text string) {
	defer sh.Release(sh.Mark())
	defer func(outer excerpt) { sh.code = outer }(sh.code)
	sh.code = excerpt{text: text}
	file, err := syntax.NewParser().Parse(sh.sourceOf(text), "")
	statements := file.Stmts
	invalid, _ := errors.AsType[syntax.ParseError](err)
	if foreign, ok := errors.AsType[syntax.LangError](err); ok {
		invalid.Pos = foreign.Pos
	}
	if err != nil {
		// What the parser has made of the broken statement is not safe to run, so the good lines are parsed again.
		statements = sh.linesBefore(text, int(invalid.Pos.Offset()))
	}
	if len(statements) == 0 {
		sh.status = 0
	}
	abandoned := uint(0)
	for _, statement := range statements {
		if sh.flow != onward || sh.options["noexec"] {
			break
		}
		if statement.Pos().Line() <= abandoned {
			abandoned = statement.End().Line()
		} else if !sh.attempt(func() { sh.statement(statement) }) {
			if sh.status, abandoned = 1, statement.End().Line(); sh.options["errexit"] {
				panic(proc.Exit(1))
			}
		}
	}
	if err != nil && sh.flow == onward {
		message := err.Error()
		if invalid.Text != "" {
			sh.line, message = int(invalid.Pos.Line()), invalid.Text
		}
		if strings.Contains(message, "arithmetic") || strings.Contains(message, "expression") {
			sh.checkSubscript(text[:min(int(invalid.Pos.Offset()), len(text))])
		}
		sh.complain("syntax error: %s", message)
		sh.status = 2
	}
}

// checkSubscript signals if the text before a syntax error ends within a subscript. The parser reads each as
// arithmetic, while bash takes any text for the key of an associative array.
func (sh *shell) checkSubscript(before string) {
	if at := strings.LastIndexAny(before, "[]\n"); at >= 0 && before[at] == '[' &&
		!strings.HasPrefix(before[at:], "[ ") {
		sh.Lacks("an array's key with spaces or punctuation and no quotes")
	}
}

func (sh *shell) linesBefore(text string, offset int) []*syntax.Stmt {
	for offset > 0 {
		text = text[:strings.LastIndexByte(text[:min(offset, len(text))], '\n')+1]
		mark := sh.Mark()
		file, err := syntax.NewParser().Parse(sh.sourceOf(text), "")
		if err == nil {
			return file.Stmts
		}
		sh.Release(mark)
		invalid, _ := errors.AsType[syntax.ParseError](err)
		offset = min(int(invalid.Pos.Offset()), len(text)-1)
	}
	return nil
}

func (sh *shell) statements(list []*syntax.Stmt) {
	for _, statement := range list {
		if sh.flow != onward {
			return
		}
		sh.statement(statement)
	}
}

// condition runs statements whose failure is expected, and reports their success.
func (sh *shell) condition(list ...*syntax.Stmt) bool {
	sh.tested++
	defer func() { sh.tested-- }()
	sh.statements(list)
	return sh.status == 0
}

func (sh *shell) statement(s *syntax.Stmt) {
	// A trap sees the place of the command that set it off.
	if sh.Check(); !sh.inTrap {
		sh.line, sh.running = int(s.Position.Line()), sh.code.of(s).text
	}
	if s.Background {
		sh.startJob(s)
		return
	}
	if s.Negated {
		plain := *s
		plain.Negated = false
		if succeeded := sh.condition(&plain); sh.flow == onward {
			sh.status = statusOf(!succeeded)
		}
		return
	}
	if checked := sh.redirected(s); checked && sh.status != 0 && sh.tested == 0 && sh.flow == onward {
		if action := sh.traps["ERR"]; action != "" && (len(sh.calls) == 0 || sh.options["errtrace"]) {
			sh.runTrap(action)
		}
		if sh.options["errexit"] {
			panic(proc.Exit(sh.status))
		}
	}
	sh.deliverSignals()
}

// redirected runs a statement with its redirections, and reports whether `set -e` looks at its status.
func (sh *shell) redirected(s *syntax.Stmt) (checked bool) {
	mark, replaced := sh.Mark(), len(sh.replaced)
	sh.enter()
	defer func() {
		sh.restoreDescriptors(replaced)
		sh.Release(mark)
		sh.leave()
	}()
	if call, ok := s.Cmd.(*syntax.CallExpr); ok {
		sh.status = sh.simple(call, s.Redirs, replaced)
		sh.pipeStatus = nil
		return true
	}
	if !sh.redirect(s.Redirs) {
		sh.status = 1
		return true
	}
	return sh.compound(s.Cmd)
}

func statusOf(ok bool) int {
	if ok {
		return 0
	}
	return 1
}

func (sh *shell) compound(command syntax.Command) (checked bool) {
	switch c := command.(type) {
	case nil:
		sh.status = 0
	case *syntax.Block:
		sh.statements(c.Stmts)
	case *syntax.Subshell:
		sh.chargeFork()
		child := sh.fork(sh.Context)
		sh.status, sh.pipeStatus = child.live(func() { child.statements(c.Stmts) }), nil
		return true
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			sh.pipeline(c)
			return true
		}
		if sh.condition(c.X) == (c.Op == syntax.AndStmt) && sh.flow == onward {
			sh.statement(c.Y)
		}
	case *syntax.IfClause:
		for c != nil && len(c.Cond) > 0 && !sh.condition(c.Cond...) && sh.flow == onward {
			c = c.Else
		}
		if c == nil {
			sh.status = 0
		} else {
			sh.statements(c.Then)
		}
	case *syntax.WhileClause:
		sh.loop(c.Do, func() bool { return sh.condition(c.Cond...) != c.Until })
	case *syntax.ForClause:
		sh.forLoop(c)
	case *syntax.CaseClause:
		sh.caseClause(c)
	case *syntax.FuncDecl:
		sh.define(c)
		sh.status = 0
	case *syntax.ArithmCmd:
		sh.status = sh.arithmeticCommand(c.X)
		return true
	case *syntax.LetClause:
		sh.status = sh.arithmeticCommand(c.Exprs...)
		return true
	case *syntax.TestClause:
		status := 1
		sh.attempt(func() { status = sh.conditional(c.X) })
		sh.status = status
		return true
	case *syntax.DeclClause:
		defer sh.unshadow(len(sh.shadowed), len(c.Assigns) > 0)
		sh.assignTemporarily(c.Assigns)
		sh.status = sh.declare(c.Variant.Value, c.Args)
		return true
	case *syntax.TimeClause:
		sh.timed(c)
	default:
		sh.Lacks("the shell's coproc")
	}
	return false
}

// loop runs body for as long as next reports true.
func (sh *shell) loop(body []*syntax.Stmt, next func() bool) {
	sh.loops++
	defer func() { sh.loops-- }()
	for status, mark := 0, sh.Mark(); ; status = sh.status {
		sh.Burn(5)
		sh.Release(mark)
		if more := next(); sh.flow == onward && !more {
			sh.status = status
			return
		}
		if sh.statements(body); sh.flow == returning {
			return
		}
		if jump := sh.flow; jump != onward {
			if sh.flowLoops--; sh.flowLoops > 0 {
				return
			}
			if sh.flow = onward; jump == breaking {
				return
			}
		}
	}
}

func (sh *shell) forLoop(c *syntax.ForClause) {
	switch head := c.Loop.(type) {
	case *syntax.WordIter:
		if c.Select {
			sh.Lacks("the shell's select")
		}
		items := sh.params
		if head.InPos.IsValid() {
			items = sh.fields(head.Items)
		}
		sh.loop(c.Do, func() bool {
			if len(items) == 0 {
				return false
			}
			sh.set(head.Name.Value, items[0])
			items = items[1:]
			return true
		})
	case *syntax.CStyleLoop:
		step := head.Init
		sh.loop(c.Do, func() bool {
			sh.arithmetic(step)
			step = head.Post
			return head.Cond == nil || sh.arithmetic(head.Cond) != 0
		})
	}
}

func (sh *shell) matches(word *syntax.Word, text string) bool {
	w := regex.Wildcard{Pattern: sh.pattern(word), Extended: true, IgnoreCase: sh.options["nocasematch"]}
	return sh.patterns.Matches(sh.Budget, w, text)
}

func (sh *shell) caseClause(c *syntax.CaseClause) {
	subject, fallen, status := sh.text(c.Word), false, 0
	for _, item := range c.Items {
		if !fallen && !slices.ContainsFunc(item.Patterns, func(w *syntax.Word) bool { return sh.matches(w, subject) }) {
			continue
		}
		if sh.statements(item.Stmts); len(item.Stmts) > 0 {
			status = sh.status
		}
		if fallen = item.Op == syntax.Fallthrough; item.Op == syntax.Break || sh.flow != onward {
			break
		}
	}
	sh.status = status
}

// timed reports the time on the clock. The machine does not count CPU time by command.
func (sh *shell) timed(c *syntax.TimeClause) {
	start := time.Now()
	if sh.status = 0; c.Stmt != nil {
		sh.statement(c.Stmt)
	}
	layout, hasLayout := sh.lookup("TIMEFORMAT").element(first)
	switch elapsed := time.Since(start); {
	case c.PosixFormat:
		fmt.Fprintf(sh.writer(2), "real %.2f\n", elapsed.Seconds())
	case hasLayout:
		before, after, found := strings.Cut(layout, "%R")
		if !found || strings.Contains(before+after, "%") {
			sh.Lacks("a TIMEFORMAT with other than one %R")
		}
		fmt.Fprintf(sh.writer(2), "%s%.3f%s\n", before, elapsed.Seconds(), after)
	default:
		fmt.Fprintf(sh.writer(2), "\nreal\t%dm%.3fs\n", elapsed/time.Minute, (elapsed % time.Minute).Seconds())
	}
}

func (sh *shell) simple(c *syntax.CallExpr, redirections []*syntax.Redirect, replaced int) int {
	sh.substitutionStatus = 0
	args := sh.fields(c.Args)
	last := sh.lastWordOf(args)
	defer func() { sh.lastWord = last }()
	if len(args) == 0 {
		for _, assignment := range c.Assigns {
			sh.assign(assignment)
		}
		if !sh.redirect(redirections) {
			return 1
		}
		return sh.substitutionStatus
	}
	defer sh.unshadow(len(sh.shadowed), len(c.Assigns) > 0)
	sh.assignTemporarily(c.Assigns)
	sh.trace("", args...)
	if !sh.redirect(redirections) {
		return 1
	}
	if len(args) == 1 && args[0] == "exec" {
		sh.keepDescriptors(replaced)
		return 0
	}
	if function := sh.functions[args[0]]; function != nil {
		return sh.call(function, args)
	}
	return sh.execute(args)
}

// lastWordOf returns the next value of $_.
func (sh *shell) lastWordOf(args []string) string {
	if len(args) == 0 {
		return ""
	}
	last := args[len(args)-1]
	if len(last) > sh.lastWordRoom {
		sh.Keep(len(last) - sh.lastWordRoom)
		sh.lastWordRoom = len(last)
	}
	return sh.Clone(last)
}

// execute runs a builtin or a program.
func (sh *shell) execute(args []string) int {
	if builtin := builtinNamed(args[0]); builtin != nil {
		return builtin(sh, args)
	}
	status := sh.launcher().Spawn(sh.Context, sh.command(args))
	sh.Check()
	return status
}

// trace prints a command under `set -x`.
func (sh *shell) trace(prefix string, words ...string) {
	if !sh.options["xtrace"] {
		return
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = sh.quote(word)
	}
	_, _ = io.WriteString(sh.writer(2), "+ "+prefix+strings.Join(quoted, " ")+"\n")
}

// quote returns a word that the shell reads as text.
func (sh *shell) quote(text string) string {
	sh.Hold(4 * len(text))
	if text != "" && !strings.ContainsAny(text, " \t\n'\"\\|&;()<>!{}*[?]^$`#~") {
		return text
	}
	return singleQuote(text)
}

func singleQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
