package source

import (
	"maps"
	"slices"
)

// Models often write a script as one function and expect it to be called, as other sandboxes do.
// Under Node such a script does nothing, so in code mode it is safe to take the hint.

// entryEdits returns the edits that have the script's entry point called, or nil if it has none.
// returnFunction checks that it is a function, and takes its result for the script's value.
func entryEdits(code string, found *findings) []edit {
	if exits := found.exits(); len(exits) > 0 {
		if len(exits) > 1 || found.last == nil || exits[0].value.start == exits[0].value.end ||
			!mayBeEntryPoint(code, exits[0].value) {
			return nil
		}
		return exits[0].wrap(code, returnFunction+"((", "),true);")
	}
	for _, item := range found.moduleItems {
		if item.keywords.end > 0 && scan(code, scan(code, item.keywords.start).end).text == "default" {
			return defaultExportEdits(code, found, item)
		}
	}
	declared := maps.Clone(found.declaredAtTop)
	for _, clause := range found.imports {
		for _, imported := range clause.names {
			delete(declared, imported.name)
		}
	}
	for name := range declared {
		if (name == "main" || found.statements == 1 && len(declared) == 1) && found.uses(name) == 0 {
			return []edit{callAtEnd(code, "typeof "+name+`=="function"?`+name+":void 0")}
		}
	}
	return nil
}

func callAtEnd(code, value string) edit {
	return insert(len(code), "\n;"+returnFunction+"("+value+",true);")
}

// defaultExportEdits leaves alone a function that the script uses itself, as in `main(); export default main`.
func defaultExportEdits(code string, found *findings, item moduleItem) []edit {
	first := scan(code, item.keywords.end)
	if !item.unnamed {
		name := first
		for slices.Contains([]string{"async", "function", "*", "class"}, name.text) {
			name = scan(code, name.end)
		}
		if found.uses(name.text) > 0 {
			return nil
		}
		return []edit{callAtEnd(code, name.text)}
	}
	if found.declaredAtTop[first.text] != undeclared && found.uses(first.text) > 1 {
		return nil
	}
	const variable = "__jsandboxDefault"
	keywords := "const " + variable + "=" + lineBreaks(code[item.keywords.start:item.keywords.end])
	return []edit{{span: item.keywords, text: keywords}, insert(item.end, ";"), callAtEnd(code, variable)}
}

// mayBeEntryPoint reports whether a last expression is a function literal, a bare name, or what a
// CommonJS module exports. Other expressions, such as emitter.on(…), yield functions by accident.
func mayBeEntryPoint(code string, expression span) bool {
	code = code[:expression.end]
	var start []string
	for tok := scan(code, expression.start); tok.kind != tokenEnd && len(start) < 4; tok = scan(code, tok.end) {
		start = append(start, tok.text)
	}
	return len(start) == 1 || slices.Contains([]string{"(", "async", "function"}, start[0]) || start[1] == "=>" ||
		slices.Equal(start, []string{"module", ".", "exports", "="})
}

func (f *findings) uses(name string) (count int) {
	for _, used := range f.valueNames {
		if used == name {
			count++
		}
	}
	return count
}
