package source

func (p *parser) atFunction() bool {
	if p.at("async") {
		next := p.peek()
		return next.text == "function" && !next.newline
	}
	return p.at("function")
}

// functionLiteral reads a function declaration or, given undeclared, a function expression.
func (p *parser) functionLiteral(declared declaration) {
	start := p.tok.start
	kind := function{inside: true, async: p.eat("async")}
	p.next()
	kind.generator = p.eat("*")
	if p.tok.isIdentifier() {
		p.binding(declared)
	}
	p.signature(kind)
	if p.types && declared != undeclared && !p.at("{") {
		p.semicolon()
		p.eraseStatement(start) // It is an overload.
		return
	}
	p.body(kind)
}

// methodPrefix reads what may come before a method's name, and reports whether there was any.
func (p *parser) methodPrefix() (kind function, found bool) {
	kind.inside = true
	if p.at("async") || p.at("get") || p.at("set") {
		next := p.peek()
		kind.async = p.at("async") && !next.newline && (next.isKey() || next.text == "*")
		if found = kind.async || !p.at("async") && next.isKey(); found {
			p.next()
		}
	}
	kind.generator = p.eat("*")
	return kind, found || kind.generator
}

func (p *parser) signature(kind function) {
	outer := p.function
	p.function = kind
	if p.types && p.at("<") {
		p.erase(p.typeParameters)
	}
	p.parameters()
	p.annotation()
	p.function = outer
}

func (p *parser) body(kind function) {
	p.enter()
	defer p.leave()
	outer := p.function
	p.function = kind
	p.block()
	p.function = outer
}

func (p *parser) parameters() {
	p.expect("(")
	if p.types && p.at("this") {
		p.erase(func() { p.next(); p.annotation(); p.eat(",") })
	}
	p.list(")", func() {
		p.hasParameterDecorators = p.hasParameterDecorators || p.at("@")
		p.decorators()
		for p.types && isModifier(p.tok.text) && p.peek().kind == tokenName {
			p.needsCompiler = true // It is a parameter property.
			p.next()
		}
		p.eat("...")
		p.binding(undeclared)
		p.eraseToken("?")
		p.annotation()
		p.initializer()
	})
}

func (p *parser) binding(declared declaration) {
	p.enter()
	defer p.leave()
	element := func() {
		p.eat("...")
		p.binding(declared)
		p.initializer()
	}
	switch {
	case p.tok.isIdentifier():
		p.declare(p.tok, declared)
		p.next()
	case p.eat("["):
		p.list("]", func() {
			if !p.at(",") {
				element()
			}
		})
	case p.eat("{"):
		p.list("}", func() {
			if !p.at("...") && (!p.tok.isIdentifier() || p.peek().text == ":") {
				p.propertyKey()
				p.expect(":")
			}
			element()
		})
	default:
		p.unexpected()
	}
}

// parentheses is what came before a "(" that may open an arrow's parameters.
type parentheses struct{ async, generic bool }

// parenthesized reads an expression in parentheses or an arrow function. It reads parameters as
// if they were expressions, so that it need not go back when it finds out which it has.
func (p *parser) parenthesized(context context, before parentheses) shape {
	outer := p.cost.beginChain(p.depth)
	result, onlyParameters := shapeValue, p.peek().text == ")" && !before.async
	p.next()
	p.list(")", func() {
		p.cost.height++
		isRest := p.eat("...")
		result = p.assignment(maybeParam)
		isOptional := p.eraseToken("?")
		isTyped := p.annotation()
		if isOptional || isTyped {
			p.initializer()
		}
		onlyParameters = onlyParameters || isOptional || isTyped || isRest && !before.async
	})
	p.cost.endChain(outer)
	if context&noArrow == 0 &&
		(p.at("=>") || p.types && p.at(":") && p.arrowReturnType(context, before, onlyParameters)) {
		return p.arrowBody(context, before.async)
	}
	if onlyParameters {
		p.unexpected()
	}
	p.needsCompiler = p.needsCompiler || before.generic && !before.async // It was a cast.
	return result
}

func (p *parser) atOptionalParameter() bool {
	next := p.peek().text
	return p.types && (next == ":" || next == "," || next == ")" || next == "=")
}

// arrowReturnType reads ": Type" if that is what follows an arrow's parameters. In a ? (b) : c => d
// it is not, which only shows after d, where a second colon is missing.
func (p *parser) arrowReturnType(context context, before parentheses, certain bool) bool {
	closer := p.prevEnd - 1
	read := func() bool { return p.annotation() && p.at("=>") }
	if context&beforeColon != 0 && !p.lookAhead(func() bool {
		return read() && p.arrowBody(context, before.async) == shapeArrow && (certain || p.at(":"))
	}) {
		return false
	}
	if !p.attempt(read) {
		return false
	}
	// No line may break before "=>", so the ")" moves to the end of the type.
	if hasLineBreak(p.code[closer:p.prevEnd]) {
		last := &p.erasures[len(p.erasures)-1]
		last.start, last.closes = closer, true
	}
	return true
}

func (p *parser) arrowBody(context context, async bool) shape {
	p.next()
	kind := function{inside: true, async: async}
	if p.at("{") {
		p.body(kind)
		return shapeArrow
	}
	outer := p.function
	p.function = kind
	p.assignment(context & (noIn | beforeColon))
	p.function = outer
	return shapeArrow
}

// afterAsync reads an async arrow function or a call of something named async, if one follows.
func (p *parser) afterAsync(context context) (shape, bool) {
	if p.tok.isIdentifier() && p.peek().text == "=>" {
		p.next()
		return p.arrowBody(context, true), true
	}
	generic := p.types && p.at("<") && p.attempt(p.arrowTypeParameters)
	if !p.at("(") {
		return shapeValue, false
	}
	p.refer("async")
	return p.parenthesized(context, parentheses{async: true, generic: generic}), true
}

func (p *parser) arrowTypeParameters() bool {
	start := p.tok.start
	p.erase(p.typeParameters)
	if !p.at("(") {
		return false
	}
	// No line may break after return or async, so the "(" moves to the start.
	if hasLineBreak(p.code[start:p.tok.start]) {
		last := &p.erasures[len(p.erasures)-1]
		last.end, last.opens = p.tok.end, true
	}
	return true
}

func (p *parser) genericArrowOrCast(context context) shape {
	if p.attempt(p.arrowTypeParameters) {
		outer := p.cost.beginChain(p.depth)
		defer p.cost.endChain(outer)
		return p.suffixes(p.parenthesized(context, parentheses{generic: true}))
	}
	p.needsCompiler = true
	p.typeArguments()
	return p.operand()
}
