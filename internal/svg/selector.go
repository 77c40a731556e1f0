package svg

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/css"
)

// selector is the last compound of a CSS selector, which links to the one before it.
type selector struct {
	tests []func(*element) bool
	// combinator says how before relates to this: ' ', '>', '+' or '~'.
	combinator  byte
	before      *selector
	specificity int
}

// These are the weights of specificity.
const (
	weightOfType  = 1
	weightOfClass = 1 << 8
	weightOfID    = 1 << 16
)

// parseSelectors returns those of a list that can match a still picture.
func (r *renderer) parseSelectors(tokens []css.Token, nesting int) (list []*selector) {
	const deepestNesting, longest, perToken = 4, 128, 96
	for len(tokens) > 0 && nesting < deepestNesting {
		end := closing(tokens, css.CommaToken)
		r.work(20 * (end + 1))
		if r.hold(perToken * end); end > 0 && end <= longest {
			if s := r.parseSelector(tokens[:end], nesting); s != nil {
				list = append(list, s)
			}
		}
		tokens = tokens[min(end+1, len(tokens)):]
	}
	return list
}

// closing returns the index of the first token of a kind that is not within parentheses, or the number of tokens.
func closing(tokens []css.Token, kind css.TokenType) int {
	depth := 0
	for i, token := range tokens {
		switch {
		case depth == 0 && token.TokenType == kind:
			return i
		case token.TokenType == css.FunctionToken:
			depth++
		case token.TokenType == css.RightParenthesisToken:
			depth--
		}
	}
	return len(tokens)
}

func (r *renderer) parseSelector(tokens []css.Token, nesting int) *selector {
	s := &selector{}
	for len(tokens) > 0 {
		token, rest := tokens[0], tokens[1:]
		text := string(token.Data)
		var test func(*element) bool
		weight := weightOfClass
		switch {
		case text == " " || text == ">" || text == "+" || text == "~":
			if len(s.tests) > 0 && len(rest) > 0 {
				s = &selector{combinator: text[0], before: s, specificity: s.specificity}
			}
			tokens = rest
			continue
		case text == "*":
			test, weight = func(*element) bool { return true }, 0
		case token.TokenType == css.IdentToken:
			name := strings.ToLower(text)
			test, weight = func(e *element) bool { return e.name == name }, weightOfType
		case token.TokenType == css.HashToken:
			test, weight = r.attributeTest("id", "=", text[1:]), weightOfID
		case text == "." && len(rest) > 0:
			test, rest = r.attributeTest("class", "~=", string(rest[0].Data)), rest[1:]
		case text == "[":
			end := closing(rest, css.RightBracketToken)
			parts := append(slices.Clone(rest[:end]), make([]css.Token, 3)...)
			test = r.attributeTest(strings.ToLower(string(parts[0].Data)), string(parts[1].Data),
				strings.Trim(string(parts[2].Data), `"'`))
			rest = rest[min(end+1, len(rest)):]
		case text == ":" && len(rest) > 0:
			test, weight, rest = r.pseudoClass(rest, nesting)
		}
		if test == nil {
			return nil
		}
		s.tests, s.specificity, tokens = append(s.tests, test), s.specificity+weight, rest
	}
	return s
}

func (r *renderer) attributeTest(name, operator, wanted string) func(*element) bool {
	compare := map[string]func(value, wanted string) bool{
		"":   func(value, _ string) bool { return value != "" },
		"=":  func(value, wanted string) bool { return value == wanted },
		"^=": strings.HasPrefix, "$=": strings.HasSuffix, "*=": strings.Contains, "~=": hasWord,
	}[operator]
	if compare == nil {
		return nil
	}
	return func(e *element) bool {
		value := e.attribute(name)
		r.work(len(e.attributes) + len(value))
		return compare(value, wanted)
	}
}

func hasWord(list, wanted string) bool {
	for word := range strings.FieldsSeq(list) {
		if word == wanted {
			return true
		}
	}
	return false
}

// pseudoClass parses what follows a colon. It returns no test for one that never matches.
func (r *renderer) pseudoClass(tokens []css.Token, nesting int) (test func(*element) bool, weight int, _ []css.Token) {
	name, rest := string(tokens[0].Data), tokens[1:]
	switch name {
	case "root":
		test = func(e *element) bool { return e.parent == nil }
	case "first-child", "last-child", "first-of-type", "last-of-type":
		test = r.positionTest(name, "1")
	case "nth-child(", "nth-last-child(", "nth-of-type(", "nth-last-of-type(":
		end := closing(rest, css.RightParenthesisToken)
		test, rest = r.positionTest(name, textOf(rest[:end])), rest[min(end+1, len(rest)):]
	case "where(", "is(", "not(":
		end := closing(rest, css.RightParenthesisToken)
		list := r.parseSelectors(rest[:end], nesting+1)
		for _, s := range list {
			if name != "where(" {
				weight = max(weight, s.specificity)
			}
		}
		return func(e *element) bool {
			return slices.ContainsFunc(list, func(s *selector) bool { return r.matches(s, e) }) != (name == "not(")
		}, weight, rest[min(end+1, len(rest)):]
	case "hover", "focus", "active", "visited", ":":
	default:
		r.omit("CSS rules with :" + strings.TrimSuffix(name, "("))
	}
	return test, weightOfClass, rest
}

// positionTest counts an element's siblings as a pseudo-class of that name does, and looks for the place in a formula
// such as 2n+1.
func (r *renderer) positionTest(name, formula string) func(*element) bool {
	formula = strings.ReplaceAll(formula, " ", "")
	formula = cmp.Or(map[string]string{"odd": "2n+1", "even": "2n"}[formula], formula)
	factor, offset, repeats := strings.Cut(formula, "n")
	if !repeats {
		factor, offset = "0", factor
	} else if strings.Trim(factor, "+-") == "" {
		factor += "1"
	}
	step, _ := strconv.Atoi(factor)
	first, _ := strconv.Atoi(offset) // It is zero if it is missing.
	fromEnd, ofType := strings.Contains(name, "last"), strings.Contains(name, "type")
	return func(e *element) bool {
		place := 0
		for sibling := e; sibling != nil && (step != 0 || place <= first); {
			if r.work(2); !ofType || sibling.name == e.name {
				place++
			}
			if fromEnd {
				sibling = sibling.next
			} else {
				sibling = sibling.previous
			}
		}
		return place == first || step != 0 && (place-first)%step == 0 && (place-first)/step > 0
	}
}

func (r *renderer) matches(s *selector, e *element) bool {
	r.work(5 * (1 + len(s.tests)))
	for _, test := range s.tests {
		if !test(e) {
			return false
		}
	}
	if s.before == nil {
		return true
	}
	for {
		if s.combinator == ' ' || s.combinator == '>' {
			e = e.parent
		} else {
			e = e.previous
		}
		if e == nil {
			return false
		}
		if found := r.matches(s.before, e); found || s.combinator == '>' || s.combinator == '+' {
			return found
		}
	}
}
