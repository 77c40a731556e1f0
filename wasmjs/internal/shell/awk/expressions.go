package awk

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// node is a parsed expression. Only eval is always set.
type node struct {
	eval func() value
	// place is set for what can be assigned to, and cell for a bare variable.
	place func() place
	cell  func() *cell
	// regexp is set for a literal, and list for several expressions in parentheses.
	regexp *regex.Regexp
	list   []*node
	// calls is the parser's count at the end of the expression.
	calls int
}

var patternOptions = regex.Options{Dialect: regex.Extended, Escapes: true, Awk: true}

func (p *parser) node(eval func() value) *node { return &node{eval: eval, calls: p.calls} }

// pinned returns the evaluation of an operand that waits for later ones. If those call a function, which may
// drop the variable that paid for the operand's text, the text is held.
func (p *parser) pinned(n *node) func() value {
	a, eval := p.program, n.eval
	if n.calls == p.calls {
		return eval
	}
	return func() value {
		v := eval()
		a.Hold(len(v.s) + 32)
		return v
	}
}

func (p *parser) values(list []*node) (values []func() value) {
	for _, n := range list {
		values = append(values, p.pinned(n))
	}
	return values
}

func evaluate(into []value, list []func() value) []value {
	for _, eval := range list {
		into = append(into, eval())
	}
	return into
}

func (p *parser) expressions() []*node {
	list := []*node{p.expression()}
	for p.take(",") {
		p.skip("\n")
		list = append(list, p.expression())
	}
	return list
}

// list parses expressions up to a closing bracket.
func (p *parser) list(closer string) (list []*node) {
	printing := p.printing
	if p.printing = false; closer == "]" || !p.sees(closer) {
		list = p.expressions()
	}
	p.printing = printing
	p.expect(closer)
	return list
}

func (p *parser) expression() *node {
	p.enter()
	defer func() { p.depth-- }()
	a, test := p.program, p.logical("||", func() *node { return p.logical("&&", p.membership) })
	if !p.take("?") {
		return test
	}
	p.skip("\n")
	then := p.expression()
	p.skip("\n")
	p.expect(":")
	p.skip("\n")
	otherwise := p.expression()
	return p.node(func() value {
		if a.isTrue(test.eval()) {
			return then.eval()
		}
		return otherwise.eval()
	})
}

func (p *parser) logical(operator string, operand func() *node) *node {
	a, result, decisive := p.program, operand(), operator == "||"
	for p.take(operator) {
		p.skip("\n")
		left, right := result.eval, operand().eval
		result = p.node(func() value {
			if a.isTrue(left()) == decisive {
				return boolean(decisive)
			}
			return boolean(a.isTrue(right()))
		})
	}
	return result
}

func (p *parser) membership() *node {
	result := p.matching(p.comparison(p.piped()))
	for p.take("in") {
		result = p.matching(p.comparison(p.member([]*node{result})))
	}
	return result
}

func (p *parser) member(subscripts []*node) *node {
	a, key, of := p.program, p.subscript(subscripts), p.array()
	return p.node(func() value {
		name := key()
		a.Scan(len(name) + 96)
		return boolean(of().elements[name] != nil)
	})
}

// pattern returns the regular expression that an operand stands for. It is valid until the next is compiled.
func (p *parser) pattern(n *node) func() *regex.Regexp {
	a := p.program
	if n.regexp != nil {
		return func() *regex.Regexp { return n.regexp }
	}
	return func() *regex.Regexp { return a.compile(a.text(n.eval())) }
}

func (a *program) compile(pattern string) *regex.Regexp {
	r, err := a.patterns.Compile(a.Budget, patternOptions, pattern)
	if err != nil {
		a.Fatal("regular expression compile failed (%v): %s", err, pattern)
	}
	return r
}

func (p *parser) matching(result *node) *node {
	for a := p.program; p.take("~", "!~"); {
		wanted := p.taken().kind == "~"
		pattern := p.pattern(p.comparison(p.piped()))
		subject := p.pinned(result)
		result = p.node(func() value {
			s := a.text(subject())
			return boolean(pattern().Match(s) == wanted)
		})
	}
	return result
}

func (p *parser) comparison(result *node) *node {
	for a := p.program; p.take("<", "<=", "==", "!=", ">=") || !p.printing && p.take(">"); {
		operator := strings.Replace(p.taken().kind, "!=", "<>", 1)
		holds := [3]bool{operator[0] == '<', strings.Contains(operator, "="), strings.Contains(operator, ">")}
		right := p.piped().eval
		left := p.pinned(result)
		result = p.node(func() value { return boolean(holds[a.compare(left(), right())+1]) })
	}
	return result
}

func (p *parser) piped() *node {
	result := p.concatenation()
	for p.sees("|") && p.ahead(1) == "getline" {
		p.at += 2
		result = p.getline(result)
	}
	return result
}

// getline parses what follows the word. command is what was piped into it, or nil.
func (p *parser) getline(command *node) *node {
	a, source, mode := p.program, command, "command"
	target := func() place { return place{} }
	if p.sees(nameToken, "$") {
		target = p.primary().place
	}
	if command == nil && p.take("<") {
		source, mode = p.sum(), "<"
	}
	return p.node(func() value {
		at, line, ok := target(), "", false
		if source == nil {
			line, ok = a.nextRecord()
		} else if s := a.reader(mode, a.text(source.eval())); s == nil {
			return number(-1)
		} else if line, ok = a.read(s); ok && command != nil {
			a.count(a.nr)
		}
		if ok {
			a.store(at, input(line))
		}
		return boolean(ok)
	})
}

func (p *parser) concatenation() *node {
	parts := []*node{p.sum()}
	for p.sees(nameToken, callToken, builtinToken, numberToken, stringToken, "$", "(", "!", "++", "--") {
		parts = append(parts, p.sum())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	a, values := p.program, p.values(parts)
	return p.node(func() value {
		var room [8]value
		return a.join(evaluate(room[:0], values), "")
	})
}

// join makes one held text of several values, which it changes to texts.
func (a *program) join(parts []value, separator string) value {
	size := proc.Times(len(parts)-1, len(separator))
	for i, part := range parts {
		a.Burn(2)
		parts[i].s = a.text(part)
		size += len(parts[i].s)
	}
	a.Hold(size)
	joined := make([]byte, 0, size)
	for i, part := range parts {
		if i > 0 {
			joined = a.Append(joined, separator)
		}
		joined = a.Append(joined, part.s)
	}
	return value{kind: isText, whole: true, s: proc.View(joined)}
}

func (a *program) calculate(operator byte, x, y float64) float64 {
	switch operator {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	case '/':
		return x / y
	case '%':
		if i, j := int64(x), int64(y); float64(i) == x && float64(j) == y && j > 0 {
			return float64(i % j)
		}
		a.Burn(100)
		return math.Mod(x, y)
	}
	a.Burn(10)
	return math.Pow(x, y)
}

func (p *parser) arithmetic(operand func() *node, operators ...string) *node {
	a, result := p.program, operand()
	for p.take(operators...) {
		operator := p.taken().kind[0]
		left, right := result.eval, operand().eval
		result = p.node(func() value { return number(a.calculate(operator, a.number(left()), a.number(right()))) })
	}
	return result
}

func (p *parser) sum() *node {
	return p.arithmetic(func() *node { return p.arithmetic(p.unary, "*", "/", "%") }, "+", "-")
}

func (p *parser) unary() *node {
	p.enter()
	defer func() { p.depth-- }()
	a := p.program
	if !p.take("!", "-", "+") {
		base := p.assignment()
		if !p.take("^") {
			return base
		}
		power := p.unary()
		return p.node(func() value { return number(a.calculate('^', a.number(base.eval()), a.number(power.eval()))) })
	}
	operator := p.taken().kind[0]
	operand := p.unary().eval
	if operator == '!' {
		return p.node(func() value { return boolean(!a.isTrue(operand())) })
	}
	return p.node(func() value { return number(a.calculate(operator, 0, a.number(operand()))) })
}

// assignment is parsed at the level of operands, since awk reads `a && b = 1` as `a && (b = 1)`.
func (p *parser) assignment() *node {
	a, left := p.program, p.primary()
	switch {
	case left.place == nil:
		return left
	case p.take("++", "--"):
		return p.step(left, p.taken().kind[0], true)
	case !p.take("=", "+=", "-=", "*=", "/=", "%=", "^="):
		return left
	}
	operator := p.taken().kind[0]
	p.skip("\n")
	target, right := left.place, p.expression().eval
	return p.node(func() value {
		at, v := target(), right()
		if operator != '=' {
			v = number(a.calculate(operator, a.number(a.load(at)), a.number(v)))
		}
		return a.store(at, v)
	})
}

func (p *parser) step(target *node, operator byte, givesOld bool) *node {
	a := p.program
	if target.place == nil {
		p.fail()
	}
	return p.node(func() value {
		at := target.place()
		old := a.number(a.load(at))
		if changed := a.store(at, number(a.calculate(operator, old, 1))); !givesOld {
			return changed
		}
		return number(old)
	})
}

func (p *parser) assignable(locate func() place) *node {
	a := p.program
	n := p.node(func() value { return a.load(locate()) })
	n.place = locate
	return n
}

func (p *parser) constant(v value) *node { return p.node(func() value { return v }) }

func (p *parser) primary() *node {
	p.enter()
	defer func() { p.depth-- }()
	a, t := p.program, p.tokens[p.at]
	p.expect(numberToken, stringToken, regexToken, nameToken, callToken, builtinToken, "$", "(", "++", "--", "getline")
	switch t.kind {
	case numberToken:
		n, _ := strconv.ParseFloat(t.text, 64)
		return p.constant(number(n))
	case stringToken:
		return p.constant(value{kind: isText, whole: true, s: unescape(a.Budget, t.text[1:len(t.text)-1])})
	case regexToken:
		r := regex.MustCompile(a.Process, patternOptions, t.text[1:len(t.text)-1])
		n := p.node(func() value { return boolean(r.Match(a.line())) })
		n.regexp = r
		return n
	case callToken:
		p.expect("(")
		return p.call(t.text, p.list(")"))
	case builtinToken:
		return p.builtin(t.text)
	case "$":
		return p.dollar()
	case "(":
		return p.group()
	case "++", "--":
		return p.step(p.primary(), t.kind[0], false)
	case "getline":
		return p.getline(nil)
	}
	if !p.sees("[") {
		return p.variable(t.text)
	}
	p.at--
	of := p.array()
	p.expect("[")
	key := p.subscript(p.list("]"))
	if p.sees("[") {
		a.Lacks("gawk's arrays of arrays")
	}
	return p.assignable(func() place { return place{cell: a.element(of(), key())} })
}

func (p *parser) dollar() *node {
	a, operand := p.program, p.primary
	if p.sees("-", "+", "!") {
		operand = p.unary
	}
	index := operand().eval
	return p.assignable(func() place {
		i := whole(a.number(index()))
		if i < 0 {
			a.Fatal("negative field index $%d", i)
		}
		return place{field: i}
	})
}

func (p *parser) group() *node {
	list := p.list(")")
	switch {
	case len(list) == 1:
		n := p.node(list[0].eval)
		n.regexp = list[0].regexp
		return n
	case len(list) > 1 && p.take("in"):
		return p.member(list)
	case len(list) == 0 || !p.printing || !p.endsStatement() && !p.sees(">", ">>", "|"):
		p.fail()
	}
	return &node{eval: list[0].eval, list: list}
}

func (p *parser) variable(name string) *node {
	a, index := p.program, -1
	if p.inside != nil {
		a.Burn(len(p.inside.params))
		index = slices.Index(p.inside.params, name)
	}
	var n *node
	switch {
	case index >= 0:
		n = p.assignable(func() place { return place{cell: &a.frame[index]} })
	case name == "NF":
		return p.assignable(func() place { return place{field: fieldCount} })
	default:
		a.checkName(name)
		at := place{cell: a.global(name)}
		n = p.node(func() value { return a.load(at) })
		n.place = func() place { return at }
	}
	n.cell = func() *cell { return n.place().cell }
	return n
}

func (p *parser) array() func() *array { return p.asArray(p.variable(p.expect(nameToken))) }

func (p *parser) asArray(n *node) func() *array {
	a := p.program
	if n.cell == nil {
		a.Fatal("line %d: an array was expected", p.taken().line)
	}
	return func() *array { return a.arrayOf(n.place().cell) }
}

func (p *parser) subscript(list []*node) func() string {
	a, values := p.program, p.values(list)
	if len(values) == 1 {
		return func() string { return a.text(values[0]()) }
	}
	return func() string {
		var room [4]value
		return a.join(evaluate(room[:0], values), a.text(a.subsep.value)).s
	}
}

func (p *parser) call(name string, args []*node) *node {
	a, f := p.program, p.function(name)
	p.calls++
	return p.node(func() value {
		if len(args) > len(f.params) {
			a.Fatal("too many arguments in call to %s", name)
		}
		mark := a.Mark()
		if a.stack += f.stack; a.stack > maxStack {
			a.TooDeep("awk's functions are", maxStack/f.stack)
		}
		a.Keep(f.stack)
		a.Hold(elementSize * len(f.params))
		frame, caller := make([]cell, len(f.params)), a.frame
		for i, arg := range args {
			if arg.cell != nil && arg.cell().kind == unset {
				frame[i].origin, frame[i].array = arg.cell(), arg.cell().array
			} else {
				a.assign(&frame[i], arg.eval())
			}
		}
		a.frame = frame
		result := value{}
		if f.body() == returning {
			result = a.result
		}
		for i := range frame {
			if a.Keep(-len(frame[i].s)); frame[i].array != nil && frame[i].origin == nil {
				a.clear(frame[i].array)
			}
		}
		a.frame, a.stack = caller, a.stack-f.stack
		a.Keep(-f.stack)
		a.Release(mark)
		a.Hold(len(result.s))
		return result
	})
}
