package source

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/job"
)

// maxDepth bounds the parser's recursion. A bracket takes one level, and V8 gives up near here too.
const maxDepth = 2500

// dialect is what the parser reads.
type dialect struct {
	// types adds TypeScript.
	types bool
	// marked is for esbuild's output, in which markExits has disguised the top-level returns.
	marked bool
	// value reads braces that end the code as an object, where they can be one.
	value bool
	// cell adds cellFindings.
	cell bool
}

// findings are all that a pass learns. A copy is a snapshot, since slices are only appended to.
type findings struct {
	moduleSyntax, commonJS, usesRequire bool
	specifiers                          []string

	// returns are the top-level ones. last is the final return or expression statement, if the
	// program ends with one. finallyAfterReturn reports a return that can still be overruled.
	returns            []exit
	last               *exit
	finallyAfterReturn bool
	moduleItems        []moduleItem
	// statements counts those of the top level, without imports and empty ones.
	statements int

	// erasures are the types. The names of values and of types tell which imports are types.
	erasures               []erasure
	imports                []importClause
	exportedNames          []listedName
	valueNames, typeNames  []string
	declaredTypes          []string
	declaredAtTop          map[string]declaration
	needsCompiler          bool
	hasParameterDecorators bool
	// slashes are the regular expressions and the division operators.
	slashes []span
	cost    cost

	cellFindings
}

// function is what the innermost function allows.
type function struct{ inside, async, generator bool }

// parser recognises ES2025 and TypeScript. It accepts a little more than they do, and leaves
// the rest to the engine. After a failure every token is the end, so that all loops stop.
type parser struct {
	findings
	dialect
	code    string
	tok     token
	prevEnd int
	failed  *failure

	function function
	scope    map[string]declaration
	// ambient is set within a declare statement.
	ambient bool
	depth   int
	// budget is how many more bytes may be read. It bounds the rereading that TypeScript needs.
	budget int
	// nextCheck is the budget at which limits are next consulted.
	nextCheck int
	limits    Limits
}

func parse(code string, d dialect, limits Limits) (*findings, *failure) {
	p := &parser{dialect: d, code: code, budget: 16*len(code) + 1<<16, limits: limits}
	p.nextCheck = p.budget
	p.next()
	for p.tok.kind != tokenEnd {
		p.topLevelStatement()
	}
	if p.declaredAtTop = p.scope; p.last == nil && !p.marked {
		p.returns = append(p.returns, p.branchEnds...)
	}
	return &p.findings, p.failed
}

func (p *parser) next() { p.resume(p.tok.end) }

// resume reads the token that follows offset.
func (p *parser) resume(offset int) {
	if p.failed != nil {
		return
	}
	tok := scan(p.code, offset)
	p.cost.count(tok, p.depth)
	p.budget -= tok.end - min(offset, p.tok.end)
	p.prevEnd, p.tok = offset, tok
	if p.budget < 0 {
		p.exceed("the code has too many nested constructs that could be either types or expressions")
	}
	if p.budget < p.nextCheck {
		const bytesPerCheck = 8 << 10
		p.nextCheck = p.budget - bytesPerCheck
		if err := p.limits.Err(); err != nil {
			p.exceed("")
			p.failed.stopped = err
		}
	}
}

func (p *parser) peek() token { return scan(p.code, p.tok.end) }

func (p *parser) at(text string) bool { return p.tok.text == text }

func (p *parser) eat(text string) bool {
	if !p.at(text) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.eat(text) {
		p.unexpected()
	}
}

// until reports whether a list goes on, which it does up to its closing token or a failure.
func (p *parser) until(closer string) bool { return !p.at(closer) && p.tok.kind != tokenEnd }

// list reads comma-separated items and the closing token.
func (p *parser) list(closer string, item func()) {
	for p.until(closer) {
		item()
		if !p.eat(",") {
			break
		}
	}
	p.expect(closer)
}

// since returns the span from start to the end of the last token read.
func (p *parser) since(start int) span { return span{start, max(start, p.prevEnd)} }

// enter must be called on every cycle of the parser's recursion, and be paired with leave.
func (p *parser) enter() {
	p.depth++
	p.cost.height = max(p.cost.height, p.depth)
	if p.depth > maxDepth {
		p.exceed(fmt.Sprintf("the code is nested more than %d levels deep", maxDepth))
	}
}

func (p *parser) leave() { p.depth-- }

// attempt keeps what read consumed if it succeeds, and otherwise goes back.
func (p *parser) attempt(read func() bool) bool {
	if p.failed != nil {
		return false
	}
	found, tok, prevEnd := p.findings, p.tok, p.prevEnd
	if read() && p.failed == nil {
		return true
	}
	if p.failed == nil || !p.failed.limit {
		p.findings, p.tok, p.prevEnd, p.failed = found, tok, prevEnd, nil
	}
	return false
}

// lookAhead reports whether read would succeed, and consumes nothing.
func (p *parser) lookAhead(read func() bool) (ok bool) {
	p.attempt(func() bool {
		ok = read() && p.failed == nil
		return false
	})
	return ok
}

// failure is why code was refused.
type failure struct {
	offset  int
	message string
	limit   bool
	// hint replaces the usual one of a limit.
	hint string
	// stopped is the error of the job's Limits, if that is the cause.
	stopped error
}

func (p *parser) failAt(offset int, message string) {
	if p.failed == nil {
		p.failed = &failure{offset: offset, message: message}
		p.tok = token{span: span{len(p.code), len(p.code)}}
	}
}

func (p *parser) fail(message string) { p.failAt(p.tok.start, message) }

func (p *parser) exceed(message string) {
	if p.failed == nil {
		p.fail(message)
		p.failed.limit = true
	}
}

// unexpected fails with V8's message.
func (p *parser) unexpected() {
	switch {
	case p.tok.kind == tokenEnd:
		p.fail("Unexpected end of input")
	case p.tok.kind == tokenInvalid || p.at("@"):
		p.fail("Invalid or unexpected token")
	case p.tok.kind == tokenNumber:
		p.fail("Unexpected number")
	case p.tok.kind == tokenString:
		p.fail("Unexpected string")
	case p.at("`"):
		p.fail("Unexpected template string")
	case p.tok.isIdentifier() || p.tok.kind == tokenPrivateName:
		p.fail("Unexpected identifier '" + firstRunes(p.tok.text, 80) + "'")
	default:
		p.fail("Unexpected token '" + p.tok.text + "'")
	}
}

// missing fails with message, unless the token is a mistake in itself.
func (p *parser) missing(message string) {
	if p.tok.kind == tokenInvalid {
		p.unexpected()
	}
	p.fail(message)
}

func (f *failure) report(name, code string) error {
	if f.stopped != nil {
		return f.stopped
	}
	at := positionOf(code, f.offset)
	err := &job.Error{
		Code: job.CodeSyntax, Name: "SyntaxError", Message: f.message, Hint: excerpt(code, f.offset, at.line),
		Stack: []job.Frame{{File: name, Line: at.line, Column: at.column}},
	}
	if f.limit {
		err.Code, err.Name = job.CodeLimit, ""
		err.Hint = cmp.Or(f.hint, "Split the code into smaller statements, and pass large data as JSON text.")
	} else if f.hint != "" {
		err.Hint = f.hint
	} else if strings.Contains(err.Hint, "</") || strings.Contains(err.Hint, "/>") {
		err.Hint += "\nJSX is not supported: call createElement, or put markup in a string."
	}
	return err
}

// excerpt shows the line around offset, with a caret under it.
func excerpt(code string, offset, line int) string {
	const reach = 80
	start := offset
	for range reach {
		r, size := utf8.DecodeLastRuneInString(code[:start])
		if isLineBreak(r) {
			break
		}
		start -= size
	}
	after := firstRunes(code[offset:], reach)
	if end := strings.IndexFunc(after, isLineBreak); end >= 0 {
		after = after[:end]
	}
	before := fmt.Sprintf("%d | %s", line, strings.ReplaceAll(code[start:offset], "\t", " "))
	return before + after + "\n" + strings.Repeat(" ", utf8.RuneCountInString(before)) + "^"
}

func firstRunes(text string, count int) string {
	for i := range text {
		if count == 0 {
			return text[:i]
		}
		count--
	}
	return text
}
