package awk

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// flow is how a statement ended.
type flow uint8

const (
	onward flow = iota
	breaking
	continuing
	returning
	nextLine
	nextFile
)

type statement func() flow

func runAll(list []statement) flow {
	for _, s := range list {
		if jump := s(); jump != onward {
			return jump
		}
	}
	return onward
}

type function struct {
	params []string
	// body is nil until the definition has been met.
	body statement
	// stack is about what a call takes of the Go stack.
	stack int
}

type parser struct {
	*program
	tokens []token
	at     int

	functions map[string]*function
	// inside is the function being parsed, if any, and loops counts the enclosing loops.
	inside *function
	loops  int
	inRule bool
	// printing says that ">" and "|" redirect.
	printing bool
	// calls counts the calls of the program's own functions so far.
	calls int
	depth int
}

const (
	maxNesting = 1000
	// maxExpression bounds the tokens of one expression, since a chain of operators nests closures too.
	maxExpression = 50_000
	// levelSize is about what one closure takes of the Go stack, and maxStack what all may take.
	levelSize, maxStack = 160, 128 << 20
)

func (a *program) parse(source string) {
	p := parser{program: a, tokens: a.tokenize(source), functions: map[string]*function{}}
	for p.skip("\n", ";"); !p.sees(endToken); p.skip("\n", ";") {
		switch p.inRule = false; {
		case p.take("BEGIN"):
			a.begin = append(a.begin, p.block())
		case p.take("END"):
			a.end = append(a.end, p.block())
		case p.take("function", "func"):
			p.define()
		default:
			p.inRule = true
			a.rules = append(a.rules, p.rule())
		}
	}
	for name, f := range p.functions {
		if f.body != nil {
			continue
		}
		if slices.Contains([]string{"patsplit", "typeof", "isarray", "compl"}, name) {
			a.Lacks("gawk's " + name)
		}
		a.Fatal("function %s never defined", name)
	}
}

func (p *parser) sees(kinds ...string) bool { return slices.Contains(kinds, p.tokens[p.at].kind) }

// ahead returns the kind of a later token.
func (p *parser) ahead(count int) string { return p.tokens[min(p.at+count, len(p.tokens)-1)].kind }

func (p *parser) take(kinds ...string) bool {
	if p.Burn(4); !p.sees(kinds...) {
		return false
	}
	p.at++
	return true
}

// taken returns the latest token.
func (p *parser) taken() token { return p.tokens[p.at-1] }

func (p *parser) skip(kinds ...string) {
	for p.sees(kinds...) {
		p.at++
	}
}

func (p *parser) expect(kinds ...string) string {
	if !p.take(kinds...) {
		p.fail()
	}
	return p.taken().text
}

func (p *parser) fail() {
	t := p.tokens[p.at]
	if t.kind == "\n" {
		t.text = "end of line"
	}
	p.Fatal("line %d: syntax error at or near %s", t.line, t.text)
}

func (p *parser) enter() {
	if p.depth++; p.depth > maxNesting {
		p.TooDeep("awk's program is", maxNesting)
	}
}

func (p *parser) function(name string) *function {
	if p.functions[name] == nil {
		p.functions[name] = &function{}
	}
	return p.functions[name]
}

func (p *parser) define() {
	name := p.expect(nameToken, callToken)
	f := p.function(name)
	if f.body != nil {
		p.Fatal("redefinition of %s", name)
	}
	for p.expect("("); !p.take(")"); {
		if len(f.params) > 0 {
			p.expect(",")
			p.skip("\n")
		}
		f.params = append(f.params, p.expect(nameToken))
	}
	p.skip("\n")
	p.inside = f
	f.body = p.block()
	p.inside = nil
}

func (p *parser) rule() statement {
	if p.sees("{") {
		return p.block()
	}
	a, matches := p.program, p.condition()
	if p.take(",") {
		p.skip("\n")
		starts, stops, within := matches, p.condition(), false
		matches = func() bool {
			if !within && !starts() {
				return false
			}
			within = !stops()
			return true
		}
	}
	action := func() flow {
		a.Print(a.line())
		a.Print(a.text(a.ors.value))
		return onward
	}
	if p.sees("{") {
		action = p.block()
	} else if !p.sees("\n", ";", endToken) {
		p.fail()
	}
	return func() flow {
		if matches() {
			return action()
		}
		return onward
	}
}

// cost returns the fuel for one run of what has been parsed since a token.
func (p *parser) cost(start int) int {
	count := p.at - start
	if count > maxExpression {
		p.Fatal("line %d: the expression is too long", p.taken().line)
	}
	if p.inside != nil {
		p.inside.stack = max(p.inside.stack, levelSize*(count+2*p.depth+4))
	}
	return count + 2
}

func (p *parser) condition() func() bool {
	a, start := p.program, p.at
	eval := p.expression().eval
	cost := p.cost(start)
	return func() bool {
		mark := a.Mark()
		a.Burn(cost)
		holds := a.isTrue(eval())
		a.Release(mark)
		return holds
	}
}

func (p *parser) parenthesized() func() bool {
	p.expect("(")
	holds := p.condition()
	p.expect(")")
	return holds
}

func (p *parser) block() statement {
	var list []statement
	p.expect("{")
	for p.skip("\n", ";"); !p.take("}"); p.skip("\n", ";") {
		list = append(list, p.statement())
	}
	if len(list) == 1 {
		return list[0]
	}
	a := p.program
	return func() flow {
		a.Burn(1)
		return runAll(list)
	}
}

func nothing() flow { return onward }

func (p *parser) statement() statement {
	p.enter()
	defer func() { p.depth-- }()
	switch p.skip("\n"); {
	case p.take(";"):
		return nothing
	case p.sees("{"):
		return p.block()
	case p.take("if"):
		return p.choice()
	case p.take("while"):
		holds := p.parenthesized()
		return p.loop(holds, p.body(), nothing)
	case p.take("for"):
		return p.forLoop()
	}
	s := p.simple()
	if !p.take(";", "\n") && !p.sees("}") {
		p.fail()
	}
	return s
}

func (p *parser) choice() statement {
	holds := p.parenthesized()
	then, otherwise := p.statement(), nothing
	if p.skip("\n", ";"); p.take("else") {
		otherwise = p.statement()
	}
	return func() flow {
		if holds() {
			return then()
		}
		return otherwise()
	}
}

func (p *parser) body() statement {
	p.loops++
	defer func() { p.loops-- }()
	return p.statement()
}

func (p *parser) loop(holds func() bool, body, step statement) statement {
	a := p.program
	return func() flow {
		for ; holds(); step() {
			a.Burn(1)
			if jump := body(); jump == breaking {
				break
			} else if jump > continuing {
				return jump
			}
		}
		return onward
	}
}

func (p *parser) forLoop() statement {
	if p.expect("("); p.sees(nameToken) && p.ahead(1) == "in" && p.ahead(2) == nameToken && p.ahead(3) == ")" {
		return p.forIn()
	}
	first, holds, step := nothing, func() bool { return true }, nothing
	if !p.sees(";") {
		first = p.simple()
	}
	p.expect(";")
	if p.skip("\n"); !p.sees(";") {
		holds = p.condition()
	}
	p.expect(";")
	if p.skip("\n"); !p.sees(")") {
		step = p.simple()
	}
	p.expect(")")
	loop := p.loop(holds, p.body(), step)
	return func() flow {
		first()
		return loop()
	}
}

func (p *parser) forIn() statement {
	a, key := p.program, p.variable(p.expect(nameToken))
	p.expect("in")
	all := p.array()
	p.expect(")")
	body := p.body()
	return func() flow {
		defer a.Release(a.Mark())
		for _, name := range a.keys(all()) {
			a.Burn(2)
			a.store(key.place(), value{kind: isText, whole: true, s: name})
			if jump := body(); jump == breaking {
				break
			} else if jump > continuing {
				return jump
			}
		}
		return onward
	}
}

func (p *parser) endsStatement() bool { return p.sees(";", "\n", "}") }

// simple parses a statement that ends with a semicolon or its line.
func (p *parser) simple() statement {
	if p.take("do") {
		body := p.body()
		p.skip("\n", ";")
		p.expect("while")
		again := p.loop(p.parenthesized(), body, nothing)
		return func() flow {
			if jump := body(); jump == breaking {
				return onward
			} else if jump > continuing {
				return jump
			}
			return again()
		}
	}
	a, start := p.program, p.at
	work, jump := p.effect()
	cost := p.cost(start)
	return func() flow {
		mark := a.Mark()
		a.Burn(cost)
		work()
		a.Release(mark)
		return jump
	}
}

// effect parses a statement without others in it.
func (p *parser) effect() (work func() value, jump flow) {
	a, result := p.program, func() value { return value{} }
	switch {
	case p.loops > 0 && p.take("break"):
		return result, breaking
	case p.loops > 0 && p.take("continue"):
		return result, continuing
	case p.inRule && p.take("next"):
		return result, nextLine
	case p.inRule && p.take("nextfile"):
		return result, nextFile
	case p.inside != nil && p.take("return"):
		if !p.endsStatement() {
			result = p.expression().eval
		}
		return func() value { a.result = result(); return value{} }, returning
	case p.take("exit"):
		if p.endsStatement() {
			return func() value { panic(exit{}) }, onward
		}
		result = p.expression().eval
		return func() value {
			a.Status = whole(a.number(result())) & 0xff
			panic(exit{})
		}, onward
	case p.take("delete"):
		from := p.array()
		if !p.take("[") {
			return func() value { a.clear(from()); return value{} }, onward
		}
		key := p.subscript(p.list("]"))
		return func() value { a.remove(from(), key()); return value{} }, onward
	case p.take("print", "printf"):
		return p.print(p.taken().kind == "printf"), onward
	}
	return p.expression().eval, onward
}

func (p *parser) print(formatted bool) func() value {
	a, mode := p.program, ""
	var args []*node
	var target *node
	if p.printing = true; !p.endsStatement() && !p.sees(">", ">>", "|") {
		args = p.expressions()
	}
	if len(args) == 1 && args[0].list != nil {
		args = args[0].list
	}
	if p.take(">", ">>", "|") {
		mode = p.taken().kind
		target = p.concatenation()
	}
	if p.printing = false; len(args) == 0 {
		if formatted {
			p.fail()
		}
		args = []*node{{eval: func() value { return text(a.line()) }}}
	}
	values := p.values(args)
	out := proc.Buffer{Budget: a.Budget}
	return func() value {
		var room [8]value
		name := ""
		if target != nil {
			name = a.text(target.eval())
			a.Hold(len(name))
		}
		list := evaluate(room[:0], values)
		if out.Reset(); formatted {
			a.format(&out, a.text(list[0]), list[1:], nil)
		} else {
			for i, v := range list {
				if i > 0 {
					out.Add(a.text(a.ofs.value))
				}
				out.Add(a.textBy(a.ofmt, v))
			}
			out.Add(a.text(a.ors.value))
		}
		if target == nil {
			a.Print(out.View())
		} else {
			a.write(mode, name, out.View())
		}
		return value{}
	}
}
