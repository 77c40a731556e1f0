package svg

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

type rule struct {
	selector     *selector
	declarations []declaration
}

// block is what lies between a pair of braces.
type block struct {
	selectors []css.Token
	body      []declaration
	// animation is the name of the @keyframes around it.
	animation          string
	isRuleset, applies bool
}

// parseCSS calls visit with each ruleset of a sheet that applies, or with the declarations of an attribute.
func (r *renderer) parseCSS(text string, inline bool, visit func(block)) {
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
	for open := []block{{applies: true}}; len(open) < deepest; {
		r.work(500)
		current := &open[len(open)-1]
		switch kind, _, name := parser.Next(); kind {
		case css.ErrorGrammar:
			if !parser.HasParseError() {
				visit(open[0])
				return
			}
		case css.AtRuleGrammar:
			r.atRule(string(name), "")
		case css.BeginAtRuleGrammar:
			inner := r.atRule(string(name), textOf(parser.Values()))
			inner.applies = inner.applies && current.applies
			open = append(open, inner)
		case css.BeginRulesetGrammar:
			if current.isRuleset {
				r.omit("nested CSS rules")
			}
			open = append(open, block{
				selectors: slices.Clone(parser.Values()), animation: current.animation, isRuleset: true,
				applies: current.applies && !current.isRuleset,
			})
		case css.EndAtRuleGrammar, css.EndRulesetGrammar:
			if current.isRuleset && current.applies && !inline {
				visit(*current)
			}
			open = open[:max(1, len(open)-1)]
		case css.DeclarationGrammar, css.CustomPropertyGrammar:
			value, important := strings.CutSuffix(textOf(parser.Values()), "!important")
			if string(name) == "transform" && lacksUnit.MatchString(value[:min(len(value), longestExpression)]) {
				if r.work(100 * len(value)); current.animation == "" {
					r.omit("a transform in CSS that lacks px or deg, which a browser ignores too")
				}
				continue
			}
			r.hold(perDeclaration + len(value))
			current.body = append(current.body, declaration{string(name), strings.TrimSpace(value), important})
		default:
		}
	}
}

// lacksUnit matches what the attribute transform allows and CSS does not.
var lacksUnit = regexp.MustCompile(`(?:rotate|translate|skew)[XY]?\((?:[^()]*[ ,])?-?[\d.]*[1-9][\d.]*[ ,)]`)

// atRule returns the block of an at-rule, for a picture on a screen with a light theme.
func (r *renderer) atRule(name, condition string) block {
	switch name {
	case "@keyframes":
		return block{applies: true, animation: condition}
	case "@supports", "@layer":
		return block{applies: !strings.HasPrefix(condition, "not")}
	case "@media":
		query := strings.ReplaceAll(strings.TrimPrefix(condition, "screen and"), " ", "")
		switch query {
		case "screen", "all", "(prefers-color-scheme:light)", "(prefers-reduced-motion:no-preference)":
			return block{applies: true}
		case "print", "(prefers-color-scheme:dark)", "(prefers-reduced-motion:reduce)", "(prefers-reduced-motion)":
		default:
			r.omit("rules under @media " + condition)
		}
	case "@import", "@font-face":
		r.omit(name + " rules")
	}
	return block{}
}

func textOf(tokens []css.Token) string {
	var text strings.Builder
	for _, token := range tokens {
		text.Write(token.Data)
	}
	return strings.TrimSpace(text.String())
}

func (r *renderer) addSheet(text string) {
	r.parseCSS(text, false, func(b block) {
		isLast := func(token css.Token) bool { return string(token.Data) == "to" || string(token.Data) == "100%" }
		switch {
		case len(b.body) == 0:
		case b.animation == "":
			for _, s := range r.parseSelectors(b.selectors, 0) {
				r.rules = append(r.rules, &rule{s, b.body})
			}
		case slices.ContainsFunc(b.selectors, isLast):
			r.lastFrames[b.animation] = b.body
		}
	})
}

func (r *renderer) sortRules() {
	slices.SortStableFunc(r.rules, func(a, b *rule) int {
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
	add := func(body []declaration) {
		r.work(len(body))
		r.hold(perDeclaration * len(body))
		e.declared = append(e.declared, body...)
	}
	for _, rule := range r.rules {
		if r.matches(rule.selector, e) {
			add(rule.declarations)
		}
	}
	if inline := e.attribute("style"); inline != "" {
		r.parseCSS(inline, true, func(b block) { add(b.body) })
	}
	if len(r.lastFrames) > 0 {
		for _, frame := range r.settleCSS(e.declared) {
			add(frame)
		}
	}
	for i := range len(e.declared) {
		if e.declared[i].important {
			add(e.declared[i : i+1])
		}
	}
	return e.declared
}

// get returns the value of an element's own property or attribute, or "".
func (r *renderer) get(e *element, name string) string {
	return r.substitute(e, last(r.cascade(e), name))
}
