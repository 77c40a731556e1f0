package dates

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	end tokenKind = iota
	number
	word
	symbol
	space
	remark // text in parentheses
)

type token struct {
	kind tokenKind
	text string
}

func (t token) is(text string) bool { return t.kind != remark && strings.EqualFold(t.text, text) }

func (t token) isSign() bool { return t.is("+") || t.is("-") }

func (t token) sign() int {
	if t.is("-") {
		return -1
	}
	return 1
}

// value reads at most nine significant digits.
func (t token) value() int {
	digits, n := strings.TrimLeft(t.text, "0"), 0
	for _, digit := range digits[:min(len(digits), 9)] {
		n = n*10 + int(digit-'0')
	}
	return n
}

// milliseconds reads a number as the digits after a decimal point.
func (t token) milliseconds() int {
	n := t.value()
	for length := len(t.text); length < 3; length++ {
		n *= 10
	}
	for length := min(len(t.text), 9); length > 3; length-- {
		n /= 10
	}
	return n
}

// scanner splits a text into tokens, with one of look-ahead.
type scanner struct {
	ahead token
	rest  string
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isSpace(r rune) bool {
	return r == '\ufeff' || r == '\t' || r == '\v' || r == '\f' || unicode.Is(unicode.Zs, r)
}

func isLetter(r rune) bool { return r >= 'A' && !isSpace(r) }

func (s *scanner) next() token {
	current := s.ahead
	first, size := utf8.DecodeRuneInString(s.rest)
	kind := symbol
	switch {
	case s.rest == "" || first == 0:
		kind, size = end, 0
	case isDigit(first):
		kind, size = number, len(s.rest)-len(strings.TrimLeftFunc(s.rest, isDigit))
	case isLetter(first):
		kind, size = word, len(s.rest)-len(strings.TrimLeftFunc(s.rest, isLetter))
	case isSpace(first) || first == '\n' || first == '\r':
		kind = space
	case first == '(':
		kind = remark
		for depth := 1; depth > 0 && size < len(s.rest) && s.rest[size] != 0; size++ {
			switch s.rest[size] {
			case '(':
				depth++
			case ')':
				depth--
			}
		}
	}
	s.ahead, s.rest = token{kind, s.rest[:size]}, s.rest[size:]
	return current
}

func (s *scanner) skip(text string) bool {
	found := s.ahead.is(text)
	if found {
		s.next()
	}
	return found
}

// fixed takes the next token if it is a number of so many digits within the bounds.
func (s *scanner) fixed(digits, low, high int) (int, bool) {
	if s.ahead.kind != number || len(s.ahead.text) != digits || s.ahead.value() < low || s.ahead.value() > high {
		return 0, false
	}
	return s.next().value(), true
}
