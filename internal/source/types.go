package source

import "strings"

// typeContext is what surrounds a type.
type typeContext uint8

// noConditional is for the type after "extends" in a conditional type.
const noConditional typeContext = 1

// annotation reads ": Type", if it is there.
func (p *parser) annotation() bool {
	if !p.types || !p.at(":") {
		return false
	}
	p.erase(func() { p.next(); p.typ(0) })
	return true
}

func (p *parser) typ(context typeContext) {
	p.enter()
	defer p.leave()
	outer := p.cost.beginChain(p.depth)
	defer p.cost.endChain(outer)
	p.eatTypeOperator()
	for p.typeOperand(context); p.eatTypeOperator(); p.typeOperand(context) {
		p.cost.height++
	}
	if context != noConditional && !p.tok.newline && p.eat("extends") {
		p.typ(noConditional)
		p.expect("?")
		p.typ(0)
		p.expect(":")
		p.typ(0)
	}
}

func (p *parser) eatTypeOperator() (found bool) {
	for p.eat("|") || p.eat("&") {
		found = true
	}
	return found
}

func (p *parser) typeOperand(context typeContext) {
	switch {
	case p.at("<"), p.at("new"), p.at("abstract") && p.peek().text == "new":
		p.eat("abstract")
		p.eat("new")
		if p.at("<") {
			p.typeParameters()
		}
		p.parameters()
		p.expect("=>")
		p.typ(0)
	case p.at("(") && p.attempt(func() bool { p.parameters(); return p.eat("=>") }):
		p.typ(0)
	case p.eat("("):
		p.typ(0)
		p.expect(")")
	case p.at("{"):
		p.typeMembers()
	case p.eat("["):
		p.list("]", p.tupleElement)
	case p.at("`"):
		p.template(func() { p.typ(0) })
	case p.tok.kind == tokenString, p.tok.kind == tokenNumber, p.at("-") && p.peek().kind == tokenNumber:
		p.eat("-")
		p.next()
	default:
		p.namedType(context)
	}
	for !p.tok.newline && p.eat("[") {
		if !p.at("]") {
			p.typ(0)
		}
		p.expect("]")
	}
}

func (p *parser) namedType(context typeContext) {
	name := p.tok
	switch name.text {
	case "void", "null", "this", "true", "false", "const", "typeof", "import":
	default:
		if !name.isIdentifier() {
			p.unexpected()
		}
	}
	p.typeNames = append(p.typeNames, name.text)
	p.next()
	switch {
	case name.text == "typeof", (name.text == "keyof" || name.text == "readonly") && p.tok.startsExpression(),
		(name.text == "unique" || name.text == "asserts") && p.tok.kind == tokenName && !p.tok.newline:
		p.enter()
		p.typeOperand(context)
		p.leave()
		return
	case name.text == "infer" && p.tok.isIdentifier():
		p.next()
		p.attempt(func() bool {
			p.expect("extends")
			p.typ(noConditional)
			return context == noConditional || !p.at("?")
		})
		return
	case name.text == "import" && p.at("("):
		p.arguments()
	case !p.tok.newline && p.eat("is"):
		p.typ(context)
		return
	}
	for p.eat(".") {
		p.memberName()
	}
	if !p.tok.newline && (p.at("<") || p.at("<<")) {
		p.typeArguments()
	}
}

func (p *parser) tupleElement() {
	p.eat("...")
	if next := p.peek(); p.tok.kind == tokenName &&
		(next.text == ":" || next.text == "?" && scan(p.code, next.end).text == ":") {
		p.next()
		p.eat("?")
		p.next()
		p.eat("...")
	}
	p.typ(0)
	p.eat("?")
}

func (p *parser) typeMembers() {
	p.expect("{")
	for p.until("}") {
		p.typeMember()
	}
	p.expect("}")
}

func (p *parser) typeMember() {
	p.enter()
	defer p.leave()
	start := p.tok.start
	eatSign := func() bool { return p.eat("+") || p.eat("-") }
	eatSign()
	for p.tok.isKey() && !p.at("[") { // modifiers, then the name
		p.next()
	}
	if p.eat("[") {
		p.typ(0)
		if p.eat(":") || p.eat("in") {
			p.typ(0)
		}
		if p.eat("as") {
			p.typ(0)
		}
		p.expect("]")
		eatSign()
	}
	p.eat("?")
	if p.at("<") {
		p.typeParameters()
	}
	if p.at("(") {
		p.parameters()
	}
	if p.eat(":") {
		p.typ(0)
	}
	if p.tok.start == start || !p.eat(",") && !p.eat(";") && !p.tok.newline && !p.at("}") {
		p.unexpected()
	}
}

func (p *parser) typeParameters() {
	p.enter()
	defer p.leave()
	p.next()
	p.list(">", func() {
		for (p.at("const") || p.at("in") || p.at("out")) && p.peek().kind == tokenName && p.peek().text != "extends" {
			p.next()
		}
		if !p.tok.isIdentifier() {
			p.unexpected()
		}
		p.next()
		if p.eat("extends") {
			p.typ(0)
		}
		if p.eat("=") {
			p.typ(0)
		}
	})
}

func (p *parser) typeArguments() {
	if strings.HasPrefix(p.code[p.tok.start:], "<<!") { // Split in two, it would open an HTML comment.
		p.unexpected()
	}
	p.resume(p.tok.start + 1) // only the first half of a "<<"
	if p.at(">") {
		p.unexpected()
	}
	p.list(">", func() { p.typ(0) })
}

// callTypeArguments reads <…> after an expression, and reports whether it holds types rather than a comparison.
func (p *parser) callTypeArguments() bool {
	p.erase(p.typeArguments)
	if p.failed != nil || operatorLength(p.code[p.prevEnd-1:]) > 1 {
		return false
	}
	return p.at("(") || p.at("`") || !p.tok.startsExpression() || p.tok.newline && startsStatement(p.tok.text)
}

func startsStatement(word string) bool {
	switch word {
	case "const", "let", "var", "if", "for", "while", "do", "switch", "try", "throw", "return", "export":
		return true
	}
	return false
}

// heritage reads "extends" or "implements" and a list of types.
func (p *parser) heritage() {
	p.next()
	for more := true; more; more = p.eat(",") {
		p.typ(noConditional)
	}
}
