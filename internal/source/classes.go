package source

func (p *parser) decorators() {
	for p.eat("@") {
		p.needsCompiler = true
		p.enter()
		outer := p.cost.beginChain(p.depth)
		p.primary(noArrow)
		// A "[" is not part of the decorator: it starts the name of the member.
		for more := true; more; p.cost.height++ {
			switch {
			case p.eat("."):
				p.memberName()
			case p.at("("):
				p.arguments()
			default:
				more = p.eraseToken("!") || p.types && p.at("<") && p.attempt(p.callTypeArguments)
			}
		}
		p.cost.endChain(outer)
		p.leave()
	}
}

// class reads a class declaration or, given undeclared, a class expression.
func (p *parser) class(declared declaration) {
	p.enter()
	defer p.leave()
	p.eraseModifier("abstract")
	p.expect("class")
	if p.tok.isIdentifier() && (!p.at("implements") || !p.peek().isIdentifier()) {
		p.binding(declared)
	}
	if p.types && p.at("<") {
		p.erase(p.typeParameters)
	}
	if p.eat("extends") {
		p.postfix(noArrow)
		if p.types && p.at("<") {
			p.erase(p.typeArguments)
		}
	}
	if p.types && p.at("implements") {
		p.erase(p.heritage)
	}
	p.expect("{")
	for p.until("}") {
		if !p.eat(";") {
			p.classMember()
		}
	}
	p.expect("}")
}

func isModifier(word string) bool {
	switch word {
	case "public", "private", "protected", "readonly", "override", "abstract", "declare":
		return true
	}
	return false
}

// memberModifiers reads a member's modifiers, and reports whether they make it only a type.
func (p *parser) memberModifiers() (typeOnly bool) {
	first := p.tok.start
	for p.at("static") || p.at("accessor") || p.types && isModifier(p.tok.text) {
		next := p.peek()
		if !next.isKey() && next.text != "*" || next.newline && !p.at("static") {
			break
		}
		typeOnly = typeOnly || p.at("abstract") || p.at("declare")
		p.needsCompiler = p.needsCompiler || p.at("accessor")
		switch {
		case !isModifier(p.tok.text):
			p.next()
		case p.tok.start == first:
			p.eraseModifier(p.tok.text)
		default:
			p.erase(p.next)
		}
	}
	return typeOnly
}

func (p *parser) classMember() {
	if p.at("static") && p.peek().text == "{" {
		p.next()
		p.body(function{inside: true})
		return
	}
	p.decorators()
	start := p.tok.start
	typeOnly := p.memberModifiers()
	if p.types && p.at("[") && scan(p.code, p.peek().end).text == ":" {
		p.typeMember()
		p.eraseStatement(start)
		return
	}
	kind, isMethod := p.methodPrefix()
	p.propertyKey()
	if !p.eraseToken("?") && !p.tok.newline {
		p.eraseToken("!")
	}
	if isMethod || p.at("(") || p.types && p.at("<") {
		p.signature(kind)
		if p.at("{") || !p.types {
			p.body(kind)
			return
		}
		typeOnly = true // It is an overload.
	} else {
		p.annotation()
		outer := p.function
		p.function = kind
		p.initializer()
		p.function = outer
	}
	p.semicolon()
	if typeOnly {
		p.eraseStatement(start)
	}
}
