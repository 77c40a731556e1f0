package source

// typeScriptDeclaration reads a statement that only TypeScript has, if one starts here.
func (p *parser) typeScriptDeclaration() bool {
	switch p.tok.text {
	case "type", "interface", "namespace", "module", "global", "declare", "abstract", "enum", "const":
	default:
		return false
	}
	start, next := p.tok.start, p.peek()
	isNamed := next.isIdentifier() && !next.newline && next.text != "as" && next.text != "satisfies"
	switch {
	case p.at("enum"), p.at("const") && next.text == "enum":
		p.enum()
	case p.at("abstract") && next.text == "class" && !next.newline:
		p.class(lexical)
	case (p.at("type") || p.at("interface")) && isNamed:
		p.typeDeclaration()
		p.eraseStatement(start)
	case (p.at("namespace") || p.at("module")) && (isNamed || p.ambient && next.kind == tokenString):
		p.next()
		p.namespace(start)
	case p.at("global") && p.ambient && next.text == "{":
		p.namespace(start)
	case p.at("declare") && next.kind == tokenName && next.startsExpression() && !next.newline:
		p.ambientDeclaration()
		p.eraseStatement(start)
	default:
		return false
	}
	return true
}

func (p *parser) typeDeclaration() {
	isAlias := p.at("type")
	p.next()
	p.declaredTypes = append(p.declaredTypes, p.tok.text)
	p.next()
	if p.at("<") {
		p.typeParameters()
	}
	if isAlias {
		p.expect("=")
		p.typ(0)
		p.semicolon()
		return
	}
	if p.at("extends") {
		p.heritage()
	}
	p.typeMembers()
}

func (p *parser) ambientDeclaration() {
	p.enter()
	defer p.leave()
	ambient, needsCompiler := p.ambient, p.needsCompiler
	p.ambient = true
	p.next()
	if !p.declaration() {
		p.unexpected()
	}
	p.ambient, p.needsCompiler = ambient, needsCompiler
}

// namespace reads a namespace from its name on. A namespace that holds only types is erased like a type.
func (p *parser) namespace(start int) {
	p.enter()
	defer p.leave()
	name := p.tok
	p.next()
	if p.eat(".") {
		p.namespace(start)
		return
	}
	if p.ambient && !p.at("{") {
		p.semicolon()
		return
	}
	scope, outer, hasValues := p.scope, p.function, false
	p.scope, p.function = nil, function{inside: true}
	p.expect("{")
	for p.until("}") {
		first := p.tok.start
		p.statement()
		hasValues = hasValues || !p.erasedSince(first)
	}
	p.expect("}")
	p.scope, p.function = scope, outer
	if hasValues {
		p.needsCompiler = true
		return
	}
	p.declaredTypes = append(p.declaredTypes, name.text)
	p.eraseStatement(start)
}

func (p *parser) enum() {
	p.needsCompiler = true
	p.eat("const")
	p.next()
	p.binding(hoisted)
	p.expect("{")
	p.list("}", func() {
		start, names := p.tok.start, len(p.valueNames)
		p.propertyKey()
		p.initializer()
		p.cost.countEnumMember(p.code[start:p.since(start).end], len(p.valueNames)-names)
	})
}

// typeScriptExport reads the rest of an export that only TypeScript has, if this is one.
func (p *parser) typeScriptExport(start int) bool {
	next := p.peek().text
	switch {
	case p.at("type") && (next == "{" || next == "*"):
		p.next()
		exported := len(p.exportedNames)
		p.exportList()
		p.exportedNames = p.exportedNames[:exported]
		p.eraseStatement(start)
	case p.at("as") && next == "namespace":
		p.next()
		p.next()
		p.memberName()
		p.semicolon()
		p.eraseStatement(start)
	case p.eat("="):
		p.needsCompiler, p.commonJS = true, true
		p.assignment(0)
		p.semicolon()
	case p.at("import"):
		return p.importStatement()
	default:
		return false
	}
	return true
}
