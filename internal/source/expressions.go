package source

// context is what surrounds an expression, up to the nearest bracket.
type context uint8

const (
	noIn        context = 1 << iota // the head of a for loop
	beforeColon                     // between "?" or "case" and ":"
	noArrow                         // an operand
	maybeParam                      // in parentheses that may turn out to be an arrow's parameters
)

// shape is all that the parser needs to know of an expression that it has read.
type shape uint8

const (
	shapeValue  shape = iota
	shapeTarget       // may be assigned to
	shapeArrow        // takes no operator after it
)

func (p *parser) expression(context context) {
	outer := p.cost.beginChain(p.depth)
	for p.assignment(context); p.eat(","); p.assignment(context) {
		p.cost.height++
	}
	p.cost.endChain(outer)
}

func (p *parser) assignment(context context) shape {
	p.enter()
	defer p.leave()
	inner := context & (noIn | beforeColon)
	if p.function.generator && p.eat("yield") {
		if !p.tok.newline && (p.eat("*") || p.tok.startsExpression()) {
			p.assignment(inner)
		}
		return shapeValue
	}
	start := p.tok.start
	left := p.binary(context)
	switch {
	case left == shapeArrow:
	case p.at("?") && (context&maybeParam == 0 || !p.atOptionalParameter()):
		p.next()
		p.assignment(beforeColon)
		p.expect(":")
		p.assignment(inner)
	case isAssignment(p.tok.text):
		if left != shapeTarget {
			p.failAt(start, "Invalid left-hand side in assignment")
		}
		p.operator()
		p.assignment(inner)
	default:
		return left
	}
	return shapeValue
}

func isAssignment(operator string) bool {
	switch operator {
	case "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "**=", "<<=", ">>=", ">>>=", "&&=", "||=", "??=":
		return true
	}
	return false
}

func (p *parser) atBinaryOperator(context context) bool {
	if p.at(">") {
		p.tok.end = p.tok.start + operatorLength(p.code[p.tok.start:])
		p.tok.text = p.code[p.tok.start:p.tok.end]
	}
	switch p.tok.text {
	case "+", "-", "*", "/", "%", "**", "<<", ">>", ">>>", "<", ">", "<=", ">=", "==", "!=", "===", "!==",
		"&", "|", "^", "&&", "||", "??", "instanceof":
		return true
	}
	return p.at("in") && context&noIn == 0
}

func (p *parser) operator() {
	if p.at("/") || p.at("/=") {
		p.slashes = append(p.slashes, p.tok.span)
	}
	p.next()
}

// binary reads operands and operators. With no tree to build, their precedence does not matter.
func (p *parser) binary(context context) shape {
	outer := p.cost.beginChain(p.depth)
	defer p.cost.endChain(outer)
	result := p.unary(context)
	for operators := 0; result != shapeArrow; p.cost.height++ {
		switch {
		case p.atBinaryOperator(context):
			p.operator()
			p.unary(noArrow)
			operators++
			result = shapeValue
		case p.types && !p.tok.newline && (p.at("as") || p.at("satisfies")):
			p.erase(func() { p.next(); p.typ(0) })
			// Without its type, a + b as T * c would mean something else.
			if operators > 0 && p.atBinaryOperator(context) && !p.at("&&") && !p.at("||") && !p.at("??") {
				p.needsCompiler = true
			}
		default:
			return result
		}
	}
	return result
}

func (p *parser) unary(context context) shape {
	switch p.tok.text {
	case "!", "~", "+", "-", "++", "--", "typeof", "void", "delete":
		p.next()
	case "await":
		if !p.atAwait() {
			return p.postfix(context)
		}
		p.await()
	case "<":
		if p.types {
			return p.genericArrowOrCast(context)
		}
		p.unexpected()
	default:
		return p.postfix(context)
	}
	p.operand()
	return shapeValue
}

func (p *parser) operand() shape {
	p.enter()
	defer p.leave()
	return p.unary(noArrow)
}

// atAwait tells the operator from a variable of that name, which CommonJS allows.
func (p *parser) atAwait() bool {
	next := p.peek()
	if p.function.async || !p.function.inside {
		return p.function.async || next.startsExpression()
	}
	return !next.newline && next.isKey() && next.startsExpression() && next.text != "[" && next.text != "of"
}

func (p *parser) await() {
	if !p.function.inside {
		p.moduleSyntax = true
	} else if !p.function.async {
		p.fail("await is only valid in async functions and the top level bodies of modules")
	}
	p.next()
}

func (p *parser) postfix(context context) shape {
	outer := p.cost.beginChain(p.depth)
	defer p.cost.endChain(outer)
	return p.suffixes(p.primary(context))
}

func (p *parser) suffixes(result shape) shape {
	for ; result != shapeArrow; result = shapeTarget {
		switch p.tok.text {
		case ".":
			p.next()
			p.memberName()
		case "?.":
			p.next()
			if !p.at("(") && !p.at("[") && !p.at("<") {
				p.memberName()
			}
		case "[":
			p.next()
			p.expression(0)
			p.expect("]")
		case "(":
			p.arguments()
		case "`":
			p.template(func() { p.expression(0) })
		case "!":
			if p.tok.newline || !p.eraseToken("!") {
				return result
			}
		case "<", "<<":
			if !p.types || !p.attempt(p.callTypeArguments) {
				return result
			}
		case "++", "--":
			if p.tok.newline {
				return result
			}
			p.next()
			return shapeValue
		default:
			return result
		}
		p.cost.height++
	}
	return result
}

func (p *parser) memberName() {
	if p.tok.kind != tokenName && p.tok.kind != tokenPrivateName {
		p.unexpected()
	}
	p.next()
}

func (p *parser) arguments() {
	p.next()
	for !p.at(")") {
		p.eat("...")
		p.assignment(0)
		if !p.eat(",") {
			break
		}
	}
	if !p.eat(")") {
		p.missing("missing ) after argument list")
	}
}

func (p *parser) template(substitution func()) {
	for p.failed == nil {
		size := templateLength(p.code[p.tok.end:])
		if size == 0 {
			p.budget -= len(p.code) - p.tok.end
			p.fail("Unterminated template")
			return
		}
		end := p.tok.end + size
		p.resume(end)
		if p.code[end-1] == '`' {
			return
		}
		substitution()
		if !p.at("}") {
			p.missing("Missing } in template expression")
		}
	}
}

func (p *parser) primary(context context) shape {
	switch p.tok.text {
	case "(":
		return p.parenthesized(context, parentheses{})
	case "[":
		p.next()
		p.list("]", func() {
			if !p.at(",") {
				p.eat("...")
				p.assignment(0)
			}
		})
		return shapeTarget
	case "{":
		p.next()
		p.list("}", p.property)
		return shapeTarget
	case "`":
		p.template(func() { p.expression(0) })
	case "/", "/=":
		p.regexp()
	case "@", "class":
		p.decorators()
		p.class(undeclared)
	case "new":
		p.newExpression()
	case "import":
		p.importExpression()
	case "this", "super", "null", "true", "false":
		p.next()
	default:
		return p.nameOrLiteral(context)
	}
	return shapeValue
}

func (p *parser) nameOrLiteral(context context) shape {
	switch {
	case p.atFunction():
		p.functionLiteral(undeclared)
	case p.tok.isIdentifier():
		return p.identifier(context)
	case p.tok.kind == tokenNumber || p.tok.kind == tokenString || p.tok.kind == tokenPrivateName:
		p.next()
	default:
		p.unexpected()
	}
	return shapeValue
}

func (p *parser) identifier(context context) shape {
	name := p.tok.text
	p.next()
	switch {
	case p.at("=>") && context&noArrow == 0:
		return p.arrowBody(context, false)
	case name == "async" && !p.tok.newline && context&noArrow == 0:
		if result, ok := p.afterAsync(context); ok {
			return result
		}
	case name == "require" && p.at("("):
		p.commonJS = true
		p.noteSpecifier()
	case name == "module" && p.at(".") && p.peek().text == "exports":
		p.commonJS = true
	case p.cell && p.at("="):
		p.assigned = append(p.assigned, name)
	}
	p.refer(name)
	return shapeTarget
}

func (p *parser) refer(name string) {
	p.usesRequire = p.usesRequire || name == "require"
	p.valueNames = append(p.valueNames, name)
}

func (p *parser) regexp() {
	start := p.tok.start
	size := regexpLength(p.code[start:])
	if size == 0 {
		p.budget -= len(p.code) - start
		p.fail("Invalid regular expression: missing /")
	}
	p.slashes = append(p.slashes, span{start, start + size})
	p.resume(start + size)
}

func (p *parser) newExpression() {
	p.enter()
	defer p.leave()
	p.next()
	if p.eat(".") {
		p.expect("target")
	} else {
		p.primary(noArrow)
	}
}

func (p *parser) property() {
	if p.eat("...") {
		p.assignment(0)
		return
	}
	kind, isMethod := p.methodPrefix()
	key := p.tok
	p.propertyKey()
	switch {
	case isMethod || p.at("(") || p.types && p.at("<"):
		p.signature(kind)
		p.body(kind)
	case p.eat(":"):
		p.assignment(0)
	case key.isIdentifier():
		p.refer(key.text)
		p.initializer()
	default:
		p.unexpected()
	}
}

func (p *parser) propertyKey() {
	switch {
	case p.eat("["):
		p.assignment(0)
		p.expect("]")
	case p.tok.isKey():
		p.next()
	default:
		p.unexpected()
	}
}

func (p *parser) initializer() {
	if p.eat("=") {
		p.assignment(0)
	}
}
