package modules

import (
	"slices"
	"strconv"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// Exports is what can be learned about a CommonJS module without running it. Node offers an importer
// these names and no others, so the real keys of module.exports cannot be used.
type Exports struct {
	Names []string
	// Reexports are the specifiers of modules whose names are passed on.
	Reexports []string
}

// ScanExports looks for the forms that Node's documentation lists: assignments to exports,
// Object.defineProperty, an object literal given to module.exports, and compilers' re-exports.
// Its only errors are the meter's, which may be nil.
func ScanExports(code []byte, meter hostcall.Meter) (Exports, error) {
	tokens, err := tokenize(code, meter)
	if err != nil {
		return Exports{}, err
	}
	s := scanner{tokens: tokens, required: map[string]string{}}
	for s.at = 0; s.at < s.tokens.count; s.at++ {
		if meter != nil && s.at%batch == batch-1 {
			if err := meter.Burn(0); err != nil {
				return Exports{}, err
			}
		}
		if s.at == 0 || s.tokens.at(s.at-1) != "." || s.tokens.at(s.at) == "__exportStar" {
			s.scanHere()
		}
	}
	slices.Sort(s.found.Names)
	s.found.Names = slices.Compact(s.found.Names)
	return s.found, nil
}

// batch is how many tokens are handled between two checks of the limits.
const batch = 16 << 10

// tokenList grows in batches, since copying one long slice could not be stopped at the deadline.
type tokenList struct {
	batches [][]string
	count   int
}

func (l *tokenList) add(token string) {
	if l.count%batch == 0 {
		l.batches = append(l.batches, make([]string, 0, min(l.count, batch)))
	}
	l.batches[l.count/batch] = append(l.batches[l.count/batch], token)
	l.count++
}

func (l *tokenList) at(i int) string { return l.batches[i/batch][i%batch] }

// tokenize checks as it goes that the job has the time and the room. The tokens are freed soon afterwards.
func tokenize(code []byte, meter hostcall.Meter) (tokens tokenList, err error) {
	const tokenSize = 40
	var held int64
	if meter != nil {
		defer func() { meter.Release(held) }()
	}
	// After a malformed token the lexer skips a character, which must not be the end of its input.
	lexer := js.NewLexer(parse.NewInputBytes(append(slices.Clip(code), "\n\n\n\n\n\n\n\n"...)))
	previous := js.SemicolonToken
	for {
		kind, text := lexer.Next()
		if (kind == js.DivToken || kind == js.DivEqToken) && !endsOperand(previous) {
			kind, text = lexer.RegExp()
		}
		switch kind {
		case js.ErrorToken:
			if len(text) == 0 {
				return tokens, nil
			}
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
		default:
			tokens.add(string(text))
			previous = kind
			if meter != nil && tokens.count%batch == 0 {
				if err := meter.Reserve(batch * tokenSize); err != nil {
					return tokenList{}, err
				}
				held += batch * tokenSize
				if err := meter.Burn(0); err != nil {
					return tokenList{}, err
				}
			}
		}
	}
}

func endsOperand(kind js.TokenType) bool {
	switch kind {
	case js.CloseParenToken, js.CloseBracketToken, js.StringToken, js.RegExpToken,
		js.TemplateToken, js.TemplateEndToken,
		js.ThisToken, js.TrueToken, js.FalseToken, js.NullToken, js.IncrToken, js.DecrToken, js.PrivateIdentifierToken:
		return true
	}
	return js.IsIdentifier(kind) || js.IsNumeric(kind)
}

type scanner struct {
	tokens tokenList
	at     int
	found  Exports
	// required maps variables to the specifiers that they were required from.
	required map[string]string
}

// Placeholders in patterns.
const (
	anyName   = "<name>"
	anyString = "<string>"
)

// match tries a pattern at a position, and returns the position after it and what the last
// placeholder stood for.
func (s *scanner) match(at int, pattern ...string) (next int, captured string, ok bool) {
	if at+len(pattern) > s.tokens.count {
		return at, "", false
	}
	for i, want := range pattern {
		token := s.tokens.at(at + i)
		switch {
		case want == token:
		case want == anyName && js.AsIdentifierName([]byte(token)):
			captured = token
		case want == anyString && len(token) >= 2 && (token[0] == '"' || token[0] == '\''):
			captured = token[1 : len(token)-1]
			if unquoted, err := strconv.Unquote(`"` + captured + `"`); err == nil {
				captured = unquoted
			}
		default:
			return at, "", false
		}
	}
	return at + len(pattern), captured, true
}

func (s *scanner) matchExports(at int) (next int, ok bool) {
	at, _, _ = s.match(at, "module", ".")
	next, _, ok = s.match(at, "exports")
	return next, ok
}

func (s *scanner) matchRequire(at int) (next int, specifier string, ok bool) {
	return s.match(at, "require", "(", anyString, ")")
}

func (s *scanner) scanHere() {
	switch token := s.tokens.at(s.at); token {
	case "exports", "module":
		s.scanAssignment()
	case "Object":
		s.scanObjectCall()
	case "__export", "__exportStar":
		if _, specifier, ok := s.matchRequire(s.at + 2); ok {
			s.found.Reexports = append(s.found.Reexports, specifier)
		}
	case "var", "let", "const":
		if at, name, ok := s.match(s.at+1, anyName, "="); ok {
			at, _, _ = s.match(at, "_interopRequireWildcard", "(")
			if _, specifier, ok := s.matchRequire(at); ok {
				s.required[name] = specifier
			}
		}
	}
}

func (s *scanner) scanAssignment() {
	at, ok := s.matchExports(s.at)
	if !ok {
		return
	}
	if _, name, ok := s.match(at, ".", anyName, "="); ok {
		s.found.Names = append(s.found.Names, name)
	} else if _, name, ok := s.match(at, "[", anyString, "]", "="); ok {
		s.found.Names = append(s.found.Names, name)
	} else if at, _, ok := s.match(at, "="); ok && s.tokens.at(s.at) == "module" {
		s.found.Reexports = nil
		if _, specifier, ok := s.matchRequire(at); ok {
			s.found.Reexports = []string{specifier}
		} else if at, _, ok := s.match(at, "{"); ok {
			s.scanLiteral(at)
		}
	}
}

// scanLiteral reads properties until one has a value that is more than a name.
func (s *scanner) scanLiteral(at int) {
	for more := true; more; at, _, more = s.match(at, ",") {
		if next, _, ok := s.match(at, "..."); ok {
			var specifier string
			if at, specifier, ok = s.matchRequire(next); ok {
				s.found.Reexports = append(s.found.Reexports, specifier)
			} else {
				at, _, _ = s.match(next, anyName)
			}
			continue
		}
		next, name, ok := s.match(at, anyName)
		if !ok {
			next, name, ok = s.match(at, anyString)
		}
		if value, _, hasValue := s.match(next, ":"); ok && hasValue {
			next, _, ok = s.match(value, anyName)
		}
		if !ok {
			return
		}
		s.found.Names, at = append(s.found.Names, name), next
	}
}

func (s *scanner) scanObjectCall() {
	if _, variable, ok := s.match(s.at, "Object", ".", "keys", "(", anyName, ")", ".", "forEach"); ok {
		specifier, isRequired := s.required[variable]
		for at := s.at; isRequired && at < min(s.at+80, s.tokens.count); at++ {
			if s.tokens.at(at) == "exports" {
				s.found.Reexports = append(s.found.Reexports, specifier)
				break
			}
		}
		return
	}
	at, _, ok := s.match(s.at, "Object", ".", "defineProperty", "(")
	if !ok {
		return
	}
	if at, ok = s.matchExports(at); !ok {
		return
	}
	if at, name, ok := s.match(at, ",", anyString, ",", "{"); ok {
		at, _, _ = s.match(at, "enumerable", ":", "true", ",")
		if _, _, isValue := s.match(at, "value"); isValue || s.isPlainGetter(at) {
			s.found.Names = append(s.found.Names, name)
		}
	}
}

// isPlainGetter reports whether a descriptor's last property is a getter that only returns a variable, or a member of
// one. Node offers no other getter, since reading it could have effects.
func (s *scanner) isPlainGetter(at int) bool {
	at, _, ok := s.match(at, "get")
	if !ok {
		return false
	}
	if at, _, ok = s.match(at, ":", "function"); ok {
		at, _, _ = s.match(at, anyName)
	}
	if at, _, ok = s.match(at, "(", ")", "{", "return", anyName); !ok {
		return false
	}
	if at, _, ok = s.match(at, ".", anyName); !ok {
		at, _, _ = s.match(at, "[", anyString, "]")
	}
	at, _, _ = s.match(at, ";")
	if at, _, ok = s.match(at, "}"); !ok {
		return false
	}
	at, _, _ = s.match(at, ",")
	_, _, ok = s.match(at, "}", ")")
	return ok
}
