package source

import (
	"strconv"
	"strings"
)

// moduleItem is an import or export statement, which cannot be put in a block as it is.
type moduleItem struct {
	span
	// keywords are "export" or "export default", if a declaration or a value follows them.
	keywords span
	// loads reports that it names another module, and unnamed that it exports a nameless value.
	loads, unnamed bool
}

// importClause is an import statement that binds names.
type importClause struct {
	span
	names []listedName
	// bindings runs from the first name to the end of "from".
	bindings span
}

// listedName is a local name in an import or export statement. Its span takes in its comma.
type listedName struct {
	span
	name string
}

// importStatement reads an import statement, and reports whether one started here.
func (p *parser) importStatement() bool {
	if !p.at("import") {
		return false
	}
	if next := p.peek().text; next == "(" || next == "." {
		return false
	}
	start := p.tok.start
	if p.depth > 1 && !p.types {
		p.fail("Cannot use import statement outside the top level of a module")
	}
	p.next()
	typeOnly := p.types && p.atImportModifier("type")
	if typeOnly || p.atImportModifier("defer") || p.atImportModifier("source") {
		p.next()
	}
	if p.types && p.tok.isIdentifier() && p.peek().text == "=" {
		p.importAlias(start, typeOnly)
		return true
	}
	var clause importClause
	if p.tok.kind != tokenString {
		clause = p.importBindings()
	}
	p.moduleSpecifier()
	if typeOnly {
		for _, listed := range clause.names {
			delete(p.scope, listed.name)
			p.declaredTypes = append(p.declaredTypes, listed.name)
		}
		p.eraseStatement(start)
		return true
	}
	if clause.span = p.since(start); len(clause.names) > 0 && !p.ambient {
		p.imports = append(p.imports, clause)
	}
	p.addModuleItem(moduleItem{span: clause.span, loads: true})
	return true
}

func (p *parser) addModuleItem(item moduleItem) {
	if p.depth == 1 {
		p.moduleSyntax = true
		p.moduleItems = append(p.moduleItems, item)
	}
}

// atImportModifier tells a word such as "type" from a default import of that name.
func (p *parser) atImportModifier(word string) bool {
	if !p.at(word) {
		return false
	}
	next := p.peek()
	if next.text == "from" {
		return scan(p.code, next.end).kind != tokenString
	}
	return next.text == "{" || next.text == "*" || next.isIdentifier()
}

// importAlias reads the rest of TypeScript's import a = require('a'), or import a = b.c.
func (p *parser) importAlias(start int, typeOnly bool) {
	p.next()
	p.next()
	p.postfix(noArrow)
	p.semicolon()
	if typeOnly {
		p.eraseStatement(start)
	} else {
		p.needsCompiler = p.needsCompiler || !p.ambient
	}
}

func (p *parser) importBindings() (clause importClause) {
	start := p.tok.start
	bind := func(start int) {
		name := p.tok
		if !name.isIdentifier() {
			p.unexpected()
		}
		p.declare(name, lexical)
		p.next()
		p.eat(",")
		clause.names = append(clause.names, listedName{p.since(start), name.text})
	}
	if p.tok.kind == tokenName {
		bind(start)
	}
	if star := p.tok.start; p.eat("*") {
		p.expect("as")
		bind(star)
	} else if p.eat("{") {
		p.nameList(func(start int, _, local token) {
			p.declare(local, lexical)
			clause.names = append(clause.names, listedName{p.since(start), local.text})
		})
	}
	p.expect("from")
	clause.bindings = p.since(start)
	return clause
}

// nameList reads `a, b as c, type d }`, and calls each for those that are not types.
func (p *parser) nameList(each func(start int, first, last token)) {
	name := func() token {
		tok := p.tok
		if tok.kind != tokenName && tok.kind != tokenString {
			p.unexpected()
		}
		p.next()
		return tok
	}
	for p.until("}") {
		start := p.tok.start
		next := p.peek()
		isType := p.types && p.at("type") && next.isKey() && next.text != "as"
		if isType {
			p.next()
		}
		first := name()
		last := first
		if p.eat("as") {
			last = name()
		}
		if !p.at("}") {
			p.expect(",")
		}
		if isType {
			p.declaredTypes = append(p.declaredTypes, last.text)
			p.addErasure(erasure{span: p.since(start)})
		} else {
			each(start, first, last)
		}
	}
	p.expect("}")
}

// moduleSpecifier reads the end of a statement that names a module.
func (p *parser) moduleSpecifier() {
	if p.tok.kind != tokenString {
		p.unexpected()
		return
	}
	p.specifiers = append(p.specifiers, unquote(p.tok.text))
	p.next()
	if p.at("with") && p.peek().text == "{" || p.at("assert") && !p.tok.newline {
		p.next()
		p.expect("{")
		p.list("}", p.property)
	}
	p.semicolon()
}

func (p *parser) importExpression() {
	start := p.tok.start
	p.next()
	if p.eat(".") {
		p.moduleSyntax = p.moduleSyntax || p.at("meta")
		if p.cell && p.at("meta") {
			p.importMetas = append(p.importMetas, span{start, p.tok.end})
		}
		p.memberName()
	} else if p.at("(") {
		p.noteSpecifier()
	} else {
		p.unexpected()
	}
}

// noteSpecifier records the argument after the current "(", if it is a literal.
func (p *parser) noteSpecifier() {
	argument := p.peek()
	if argument.text == "`" {
		argument.end += templateLength(p.code[argument.end:])
	} else if argument.kind != tokenString {
		return
	}
	literal := p.code[argument.start:argument.end]
	after := scan(p.code, argument.end).text
	if len(literal) > 1 && literal[0] == literal[len(literal)-1] && (after == ")" || after == ",") {
		p.specifiers = append(p.specifiers, unquote(literal))
	}
}

func unquote(literal string) string {
	text := literal[1 : len(literal)-1]
	if strings.Contains(text, `\`) {
		if decoded, err := strconv.Unquote(`"` + text + `"`); err == nil {
			return decoded
		}
	}
	return text
}

func (p *parser) exportStatement() {
	start := p.tok.start
	if p.depth > 1 && !p.types {
		p.unexpected()
	}
	p.next()
	if p.types && p.typeScriptExport(start) {
		return
	}
	var item moduleItem
	if p.at("{") || p.at("*") {
		item.loads = p.exportList()
	} else {
		isDefault := p.eat("default")
		item.keywords = p.since(start)
		declared := p.tok.start
		item.unnamed = isDefault && !p.atNamedDeclaration()
		p.exported(isDefault)
		if p.erasedSince(declared) {
			p.eraseStatement(start)
			return
		}
	}
	item.span = p.since(start)
	p.addModuleItem(item)
}

func (p *parser) exported(isDefault bool) {
	p.enter()
	defer p.leave()
	if p.declaration() {
		return
	}
	if !isDefault {
		p.unexpected()
	}
	p.assignment(0)
	p.semicolon()
}

func (p *parser) atNamedDeclaration() bool {
	return (p.atFunction() || p.at("class")) && p.lookAhead(func() bool {
		p.eat("async")
		p.next()
		p.eat("*")
		return p.tok.isIdentifier()
	})
}

// exportList reads the rest of export {…} or export *, and reports whether it names a module.
func (p *parser) exportList() (loads bool) {
	var names []listedName
	if p.eat("*") {
		if p.eat("as") {
			p.next()
		}
		p.expect("from")
		p.moduleSpecifier()
		return true
	}
	p.expect("{")
	p.nameList(func(start int, local, _ token) { names = append(names, listedName{p.since(start), local.text}) })
	if p.eat("from") {
		p.moduleSpecifier()
		return true
	}
	p.semicolon()
	for _, listed := range names {
		p.refer(listed.name)
	}
	if p.depth == 1 {
		p.exportedNames = append(p.exportedNames, names...)
	}
	return false
}
