// Package jsonerror finds where a JSON text goes wrong, and names the problem as V8 does. QuickJS reports neither, so
// the text is scanned again after JSON.parse has failed.
package jsonerror

import "strings"

// Units is a JavaScript string, whose code units take two bytes each if it is wide.
type Units struct {
	Bytes []byte
	Wide  bool
}

const endOfText = -1

func (u Units) at(i int) rune {
	switch {
	case u.Wide && 2*i+1 < len(u.Bytes):
		return rune(u.Bytes[2*i]) | rune(u.Bytes[2*i+1])<<8
	case !u.Wide && i < len(u.Bytes):
		return rune(u.Bytes[i])
	}
	return endOfText
}

// Error is the first mistake in a JSON text.
type Error struct {
	// Problem is V8's message. It is "" for a character, or an end, that is simply unexpected.
	Problem string
	// Position counts code units from 0, and the others from 1.
	Position, Line, Column int
}

// Find returns nil for a valid text.
func Find(text Units) *Error {
	s := scanner{text: text, line: 1}
	if s.document() {
		return nil
	}
	return &Error{s.problem, s.position, s.line, s.position - s.lineStart + 1}
}

// scanner's methods report success. On failure, they leave the position at the mistake.
type scanner struct {
	text                      Units
	position, line, lineStart int
	problem                   string
}

func (s *scanner) peek() rune { return s.text.at(s.position) }

func (s *scanner) fail(problem string) bool {
	s.problem = problem
	return false
}

func (s *scanner) take(char rune) bool {
	if s.peek() != char {
		return false
	}
	s.position++
	return true
}

func (s *scanner) skipSpace() {
	for char := s.peek(); char == ' ' || char == '\t' || char == '\n' || char == '\r'; char = s.peek() {
		s.position++
		if char == '\n' || char == '\r' && s.peek() != '\n' {
			s.line, s.lineStart = s.line+1, s.position
		}
	}
}

func (s *scanner) token(char rune) bool {
	s.skipSpace()
	return s.take(char)
}

// maxDepth is far beyond what the engine parses before its stack ends.
const maxDepth = 1 << 20

func (s *scanner) document() bool {
	var closers []byte
	for len(closers) < maxDepth {
		switch {
		case s.token('{'):
			if !s.token('}') {
				if !s.key("Expected property name or '}'", "Expected ':' after property name") {
					return false
				}
				closers = append(closers, '}')
				continue
			}
		case s.take('['):
			if !s.token(']') {
				closers = append(closers, ']')
				continue
			}
		case !s.scalar():
			return false
		}
		for len(closers) > 0 && s.token(rune(closers[len(closers)-1])) {
			closers = closers[:len(closers)-1]
		}
		if len(closers) == 0 {
			s.skipSpace()
			return s.peek() == endOfText || s.fail("Unexpected non-whitespace character after JSON")
		}
		if !s.separator(closers[len(closers)-1]) {
			return false
		}
	}
	return false
}

func (s *scanner) separator(closer byte) bool {
	if closer == ']' {
		return s.take(',') || s.fail("Expected ',' or ']' after array element")
	}
	if !s.take(',') {
		return s.fail("Expected ',' or '}' after property value")
	}
	return s.key("Expected double-quoted property name", "Expected ':' after property name")
}

func (s *scanner) key(noKey, noColon string) bool {
	if !s.token('"') {
		return s.fail(noKey)
	}
	return s.restOfString() && (s.token(':') || s.fail(noColon))
}

func isDigit(char rune) bool { return char >= '0' && char <= '9' }

func (s *scanner) unexpected() bool {
	switch char := s.peek(); {
	case char == '"':
		return s.fail("Unexpected string")
	case char == '-' || isDigit(char):
		return s.fail("Unexpected number")
	}
	return false
}

func (s *scanner) scalar() bool {
	if char := s.peek(); char == '-' || isDigit(char) {
		return s.number()
	}
	if s.take('"') {
		return s.restOfString()
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if s.peek() == rune(word[0]) {
			for _, char := range word {
				if !s.take(char) {
					return s.unexpected()
				}
			}
			return true
		}
	}
	return false
}

func (s *scanner) digits() bool {
	start := s.position
	for isDigit(s.peek()) {
		s.position++
	}
	return s.position > start
}

func (s *scanner) number() bool {
	s.take('-')
	if s.take('0') {
		if isDigit(s.peek()) {
			return s.unexpected()
		}
	} else if !s.digits() {
		return s.fail("No number after minus sign")
	}
	if s.take('.') && !s.digits() {
		return s.fail("Unterminated fractional number")
	}
	if s.take('e') || s.take('E') {
		_ = s.take('+') || s.take('-')
		return s.digits() || s.fail("Exponent part is missing a number")
	}
	return true
}

func (s *scanner) restOfString() bool {
	for {
		switch char := s.peek(); {
		case char == endOfText:
			return s.fail("Unterminated string")
		case char < ' ':
			return s.fail("Bad control character in string literal")
		case s.take('"'):
			return true
		case !s.take('\\'):
			s.position++
		case !s.restOfEscape():
			return false
		}
	}
}

func (s *scanner) restOfEscape() bool {
	switch char := s.peek(); {
	case char == endOfText, char > 0xff:
		return false
	case s.take('u'):
		for range 4 {
			if !strings.ContainsRune("0123456789abcdefABCDEF", s.peek()) {
				return s.fail("Bad Unicode escape")
			}
			s.position++
		}
		return true
	default:
		return strings.ContainsRune(`"\/bfnrt`, char) && s.take(char) || s.fail("Bad escaped character")
	}
}
