package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/job"
)

// A cell is the body of an async function, so that await and return work in it. Its top-level declarations
// become assignments to variables that outlive it, which is why a function from an earlier cell sees a name that
// a later cell declares again. The edits leave every line where it is. The other side is assets/common/cells.

const (
	cellStart = `const __cell=module.cell;with(__cell.shadows)__cell.define(require,async function(){"use strict";`
	cellEnd   = "\n})"
)

// Cell describes a program that is one cell of a stateful session.
type Cell struct {
	// File is the name that its stack frames show.
	File string
	// Declares lists its top-level names, and Constants those of them that are a const or an import.
	Declares, Constants []string
}

// cellFindings are what the parser notes only for a cell.
type cellFindings struct {
	topStatements []span
	// bound are the names that are declared outside functions, in the order of the code.
	bound         []token
	variableLists []variableList
	// assigned are the names that stand before an "=", anywhere.
	assigned    []string
	importMetas []span
	// branchEnds are the expression statements with which the latest statement can end, if it is an if, a try or a
	// block. At the end of a cell they count as returns, so that it has a value as it would at Node's prompt.
	branchEnds []exit
}

// variableList is a var, let or const outside functions.
type variableList struct {
	keyword token
	end     int
	names   []token
	// bare has the end of each name without an initializer.
	bare []int
	// inLoopHead reports that it follows "for (".
	inLoopHead bool
}

// PrepareCell readies a cell whose frames are to show file. Its errors are those of [Prepare].
func PrepareCell(file, code string, opts Options) (*Program, error) {
	return prepare(file, code, opts, true)
}

// IsIncomplete reports whether code stops in the middle, so that more lines could complete it.
func IsIncomplete(code string) bool {
	_, failed := parse(code, dialect{types: true, value: true}, noLimits{})
	if failed != nil && failed.offset < len(code) && strings.HasPrefix(strings.TrimSpace(code), "{") {
		return IsIncomplete("0," + code) // It may be the start of an object.
	}
	if failed == nil || failed.limit {
		return false
	}
	rest := code[failed.offset:]
	return rest == "" || failed.message == "Unterminated template" || strings.HasPrefix(rest, "/*")
}

// keepUnusedImports makes them count as values, since a later cell may use them.
func (f *findings) keepUnusedImports() {
	types := setOf(f.typeNames)
	for _, clause := range f.imports {
		for _, listed := range clause.names {
			if !types[listed.name] {
				f.valueNames = append(f.valueNames, listed.name)
			}
		}
	}
}

// cellEditor collects the edits that make a cell.
type cellEditor struct {
	*findings
	code  string
	edits []edit
	// declares and constants become the fields of the [Cell].
	declares, constants []string
	// imports and functions take effect before the first statement.
	imports, functions []string
}

var enumName = regexp.MustCompile(`\benum\s+([\w$]+)`)

// makeCell rewrites the program, which is plain JavaScript by now. sent is the code before that.
func (p *Program) makeCell(file, sent string, compiled bool, opts Options) error {
	found, failed := parse(p.Code, dialect{marked: compiled, value: true, cell: true}, opts.Limits)
	if failed != nil {
		failed.offset = offsetOf(sent, p.origin(positionOf(p.Code, failed.offset)))
		return failed.report(file, sent)
	}
	e := &cellEditor{findings: found, code: p.Code}
	callsEntry := opts.Value == job.PrintValue && found.statements == 1
	starts, ending := e.editStatements(callsEntry)
	variables := e.editVariables(starts)
	for _, at := range found.importMetas {
		e.replace(at, "__cell.meta")
	}
	for _, exit := range found.exits() {
		after := ")];"
		if text := e.code[exit.value.start:exit.value.end]; callsEntry && text != "" &&
			scan(text, 0).end < len(text) && mayBeEntryPoint(e.code, exit.value) {
			after = "),true];"
		}
		e.edits = append(e.edits, exit.wrap(e.code, "return[(", after)...)
	}

	start := cellStart
	if len(variables) > 0 {
		start += "__cell.hoist(" + quoteNames(variables) + ");"
	}
	if compiled {
		// An enum compiles to a var that takes over the members of the one before.
		for _, match := range enumName.FindAllStringSubmatch(sent, -1) {
			if slices.Contains(variables, match[1]) {
				start += match[1] + "=void 0;"
			}
		}
	}
	start += strings.Join(e.imports, "") + strings.Join(e.functions, "")
	p.apply(slices.Concat([]edit{insert(0, start)}, e.edits, []edit{insert(len(e.code), ending+cellEnd)}))
	p.Module = false
	p.Cell = &Cell{File: file, Declares: distinct(append(e.declares, variables...)), Constants: e.constants}
	return nil
}

func (e *cellEditor) replace(at span, text string) {
	e.edits = append(e.edits, edit{span: at, text: text + lineBreaks(e.code[at.start:at.end])})
}

// declare returns the expression after which an assignment initializes each name.
func (e *cellEditor) declare(kind string, names ...string) string {
	e.declares = append(e.declares, names...)
	return fmt.Sprintf("__cell.declare(%q,%s)", kind, quoteNames(names))
}

func quoteNames(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return `"` + strings.Join(names, `","`) + `"` // An escape in a name means the same in a string.
}

// editStatements edits all but variables. It returns where the top-level declarations start, and what ends the cell.
func (e *cellEditor) editStatements(callsEntry bool) (starts map[int]bool, ending string) {
	items := map[int]moduleItem{}
	for _, item := range e.moduleItems {
		items[item.start] = item
	}
	starts, assigned := map[int]bool{}, setOf(e.assigned)
	for _, statement := range e.topStatements {
		switch item, isItem := items[statement.start]; {
		case !isItem:
		case item.unnamed:
			e.replace(item.keywords, "const __cellDefault=")
			e.edits = append(e.edits, insert(item.end, ";"))
			ending = fmt.Sprintf("\n;return[__cellDefault,%t]", callsEntry)
			continue
		case item.keywords.end > 0:
			e.edits = append(e.edits, blankStatement(e.code, item.keywords))
			statement.start = scan(e.code, item.keywords.end).start
		default:
			if e.edits = append(e.edits, blankStatement(e.code, item.span)); item.loads {
				e.imports = append(e.imports, e.importCall(item.span))
			}
			continue
		}
		starts[statement.start] = true
		e.editStatement(statement, assigned)
	}
	return starts, ending
}

func (e *cellEditor) editStatement(statement span, assigned map[string]bool) {
	first := scan(e.code, statement.start)
	second := scan(e.code, first.end)
	switch {
	case first.text == "class" && second.isIdentifier():
		e.edits = append(e.edits, insert(first.start, e.declare("let", second.text)+","+second.text+"="),
			insert(statement.end, ";"))
	case first.text == "function", first.text == "async" && second.text == "function" && !second.newline:
		name := second
		for name.text == "function" || name.text == "*" {
			name = scan(e.code, name.end)
		}
		if !name.isIdentifier() {
			return // The engine reports it.
		}
		// A declaration would bind the name in this cell. The factory is hoisted in its place.
		factory := fmt.Sprintf("__cellFunction%d", len(e.functions))
		e.functions = append(e.functions, e.declare("let", name.text)+","+name.text+"="+factory+"();")
		if assigned[name.text] {
			// Within a named expression the name could not change. The key gives the function its name.
			e.edits = append(e.edits, insert(first.start, "function "+factory+"(){return{"+name.text+":"),
				blank(e.code, name.span), insert(statement.end, "}."+name.text+"}"))
		} else {
			e.edits = append(e.edits, insert(first.start, "function "+factory+"(){return "), insert(statement.end, "}"))
		}
	case first.isIdentifier() && second.text == "=":
		e.edits = append(e.edits, insert(first.start, `__cell.allow("`+first.text+`");`))
	}
}

// editVariables returns the names of the vars, which exist from the start of the cell.
func (e *cellEditor) editVariables(topLevel map[int]bool) (variables []string) {
	for _, list := range e.variableLists {
		names := make([]string, len(list.names))
		for i, name := range list.names {
			names[i] = name.text
		}
		switch kind := list.keyword.text; {
		case kind == "var" && list.inLoopHead:
			variables = append(variables, names...)
			e.replace(list.keyword.span, "")
			continue
		case kind == "var":
			variables = append(variables, names...)
			e.replace(list.keyword.span, "void 0,")
		case topLevel[list.keyword.start]:
			e.replace(list.keyword.span, e.declare(kind, names...)+",")
			for _, end := range list.bare {
				e.edits = append(e.edits, insert(end, "=void 0"))
			}
			if kind == "const" {
				e.constants = append(e.constants, names...)
				e.edits = append(e.edits, insert(list.end, ",__cell.share("+quoteNames(names)+")"))
			}
		default:
			continue
		}
		// An expression can run on into the next line where a declaration cannot.
		if scan(e.code, list.end).text != ";" {
			e.edits = append(e.edits, insert(list.end, ";"))
		}
	}
	return distinct(variables)
}

// importCall returns the statement that stands for an import, or for an export from another module.
func (e *cellEditor) importCall(statement span) string {
	code := e.code[:statement.end]
	tok := scan(code, statement.start)
	next := func() string {
		tok = scan(code, tok.end)
		return tok.text
	}
	isImport, inBraces := tok.text == "import", false
	var bindings []string
	bind := func(local, exported string) {
		if isImport {
			e.declares, e.constants = append(e.declares, local), append(e.constants, local)
			bindings = append(bindings, `["`+local+`",`+exported+`]`)
		}
	}
	for next(); tok.kind != tokenEnd && (inBraces || tok.kind != tokenString); next() {
		following := scan(code, tok.end)
		switch {
		case tok.text == "{" || tok.text == "}":
			inBraces = tok.text == "{"
		case tok.text == ",", !inBraces && tok.text == "from" && following.kind == tokenString:
		case !inBraces && tok.text == "*":
			if following.text == "as" {
				next()
				bind(next(), "null")
			}
		case !inBraces:
			bind(tok.text, `"default"`)
		default:
			exported := tok.text
			if tok.kind != tokenString {
				exported = `"` + exported + `"`
			}
			if following.text == "as" {
				next()
				next()
			}
			bind(tok.text, exported)
		}
	}
	specifier, options := tok.text, ""
	if keyword := next(); keyword == "with" || keyword == "assert" {
		for options = ",{with:"; tok.text != "}" && tok.kind != tokenEnd; {
			options += next()
		}
		options += "}"
	}
	return fmt.Sprintf("__cell.bind(await import(%s%s),%[1]s,[%[3]s]);", specifier, options,
		strings.Join(bindings, ","))
}
