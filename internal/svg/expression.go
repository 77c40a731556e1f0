package svg

import (
	"iter"
	"slices"
	"strings"
)

// longestExpression bounds a value in which var() is replaced, since each replacement can double it.
const longestExpression = 1 << 10

// split yields the trimmed parts of a value between those separators that lie outside parentheses.
func split(text, separators string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start, depth, i := 0, 0, 0; i <= len(text); i++ {
			switch {
			case i == len(text) || depth == 0 && strings.IndexByte(separators, text[i]) >= 0:
				if part := strings.TrimSpace(text[start:i]); part != "" && !yield(part) {
					return
				}
				start = i + 1
			case text[i] == '(':
				depth++
			case text[i] == ')':
				depth--
			}
		}
	}
}

const spaces = " \t\r\n"

// parts is split for a short value.
func parts(text, separators string) []string {
	return slices.Collect(split(text[:min(len(text), longestExpression)], separators))
}

// argumentsOf returns what lies between the parentheses of a call, if text starts with it, and what follows them.
func argumentsOf(text, function string) (inner, rest string, ok bool) {
	if text, ok = strings.CutPrefix(text, function+"("); !ok {
		return "", "", false
	}
	for i, depth := 0, 1; i < len(text); i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return text[:i], text[i+1:], true
			}
		}
	}
	return text, "", true
}

// substitute replaces each var() in a value. It returns "" if one of them has no value.
func (r *renderer) substitute(e *element, value string) string {
	const deepestChain = 12
	return r.substituteWithin(e, value, deepestChain)
}

func (r *renderer) substituteWithin(e *element, value string, depth int) string {
	for done := ""; ; {
		r.work(20 + len(value))
		at := strings.Index(value, "var(")
		if at < 0 {
			return done + value
		}
		inner, rest, _ := argumentsOf(value[at:], "var")
		name, found, _ := strings.Cut(inner, ",")
		holder := e
		for candidate := e; candidate != nil; candidate = candidate.parent {
			if declared := last(r.cascade(candidate), strings.TrimSpace(name)); declared != "" {
				holder, found = candidate, declared
				break
			}
		}
		if depth == 0 || len(done)+len(value) > longestExpression {
			return ""
		}
		if found = r.substituteWithin(holder, strings.TrimSpace(found), depth-1); found == "" {
			return ""
		}
		done, value = done+value[:at]+found, rest
	}
}

// calculate evaluates what lies within calc(), where + and - have spaces around them.
func (s *style) calculate(text string, whole float64) float64 {
	var sum float64
	term, operator := 0.0, "+"
	for _, part := range parts(operators.Replace(text), spaces) {
		if len(part) == 1 && strings.Contains("+-*/", part) {
			operator = part
			continue
		}
		if strings.HasPrefix(part, "(") {
			part = "calc" + part
		}
		switch value := s.length(part, whole); operator {
		case "+":
			sum, term = sum+term, value
		case "-":
			sum, term = sum+term, -value
		case "*":
			term *= value
		default:
			term /= value
		}
	}
	return sum + term
}

var operators = strings.NewReplacer(" * ", " * ", " / ", " / ", "*", " * ", "/", " / ")

// mix evaluates what lies within color-mix(). It mixes in sRGB, whatever space is named.
func (r *renderer) mix(text string, current rgba) (_ rgba, ok bool) {
	arguments := parts(text, ",")
	if len(arguments) != 3 {
		return rgba{}, false
	}
	var colors [2]rgba
	shares := [2]float64{-1, -1}
	for i := range colors {
		for _, word := range parts(arguments[i+1], spaces) {
			if strings.HasSuffix(word, "%") {
				shares[i] = fraction(word, 0)
			} else if colors[i], ok = r.parseColor(word, current); !ok {
				return rgba{}, false
			}
		}
	}
	first, second := shares[0], shares[1]
	switch {
	case first < 0 && second < 0:
		first, second = 0.5, 0.5
	case first < 0:
		first = 1 - second
	case second < 0:
		second = 1 - first
	}
	total := max(first+second, 1)
	return colors[0].times(float32(first / total)).plus(colors[1].times(float32(second / total))), true
}
