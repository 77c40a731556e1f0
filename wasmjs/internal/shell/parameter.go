package shell

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// parameter is what an expansion names: one text or none, or a list.
type parameter struct {
	name  string
	at    subscript
	items []string
	// selector is "@" or "*" for a list.
	selector string
}

func listSelector(index syntax.ArithmExpr) string {
	if word, ok := index.(*syntax.Word); ok && (word.Lit() == "@" || word.Lit() == "*") {
		return word.Lit()
	}
	return ""
}

func (sh *shell) parameterNamed(name string, index syntax.ArithmExpr) parameter {
	p := parameter{name: name, selector: listSelector(index)}
	switch {
	case name == "@" || name == "*":
		p.items, p.selector = sh.params, name
	case p.selector != "":
		p.items = sh.lookup(name).elements()
	default:
		p.at = sh.subscriptOf(name, index)
		if text, set := sh.lookup(name).element(p.at); set {
			p.items = []string{text}
		}
	}
	return p
}

func (sh *shell) parameterOf(e *syntax.ParamExp) parameter {
	if e.Param == nil {
		sh.abandon("bad substitution")
	}
	name := e.Param.Value
	p := sh.parameterNamed(name, e.Index)
	switch {
	case e.Names != 0:
		p.selector = e.Names.String()
		p.items = slices.DeleteFunc(sh.names(), func(other string) bool { return !strings.HasPrefix(other, name) })
	case !e.Excl:
	case p.selector != "":
		p.items = sh.keysOf(sh.lookup(name))
	case sh.variables[name].is(nameReference):
		p.items = []string{sh.resolve(name)}
	case len(p.items) == 0:
		sh.abandon("%s: invalid indirect expansion", name)
	default:
		return sh.parameterNamed(sh.splitName(p.items[0]))
	}
	return p
}

func (b *builder) parameter(e *syntax.ParamExp, q quoting) {
	sh := b.sh
	p := sh.parameterOf(e)
	if e.Exp != nil && e.Exp.Op >= syntax.AlternateUnset && e.Exp.Op <= syntax.AssignUnsetOrNull {
		if b.fallBack(e.Exp, &p, q) {
			return
		}
	} else if len(p.items) == 0 && p.selector == "" && sh.options["nounset"] {
		sh.exit(1, "%s: unbound variable", p.name)
	}
	if p.selector == "" && len(p.items) == 0 && (e.Exp == nil || e.Exp.Op != syntax.OtherParamOps) {
		p.items = []string{""}
	}
	switch {
	case e.Length && p.selector != "":
		p.items, p.selector = []string{strconv.Itoa(len(p.items))}, ""
	case e.Length:
		p.items = []string{strconv.Itoa(format.Length(sh.Budget, p.items[0]))}
	case e.Slice != nil:
		p.items = sh.slice(p, e.Slice)
	case e.Repl != nil:
		p.items = sh.mapItems(p.items, sh.replacer(e.Repl))
	case e.Exp != nil && e.Exp.Op > syntax.AssignUnsetOrNull:
		p.items = sh.mapItems(p.items, sh.operator(e.Exp, p.name))
	}
	b.list(p, q)
}

func (b *builder) list(p parameter, q quoting) {
	joins := !b.splitting || p.selector != "@" && q >= inQuotes
	separator := " "
	if p.selector == "*" {
		separator = b.sh.separators()
		separator = separator[:format.Offset(b.sh.Budget, separator, 1)]
	}
	if joins {
		b.add("", q >= inQuotes)
	}
	for i, item := range p.items {
		if b.sh.Burn(2); i > 0 && joins {
			b.add(separator, q >= inQuotes)
		} else if i > 0 {
			b.endField()
		}
		b.expanded(item, q)
	}
}

// fallBack applies an operator such as :- or :=, and reports whether it has added the whole result.
func (b *builder) fallBack(e *syntax.Expansion, p *parameter, q quoting) bool {
	operator := e.Op.String()
	missing := len(p.items) == 0 || operator[0] == ':' && len(p.items) == 1 && p.items[0] == ""
	switch kind := operator[len(operator)-1]; {
	case missing == (kind == '+'):
		if kind == '+' {
			p.items = nil
		}
		return false
	case kind == '?':
		message := b.sh.text(e.Word)
		if message == "" {
			message = "parameter null or not set"
		}
		b.sh.exit(1, "%s: %s", p.name, message)
	case kind == '=':
		if !syntax.ValidName(p.name) {
			b.sh.abandon("$%s: cannot assign in this way", p.name)
		}
		p.items = []string{b.sh.text(e.Word)}
		b.sh.setElement(p.name, p.at, p.items[0], false)
		return false
	}
	if e.Word == nil {
		b.add("", q >= inQuotes)
	}
	b.word(e.Word, max(q, inOperand))
	return true
}

func (sh *shell) mapItems(items []string, change func(string) string) []string {
	sh.Hold(16 * len(items))
	changed := make([]string, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func (sh *shell) slice(p parameter, s *syntax.Slice) []string {
	offset, items := int(sh.arithmetic(s.Offset)), p.items
	total := len(items)
	v := sh.lookup(p.name)
	switch {
	case p.selector == "":
		total = format.Length(sh.Budget, items[0])
	case p.name == p.selector:
		sh.Hold(16 * len(items))
		items, total = append([]string{sh.name}, items...), total+1
	case v.is(indexed) && len(v.indexes) == total:
		if offset < 0 {
			offset += v.nextIndex()
		}
		if offset >= 0 {
			offset, _ = v.find(subscript{index: offset})
		} else {
			offset = total
		}
	}
	if offset < 0 {
		offset += total
	}
	if offset < 0 || offset > total {
		offset = total
	}
	end := total
	if s.Length != nil {
		if length := int(sh.arithmetic(s.Length)); length >= 0 {
			end = offset + min(length, total-offset)
		} else if end += length; end < offset || p.selector != "" {
			sh.abandon("%d: substring expression < 0", length)
		}
	}
	if p.selector != "" {
		return items[offset:end]
	}
	text := items[0][format.Offset(sh.Budget, items[0], offset):]
	return []string{text[:format.Offset(sh.Budget, text, end-offset)]}
}

func (sh *shell) wildcard(before, pattern string, shortest bool, after string) *regex.Regexp {
	w := regex.Wildcard{Pattern: pattern, Extended: sh.options["extglob"], Shortest: shortest}
	return sh.patterns.Wildcard(sh.Budget, before, w, after)
}

func (sh *shell) replacer(r *syntax.Replace) func(string) string {
	pattern, before, after := sh.pattern(r.Orig), "", ""
	if pattern != "" && !r.All {
		if _, unquoted := r.Orig.Parts[0].(*syntax.Lit); unquoted && pattern[0] == '#' {
			pattern, before = pattern[1:], `\A`
		} else if unquoted && pattern[0] == '%' {
			pattern, after = pattern[1:], `\z`
		}
	}
	with := builder{sh: sh}
	with.word(r.With, bare)
	return func(text string) string {
		if pattern+before+after == "" {
			return text
		}
		out, done := proc.Buffer{Budget: sh.Budget}, 0
		for match := range sh.wildcard(before, pattern, false, after).All(text) {
			out.Add(text[done:match[0]])
			for _, s := range with.segments {
				for rest, found := s.text, true; found; {
					plain := rest
					if found = false; !s.quoted {
						plain, rest, found = strings.Cut(rest, "&")
					}
					if out.Add(plain); found {
						out.Add(text[match[0]:match[1]])
					}
					sh.Burn(2)
				}
			}
			if done = match[1]; !r.All {
				break
			}
		}
		out.Add(text[done:])
		return out.Take()
	}
}

func (sh *shell) operator(e *syntax.Expansion, name string) func(string) string {
	pattern := sh.pattern(e.Word)
	switch e.Op {
	case syntax.RemSmallPrefix, syntax.RemLargePrefix:
		return func(text string) string {
			if match := sh.wildcard(`\A`, pattern, e.Op == syntax.RemSmallPrefix, "").Find(text, 0); match != nil {
				return text[match[1]:]
			}
			return text
		}
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		before := ""
		if e.Op == syntax.RemSmallSuffix {
			before = `\A(?s:.*)\K`
		}
		return func(text string) string {
			if match := sh.wildcard(before, pattern, before != "", `\z`).Find(text, 0); match != nil {
				return text[:match[0]]
			}
			return text
		}
	case syntax.UpperFirst, syntax.UpperAll:
		return sh.caseChanger(unicode.ToUpper, pattern, e.Op == syntax.UpperAll)
	case syntax.LowerFirst, syntax.LowerAll:
		return sh.caseChanger(unicode.ToLower, pattern, e.Op == syntax.LowerAll)
	}
	switch pattern {
	case "U", "u":
		return sh.caseChanger(unicode.ToUpper, "", pattern == "U")
	case "L":
		return sh.caseChanger(unicode.ToLower, "", true)
	case "Q":
		return func(text string) string {
			sh.Hold(4 * len(text))
			return singleQuote(text)
		}
	case "E":
		return func(text string) string {
			text, _ = format.Unescape(sh.Budget, text, format.Dollar)
			return text
		}
	case "a":
		return func(string) string { return sh.lookup(name).letters() }
	}
	sh.Lacks("the shell's ${name@" + pattern + "}")
	return nil
}

func (sh *shell) caseChanger(change func(rune) rune, pattern string, all bool) func(string) string {
	return func(text string) string {
		count := 0
		return format.MapCase(sh.Budget, text, func(r rune) rune {
			if count++; count > 1 && !all ||
				pattern != "" && !sh.patterns.Matches(sh.Budget, regex.Wildcard{Pattern: pattern}, string(r)) {
				return r
			}
			return change(r)
		})
	}
}
