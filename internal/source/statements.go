package source

// declaration is how a name was declared.
type declaration uint8

const (
	undeclared declaration = iota // a parameter, or the name of a function expression
	hoisted                       // var and function, which may be repeated
	lexical
)

// declare finds a name that is declared twice in one block.
func (p *parser) declare(name token, kind declaration) {
	if kind == undeclared || p.ambient {
		return
	}
	if earlier := p.scope[name.text]; earlier == lexical || earlier == hoisted && kind == lexical {
		p.failAt(name.start, "Identifier '"+firstRunes(name.text, 80)+"' has already been declared")
	}
	if p.scope == nil {
		p.scope = map[string]declaration{}
	}
	p.scope[name.text] = kind
	if p.cell && !p.function.inside {
		p.bound = append(p.bound, name)
	}
	if kind == hoisted {
		p.cost.lookups += hoistingWeight * p.depth
	}
}

func (p *parser) topLevelStatement() {
	start, returns := p.tok.start, len(p.returns)
	isHoisted := p.at(";") || p.atFunction()
	if !p.at(";") && !p.at("import") {
		p.statements++
	}
	expression, earlier := p.closingObject(), len(p.branchEnds)
	if expression.end == 0 {
		expression = p.statement()
	}
	if p.cell {
		p.topStatements = append(p.topStatements, p.since(start))
	}
	switch {
	case expression.end > 0 && !p.marked:
		p.last = &exit{span: p.since(start), value: expression}
	case len(p.returns) > returns && p.returns[returns].start == start:
		p.last = new(p.returns[returns])
	case !isHoisted && !p.erasedSince(start):
		p.last, p.branchEnds = nil, p.branchEnds[earlier:]
	}
}

// closingObject reads an object that ends the code, if one stands here. People end with { a, b } to see both values.
func (p *parser) closingObject() (object span) {
	if !p.value || !p.at("{") {
		return span{}
	}
	first := p.peek()
	switch after := scan(p.code, first.end).text; {
	case first.text == "..." || after == ":":
	case first.kind == tokenName && !first.isIdentifier(), after == "=":
		return span{} // An if (a) {} could be a method too.
	case after != "," && after != "}" && p.statements > 1:
		return span{}
	}
	start := p.tok.start
	p.attempt(func() bool {
		p.expression(0)
		read := p.since(start)
		if p.eat(";"); p.failed == nil && p.tok.kind == tokenEnd {
			object = read
		}
		return object.end > 0
	})
	return object
}

// statement returns the span of the expression, if the statement is one.
func (p *parser) statement() span {
	if !p.cell || p.function.inside {
		return p.plainStatement()
	}
	first, earlier := p.tok, len(p.branchEnds)
	expression := p.plainStatement()
	if first.text != "{" && first.text != "if" && first.text != "try" {
		p.branchEnds = p.branchEnds[:earlier]
	}
	if expression.end > 0 {
		p.branchEnds = append(p.branchEnds, exit{span: p.since(first.start), value: expression})
	}
	return expression
}

func (p *parser) plainStatement() span {
	p.enter()
	defer p.leave()
	switch p.tok.text {
	case ";":
		p.next()
	case "{":
		p.block()
	case "if":
		p.ifStatement()
	case "for":
		p.forStatement()
	case "while", "with":
		p.condition()
		p.statement()
	case "do":
		p.next()
		p.statement()
		if !p.at("while") {
			p.unexpected()
		}
		p.condition()
		p.eat(";")
	case "switch":
		p.switchStatement()
	case "try":
		p.tryStatement()
	case "return", "throw":
		p.returnOrThrow()
	case "break", "continue", "debugger":
		p.next()
		if !p.tok.newline && p.tok.isIdentifier() {
			p.next()
		}
		p.semicolon()
	case "export":
		p.exportStatement()
	default:
		if !p.declaration() && !p.importStatement() {
			return p.expressionOrLabel()
		}
	}
	return span{}
}

func (p *parser) expressionOrLabel() span {
	if p.tok.isIdentifier() && p.peek().text == ":" {
		p.next()
		p.next()
		p.statement()
		return span{}
	}
	start := p.tok.start
	p.expression(0)
	expression := p.since(start)
	p.semicolon()
	return expression
}

// declaration reads a declaration, and reports whether one started here.
func (p *parser) declaration() bool {
	switch {
	case p.types && p.typeScriptDeclaration():
	case p.atFunction():
		p.functionLiteral(hoisted)
	case p.at("class"):
		p.class(lexical)
	case p.at("@"):
		p.decorators()
		if p.at("export") {
			p.exportStatement()
		} else {
			p.class(lexical)
		}
	case p.atVariables():
		p.variables(0)
		p.semicolon()
	default:
		return false
	}
	return true
}

func (p *parser) semicolon() {
	switch {
	case p.eat(";"):
	case p.tok.newline:
		// With its type gone, the statement might run on into the next line.
		if last := len(p.erasures) - 1; last >= 0 && p.erasures[last].end == p.prevEnd {
			p.erasures[last].separates = true
		}
	case p.until("}"):
		p.unexpected()
	}
}

func (p *parser) block() {
	outer := p.scope
	p.scope = nil
	p.expect("{")
	for earlier := len(p.branchEnds); p.until("}"); {
		p.branchEnds = p.branchEnds[:earlier]
		p.statement()
	}
	p.expect("}")
	p.scope = outer
}

// condition reads a keyword and an expression in parentheses.
func (p *parser) condition() {
	p.next()
	p.expect("(")
	p.expression(0)
	p.expect(")")
}

func (p *parser) ifStatement() {
	p.condition()
	p.statement()
	if p.eat("else") {
		p.statement()
	}
}

func (p *parser) forStatement() {
	outer := p.scope
	p.scope = nil
	p.next()
	if p.at("await") {
		p.await()
	}
	p.expect("(")
	switch {
	case p.at(";"):
	case p.atVariables():
		p.variables(noIn)
	default:
		p.expression(noIn)
	}
	if p.eat("of") || p.eat("in") {
		p.expression(0)
	} else {
		for _, closer := range [...]string{";", ")"} {
			p.expect(";")
			if !p.at(closer) {
				p.expression(0)
			}
		}
	}
	p.expect(")")
	p.statement()
	p.scope = outer
}

func (p *parser) switchStatement() {
	p.condition()
	outer := p.scope
	p.scope = nil
	p.expect("{")
	for p.until("}") {
		if !p.eat("default") {
			p.expect("case")
			p.expression(beforeColon)
		}
		p.expect(":")
		for p.until("}") && !p.at("case") && !p.at("default") {
			p.statement()
		}
	}
	p.expect("}")
	p.scope = outer
}

func (p *parser) tryStatement() {
	returns := len(p.returns)
	p.next()
	p.block()
	if !p.at("catch") && !p.at("finally") {
		p.missing("Missing catch or finally after try")
	}
	if p.eat("catch") {
		if p.eat("(") {
			p.binding(undeclared)
			p.annotation()
			p.expect(")")
		}
		p.block()
	}
	if p.eat("finally") {
		p.finallyAfterReturn = p.finallyAfterReturn || len(p.returns) > returns
		earlier := len(p.branchEnds)
		p.block()
		p.branchEnds = p.branchEnds[:earlier]
	}
}

func (p *parser) returnOrThrow() {
	start, returns := p.tok.start, p.at("return")
	p.next()
	if !returns && p.tok.newline {
		p.failAt(start, "Illegal newline after throw")
	}
	if !returns && p.marked && p.eat(returnFunction) {
		returns = p.eat(",")
	}
	value := span{p.prevEnd, p.prevEnd}
	if !returns || !p.tok.newline && !p.at(";") && p.until("}") {
		value.start = p.tok.start
		p.expression(0)
		value = p.since(value.start)
	}
	p.semicolon()
	if returns && !p.function.inside {
		p.returns = append(p.returns, exit{span: p.since(start), value: value})
	}
}

func (p *parser) atVariables() bool {
	switch p.tok.text {
	case "var", "const":
		return true
	case "let":
		next := p.peek()
		return next.kind == tokenName && next.text != "in" && next.text != "instanceof" || next.text == "[" ||
			next.text == "{"
	case "using":
		return p.isUsing(p.tok)
	case "await":
		next := p.peek()
		return next.text == "using" && !next.newline && p.isUsing(next)
	}
	return false
}

func (p *parser) isUsing(keyword token) bool {
	name := scan(p.code, keyword.end)
	if name.text == "of" || name.text == "as" || name.text == "satisfies" {
		return scan(p.code, name.end).text == "="
	}
	return name.isIdentifier() && !name.newline
}

func (p *parser) variables(context context) {
	if p.at("await") {
		p.await()
	}
	keyword, kind := p.tok.text, lexical
	if keyword == "var" {
		kind = hoisted
	}
	p.needsCompiler = p.needsCompiler || keyword == "using"
	list, bound := variableList{keyword: p.tok, inLoopHead: context&noIn != 0}, len(p.bound)
	p.next()
	for more := true; more; more = p.eat(",") {
		start := p.tok.start
		p.binding(kind)
		if !p.tok.newline {
			p.eraseToken("!")
		}
		p.annotation()
		if p.eat("=") {
			p.assignment(context)
		} else if keyword == "const" && context&noIn == 0 && !p.ambient {
			p.failAt(start, "Missing initializer in const declaration")
		} else if p.cell {
			list.bare = append(list.bare, p.prevEnd)
		}
	}
	if p.cell && !p.function.inside {
		list.names, list.end = p.bound[bound:], p.prevEnd
		p.variableLists = append(p.variableLists, list)
	}
}
