package source

import "strings"

// returnFunction is the global that assets/common/setup.ts defines.
const returnFunction = "__jsandboxReturn"

// exit is a top-level return statement, or the last expression statement.
type exit struct {
	span
	// value is empty for a bare return.
	value span
}

// exits returns the top-level returns and the last expression.
func (f *findings) exits() []exit {
	if f.last == nil || f.last.start != f.last.value.start {
		return f.returns
	}
	return append(f.returns[:len(f.returns):len(f.returns)], *f.last)
}

// wrap puts before and after in place of all of the statement but its value.
func (e exit) wrap(code, before, after string) []edit {
	if e.value.start == e.value.end {
		before += "void 0"
	}
	head, tail := span{e.start, e.value.start}, span{e.value.end, e.end}
	return []edit{{span: head, text: before}, {span: tail, text: after + lineBreaks(code[tail.start:tail.end])}}
}

func lineBreaks(text string) string {
	return strings.Map(func(r rune) rune {
		if isLineBreak(r) {
			return r
		}
		return -1
	}, text)
}

// valueEdits makes the program hand its value to returnFunction, once.
func valueEdits(code string, found *findings, module bool) []edit {
	exits := found.exits()
	wrapAll := func(edits []edit, before, after string) []edit {
		for _, e := range exits {
			edits = append(edits, e.wrap(code, before, after)...)
		}
		return edits
	}
	switch {
	case len(exits) == 0:
		return nil
	case len(exits) == 1 && found.last != nil:
		return wrapAll(nil, returnFunction+"((", "));")
	case module:
		inPlace, moved := hoistModuleItems(code, found.moduleItems)
		edits := append([]edit{insert(0, "var __jsandboxValue;__jsandboxBody:{")}, inPlace...)
		edits = wrapAll(edits, "{__jsandboxValue=(0,", ");break __jsandboxBody}")
		edits = append(edits, insert(len(code), "\n}"+returnFunction+"(__jsandboxValue);"))
		return append(edits, moved...)
	case found.finallyAfterReturn:
		edits := wrapAll([]edit{insert(0, returnFunction+"((()=>{")}, "return(", ");")
		return append(edits, insert(len(code), "\n})());"))
	}
	return wrapAll(nil, "return "+returnFunction+"((", "));")
}

// hoistModuleItems lets a module's body be one labelled block, which a return can break out of.
// Imports take effect first wherever they stand, so they move to the end. Exports become plain
// declarations, since the script is imported by nothing.
func hoistModuleItems(code string, items []moduleItem) (inPlace, moved []edit) {
	for _, item := range items {
		switch {
		case item.unnamed:
			keywords := lineBreaks(code[item.keywords.start:item.keywords.end])
			inPlace = append(inPlace, edit{span: item.keywords, text: "const __jsandboxDefault=" + keywords},
				insert(item.end, ";"))
		case item.keywords.end > 0:
			inPlace = append(inPlace, blankStatement(code, item.keywords))
		default:
			inPlace = append(inPlace, blankStatement(code, item.span))
		}
		if item.loads {
			statement := insert(len(code), code[item.start:item.end]+";")
			statement.copyOf = item.span
			moved = append(moved, statement)
		}
	}
	return inPlace, moved
}
