package source

// erasure is a span that only TypeScript needs.
type erasure struct {
	span
	// separates leaves a ";" at its start, opens a "(" there, and closes a ")" at its end.
	separates, opens, closes bool
}

// erase marks all that read consumes.
func (p *parser) erase(read func()) {
	start := p.tok.start
	read()
	p.addErasure(erasure{span: p.since(start)})
}

func (p *parser) eraseStatement(start int) {
	p.addErasure(erasure{span: p.since(start), separates: true})
}

func (p *parser) eraseToken(text string) bool {
	if !p.types || !p.at(text) {
		return false
	}
	p.erase(p.next)
	return true
}

// eraseModifier erases a word that starts a statement or a member.
func (p *parser) eraseModifier(word string) {
	if start := p.tok.start; p.types && p.eat(word) {
		p.addErasure(erasure{span: p.since(start), separates: word != "abstract"})
	}
}

// addErasure replaces those that e encloses.
func (p *parser) addErasure(e erasure) {
	kept := len(p.erasures)
	for kept > 0 && p.erasures[kept-1].start >= e.start {
		kept--
	}
	p.erasures = append(p.erasures[:kept], e)
}

// erasedSince reports whether all that was read from start on is erased.
func (p *parser) erasedSince(start int) bool {
	return len(p.erasures) > 0 && p.erasures[len(p.erasures)-1].span == p.since(start)
}

func (f *findings) blanks(code string) []edit {
	edits := make([]edit, len(f.erasures))
	for i, e := range f.erasures {
		edits[i] = blank(code, e.span)
		switch text := edits[i].text; {
		case e.opens:
			edits[i].text = "(" + text[1:]
		case e.closes:
			edits[i].text = text[:len(text)-1] + ")"
		case e.separates:
			edits[i].text = ";" + text[1:]
		}
	}
	return edits
}

// typeOnlyImports blanks the imported and exported names that are not values. An import that is
// used for types alone goes whole, as with tsc. One that is not used at all still loads its module.
func (f *findings) typeOnlyImports(code string) []edit {
	var edits []edit
	values, types, declaredTypes := setOf(f.valueNames), setOf(f.typeNames), setOf(f.declaredTypes)
	for _, clause := range f.imports {
		var unused []edit
		namesType := false
		for _, listed := range clause.names {
			if !values[listed.name] {
				unused = append(unused, blank(code, listed.span))
				namesType = namesType || types[listed.name]
			}
		}
		switch {
		case len(unused) == len(clause.names) && namesType:
			edits = append(edits, blankStatement(code, clause.span))
		case len(unused) == len(clause.names):
			edits = append(edits, blank(code, clause.bindings))
		default:
			for _, e := range unused {
				if code[e.start] != '*' { // without it, the comma before would be left over
					edits = append(edits, e)
				}
			}
		}
	}
	for _, listed := range f.exportedNames {
		if declaredTypes[listed.name] && f.declaredAtTop[listed.name] == undeclared {
			edits = append(edits, blank(code, listed.span))
		}
	}
	return edits
}

func setOf(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}
