package source

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenInvalid
	tokenName // keywords too
	tokenPrivateName
	tokenNumber
	tokenString
	tokenPunctuator
)

// token is context-free. The parser itself reads on from "`", from a "/" that starts a regular
// expression, and from a ">" that starts a longer operator.
type token struct {
	span
	text string
	kind tokenKind
	// newline reports a line break before the token.
	newline bool
}

// scan returns the first token at or after offset.
func scan(code string, offset int) token {
	start, newline := skipSpace(code, offset)
	kind, size := measure(code[start:])
	return token{span{start, start + size}, code[start : start+size], kind, newline}
}

func skipSpace(code string, offset int) (end int, newline bool) {
	atStart := offset == 0
	for offset < len(code) {
		rest := code[offset:]
		switch c := rest[0]; {
		case c == ' ' || c == '\t' || c == '\v' || c == '\f':
			offset++
		case c == '\n' || c == '\r':
			offset++
			newline = true
		case c == '/' && strings.HasPrefix(rest, "/*"):
			size := strings.Index(rest[2:], "*/")
			if size < 0 {
				return offset, newline
			}
			newline = newline || hasLineBreak(rest[2:2+size])
			offset += size + 4
		case c == '/' && strings.HasPrefix(rest, "//"), c == '<' && strings.HasPrefix(rest, "<!--"),
			c == '-' && (newline || atStart) && strings.HasPrefix(rest, "-->"):
			size := strings.IndexFunc(rest, isLineBreak)
			if size < 0 {
				return len(code), newline
			}
			offset += size
		case c < utf8.RuneSelf:
			return offset, newline
		default:
			r, size := utf8.DecodeRuneInString(rest)
			if isLineBreak(r) {
				newline = true
			} else if r != '\uFEFF' && !unicode.Is(unicode.Zs, r) {
				return offset, newline
			}
			offset += size
		}
	}
	return offset, newline
}

func measure(text string) (tokenKind, int) {
	if text == "" {
		return tokenEnd, 0
	}
	switch c := text[0]; {
	case isDigit(c), c == '.' && len(text) > 1 && isDigit(text[1]):
		return measureNumber(text)
	case c == '"' || c == '\'':
		return measureString(text)
	case c == '#':
		if size := nameLength(text[1:]); size > 0 {
			return tokenPrivateName, 1 + size
		}
	case strings.IndexByte("(){}[];,:~`@>", c) >= 0:
		return tokenPunctuator, 1
	case strings.IndexByte(".?=!<+-*/%&|^", c) >= 0:
		if !strings.HasPrefix(text, "/*") {
			return tokenPunctuator, operatorLength(text)
		}
	default:
		if size := nameLength(text); size > 0 {
			return tokenName, size
		}
	}
	_, size := utf8.DecodeRuneInString(text)
	return tokenInvalid, size
}

func operatorLength(text string) int {
	for size := min(4, len(text)); size > 1; size-- {
		switch text[:size] {
		case "?.":
			if len(text) == 2 || !isDigit(text[2]) {
				return size
			}
		case "...", "=>", "==", "===", "!=", "!==", "<=", ">=", "++", "--", "**", "<<", ">>", ">>>", "&&", "||", "??",
			"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "**=", "<<=", ">>=", ">>>=", "&&=", "||=", "??=":
			return size
		}
	}
	return 1
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func nameLength(text string) int {
	size := 0
	for size < len(text) {
		switch c := text[size]; {
		case 'a' <= c|0x20 && c|0x20 <= 'z', isDigit(c), c == '_', c == '$':
			size++
		case strings.HasPrefix(text[size:], `\u{`):
			rest := strings.TrimLeft(text[size+3:], "0123456789abcdefABCDEF")
			if !strings.HasPrefix(rest, "}") {
				return size
			}
			size = len(text) - len(rest) + 1
		case strings.HasPrefix(text[size:], `\u`):
			size += 2
		case c < utf8.RuneSelf:
			return size
		default:
			r, width := utf8.DecodeRuneInString(text[size:])
			if !isNameRune(r) {
				return size
			}
			size += width
		}
	}
	return size
}

// isNameRune rules out only what is surely no part of a name, since the engine's Unicode may be
// newer than Go's.
func isNameRune(r rune) bool {
	return unicode.In(r, unicode.Other_ID_Start, unicode.Other_ID_Continue, unicode.Pc, unicode.Join_Control) ||
		r == '\u30FB' || r == '\uFF65' || !unicode.In(r, unicode.Z, unicode.P, unicode.S, unicode.Cc, unicode.Cf)
}

func measureNumber(text string) (tokenKind, int) {
	if len(text) > 1 && text[0] == '0' && strings.IndexByte("xXoObB", text[1]) >= 0 {
		return tokenNumber, nameLength(text)
	}
	const digits = "0123456789_"
	rest := strings.TrimLeft(text, digits)
	whole := text[:len(text)-len(rest)]
	isOctal := len(whole) > 1 && whole[0] == '0' && !strings.ContainsAny(whole, "89")
	if !isOctal && strings.HasPrefix(rest, ".") {
		rest = strings.TrimLeft(rest[1:], digits)
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' && strings.IndexByte("+-0123456789", rest[1]) >= 0 {
		rest = strings.TrimLeft(rest[2:], digits)
	}
	rest = strings.TrimPrefix(rest, "n")
	if nameLength(rest) > 0 {
		return tokenInvalid, len(text) - len(rest)
	}
	return tokenNumber, len(text) - len(rest)
}

func measureString(text string) (tokenKind, int) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case text[0]:
			return tokenString, i + 1
		case '\n', '\r':
			return tokenInvalid, i
		case '\\':
			i++
			if strings.HasPrefix(text[i:], "\r\n") {
				i++
			}
		}
	}
	return tokenInvalid, len(text)
}

// regexpLength measures the literal that starts text. It returns 0 if there is no end to it.
func regexpLength(text string) int {
	inClass, escaped := false, true // the opening slash is passed over like an escaped one
	for i, r := range text {
		switch {
		case isLineBreak(r):
			return 0
		case escaped:
			escaped = false
		case r == '\\':
			escaped = true
		case r == '[' || r == ']':
			inClass = r == '['
		case r == '/' && !inClass:
			return i + 1 + nameLength(text[i+1:])
		}
	}
	return 0
}

// templateLength measures a template's text up to and with the next "${" or "`", or returns 0.
func templateLength(text string) int {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '`':
			return i + 1
		case strings.HasPrefix(text[i:], "${"):
			return i + 2
		}
	}
	return 0
}

// isReserved reports the words that can never name a variable.
func isReserved(word string) bool {
	switch word {
	case "break", "case", "catch", "class", "const", "continue", "debugger", "default", "delete", "do", "else",
		"enum", "export", "extends", "false", "finally", "for", "function", "if", "import", "in", "instanceof",
		"new", "null", "return", "super", "switch", "this", "throw", "true", "try", "typeof", "var", "void",
		"while", "with":
		return true
	}
	return false
}

func (t token) isIdentifier() bool { return t.kind == tokenName && !isReserved(t.text) }

// isKey reports whether the token can start the name of a property.
func (t token) isKey() bool {
	return t.kind == tokenName || t.kind == tokenString || t.kind == tokenNumber || t.kind == tokenPrivateName ||
		t.text == "["
}

func (t token) startsExpression() bool {
	switch t.text {
	case "(", "[", "{", "`", "+", "-", "!", "~", "++", "--", "/", "/=", "<", "@":
		return true
	case "in", "instanceof":
		return false
	}
	return t.isKey()
}
