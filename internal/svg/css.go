package svg

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

type rule struct {
	selector     *selector
	declarations []declaration
}

// parseCSS calls visit with each ruleset of a sheet that is outside at-rules, or with the declarations of an attribute.
func (r *renderer) parseCSS(text string, inline bool, visit func(selectors []css.Token, body []declaration)) {
	// The parser collects the tokens of a whole declaration, and few bytes but letters and digits fail to start one.
	const perToken, perDeclaration = 128, 48
	tokens := 0
	for _, c := range []byte(text) {
		if c < '0' || c > '9' && c < 'A' || c > 'Z' && c < 'a' || c > 'z' {
			tokens++
		}
	}
	r.hold(perToken * tokens)
	defer func() { _ = r.reserve(-int64(perToken * tokens)) }()

	parser := css.NewParser(parse.NewInputString(text), inline)
	var selectors []css.Token
	var body []declaration
	for depth := 0; ; {
		r.work(500)
		switch kind, _, name := parser.Next(); kind {
		case css.ErrorGrammar:
			if !parser.HasParseError() {
				visit(selectors, body)
				return
			}
		case css.AtRuleGrammar, css.BeginAtRuleGrammar:
			if name := string(name); name == "@import" || name == "@font-face" || name == "@media" {
				r.omit(name + " rules")
			}
			if kind == css.BeginAtRuleGrammar {
				depth++
			}
		case css.BeginRulesetGrammar:
			if depth++; depth == 1 {
				selectors = slices.Clone(parser.Values())
			}
		case css.EndAtRuleGrammar, css.EndRulesetGrammar:
			if depth = max(0, depth-1); depth == 0 && !inline {
				visit(selectors, body)
				selectors, body = nil, nil
			}
		case css.DeclarationGrammar, css.CustomPropertyGrammar:
			if depth <= 1 {
				value, important := strings.CutSuffix(textOf(parser.Values()), "!important")
				r.hold(perDeclaration + len(value))
				body = append(body, declaration{string(name), strings.TrimSpace(value), important})
			}
		default:
		}
	}
}

func textOf(tokens []css.Token) string {
	var text strings.Builder
	for _, token := range tokens {
		text.Write(token.Data)
	}
	return strings.TrimSpace(text.String())
}

func (r *renderer) addSheet(text string) {
	r.parseCSS(text, false, func(selectors []css.Token, body []declaration) {
		if len(body) == 0 {
			return
		}
		for _, s := range r.parseSelectors(selectors, 0) {
			r.rules = append(r.rules, rule{s, body})
		}
	})
}

func (r *renderer) sortRules() {
	slices.SortStableFunc(r.rules, func(a, b rule) int {
		r.work(10)
		return a.selector.specificity - b.selector.specificity
	})
}

// cascade returns what is declared for an element, weakest first.
func (r *renderer) cascade(e *element) []declaration {
	if e.cascaded {
		r.work(len(e.declared))
		return e.declared
	}
	const perDeclaration = 80
	e.cascaded, e.declared = true, slices.Clip(e.attributes)
	add := func(_ []css.Token, body []declaration) {
		r.work(len(body))
		r.hold(perDeclaration * len(body))
		e.declared = append(e.declared, body...)
	}
	for _, rule := range r.rules {
		if r.matches(rule.selector, e) {
			add(nil, rule.declarations)
		}
	}
	if inline := e.attribute("style"); inline != "" {
		r.parseCSS(inline, true, add)
	}
	for i := range len(e.declared) {
		if e.declared[i].important {
			add(nil, e.declared[i:i+1])
		}
	}
	return e.declared
}

// get returns the value of an element's own property or attribute, or "".
func (r *renderer) get(e *element, name string) string {
	return r.substitute(e, last(r.cascade(e), name))
}

// substitute resolves a value that is one var().
func (r *renderer) substitute(e *element, value string) string {
	const longestChain = 8
	for range longestChain {
		r.work(len(value))
		inner, ok := strings.CutPrefix(value, "var(")
		if !ok {
			return value
		}
		name, fallback, _ := strings.Cut(strings.TrimSuffix(inner, ")"), ",")
		value = ""
		for holder := e; holder != nil && value == ""; holder = holder.parent {
			value = last(r.cascade(holder), strings.TrimSpace(name))
		}
		if value == "" {
			value = strings.TrimSpace(fallback)
		}
	}
	return ""
}
