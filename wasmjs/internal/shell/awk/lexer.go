package awk

import (
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// token has as its kind a keyword or an operator itself, or else one of the kinds below.
type token struct {
	kind, text string
	line       int
}

const (
	nameToken    = "a name"
	callToken    = "a call"
	builtinToken = "a function"
	numberToken  = "a number"
	stringToken  = "a string"
	regexToken   = "a regular expression"
	endToken     = "the end"
)

var (
	keywords = strings.Fields("BEGIN END function func if else while for do break continue next nextfile exit " +
		"return delete in getline print printf")
	operators = strings.Fields("**= += -= *= /= %= ^= ** == <= >= != ++ -- && || >> !~ |&")
	// dividends are the tokens after which a slash divides.
	dividends = []string{nameToken, builtinToken, numberToken, stringToken, ")", "]", "++", "--"}
)

// tokenSize is about the memory of a token and of the closures that are made of it.
const tokenSize = 400

func (a *program) tokenize(source string) (tokens []token) {
	line, previous := 1, ""
	for source != "" {
		a.Burn(10)
		c, kind, length := source[0], "", 1
		switch {
		case c == ' ' || c == '\t' || c == '\r':
		case strings.HasPrefix(source, "\\\n"):
			length = 2
		case c == '#':
			if length = strings.IndexByte(source, '\n'); length < 0 {
				length = len(source)
			}
		case c == '"' || c == '/' && !slices.Contains(dividends, previous):
			if kind, length = stringToken, quotedLength(source); c == '/' {
				kind = regexToken
			}
			if length < 0 {
				a.Fatal("line %d: %s has no end", line, kind)
			}
		case format.IsDigit(c) || c == '.' && format.NumberLength(source) > 0:
			kind, length = numberToken, format.NumberLength(source)
		case format.IsLetter(c) || c == '_':
			kind, length = word(source)
		default:
			kind = source[:1]
			if i := slices.IndexFunc(operators, func(o string) bool { return strings.HasPrefix(source, o) }); i >= 0 {
				kind, length = strings.Replace(operators[i], "**", "^", 1), len(operators[i])
			}
			if kind == "|&" || kind == "@" {
				a.Lacks("gawk's " + kind)
			}
		}
		if kind != "" {
			a.Hold(tokenSize)
			tokens, previous = append(tokens, token{kind, source[:length], line}), kind
		}
		a.Scan(length)
		line, source = line+strings.Count(source[:length], "\n"), source[length:]
	}
	return append(tokens, token{endToken, "end of file", line})
}

func word(source string) (kind string, length int) {
	for length < len(source) &&
		(format.IsLetter(source[length]) || format.IsDigit(source[length]) || source[length] == '_') {
		length++
	}
	name := source[:length]
	switch _, _, builtin := arity(name); {
	case slices.Contains(keywords, name):
		return name, length
	case builtin:
		return builtinToken, length
	case strings.HasPrefix(source[length:], "("):
		return callToken, length
	}
	return nameToken, length
}

// quotedLength returns the length of the string or regular expression that starts source, or -1.
func quotedLength(source string) int {
	bracket := -1
	for i := 1; i < len(source) && source[i] != '\n'; i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case bracket >= 0:
			isFirst := i == bracket+1 || i == bracket+2 && source[i-1] == '^'
			if c == ']' && !isFirst && (source[i-1] != ':' || !format.IsLetter(source[i-2]) ||
				!strings.Contains(source[max(bracket+1, i-10):i], "[:")) {
				bracket = -1
			}
		case c == '[' && source[0] == '/':
			bracket = i
		case c == source[0]:
			return i + 1
		}
	}
	return -1
}

// unescape decodes the escapes of a string. An unknown one keeps its backslash, for a regular expression.
func unescape(b *proc.Budget, s string) string {
	out := proc.Buffer{Budget: b}
	for {
		plain, rest, found := strings.Cut(s, `\`)
		if out.Add(plain); !found {
			return out.Take()
		}
		switch b.Burn(5); {
		case strings.HasPrefix(rest, "\n"):
			s = rest[1:]
		case strings.HasPrefix(rest, "/"):
			s = rest
		case rest != "" && strings.IndexByte(`"\abfnrtvx01234567`, rest[0]) >= 0:
			plain, s, _ = format.Escape(rest, format.Printf)
			out.Add(plain)
		default:
			out.Add(`\`)
			s = rest
		}
	}
}
