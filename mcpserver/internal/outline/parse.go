// Package outline shortens TypeScript declarations to what a model needs of them.
//
// It does not understand types. It only splits a .d.ts file into declarations, and each block into
// its members, by brackets and punctuation. That is enough to list what a package offers, at the
// greatest detail that fits, and to find the full text of one name.
package outline

import (
	"regexp"
	"slices"
	"strings"
)

// declaration is a statement, or a member of a class, interface, namespace or enum.
type declaration struct {
	name string
	// comment precedes code, which is all of the declaration. head is the part before its members.
	comment, code, head string
	members             []declaration
}

const byteOrderMark = "\ufeff"

// maxDepth bounds the recursion on a hostile file.
const maxDepth = 6

var (
	named = regexp.MustCompile(
		`^(?:(?:export|declare|default|abstract|async|public|protected|private|static|readonly|` +
			`override|const|let|var|get|set|function|type|class|interface|namespace|module|enum)\s+)*` +
			`([\pL_$][\pL\d_$.]*|"[^"]*"|'[^']*')`)
	reexport = regexp.MustCompile(`^export\s+(?:type\s+)?(?:[*{=]|as\s)`)
	block    = regexp.MustCompile(`^(?:\w+\s+){0,3}(?:class|interface|namespace|module|enum|global)\b[^(:?]`)
)

// split returns the declarations in text, which is a file or the inside of a block.
func split(text string, depth int) (found []declaration) {
	for {
		start := skipTrivia(text, 0)
		if start == len(text) {
			return found
		}
		end, body := scanDeclaration(text, start)
		d := declaration{comment: lastComment(text[:start]), code: strings.TrimSpace(text[start:end])}
		d.head = d.code
		if match := named.FindStringSubmatch(d.code[:min(len(d.code), 300)]); match != nil &&
			!reexport.MatchString(d.code) {
			d.name = strings.Trim(match[1], `"'`)
		}
		if body > 0 && depth < maxDepth && text[end-1] == '}' {
			d.head, d.members = strings.TrimSpace(text[start:body-1]), split(text[body:end-1], depth+1)
		}
		if len(d.code) > 1 && d.name != "import" && !strings.HasPrefix(d.code, "private ") {
			found = append(found, d)
		}
		text = text[end:]
	}
}

// scanDeclaration returns where the declaration at start ends, and where its members begin, if it has any.
func scanDeclaration(text string, start int) (end, body int) {
	isBlock := block.MatchString(text[start:min(len(text), start+60)])
	brackets, angles, last := 0, 0, start
	for i := start; i < len(text); i++ {
		if next := skipTrivia(text, i); next > i {
			lineEnds := brackets == 0 && angles == 0 && !isBlock && strings.Contains(text[i:next], "\n")
			if next == len(text) || lineEnds && !continues(text[:last+1], text[next:]) {
				return last + 1, 0
			}
			i = next
		}
		switch c := text[i]; c {
		case '"', '\'', '`':
			i = endOfString(text, i)
		case '{', '(', '[':
			if brackets++; c == '{' && isBlock && brackets == 1 && angles == 0 {
				body = i + 1
			}
		case '}', ')', ']':
			if brackets--; brackets < 0 || brackets == 0 && body > 0 {
				return i + 1, body
			}
		case '<', '>':
			if brackets == 0 && c == '<' {
				angles++
			} else if brackets == 0 && angles > 0 && text[i-1] != '=' {
				angles--
			}
		case ';', ',':
			if brackets == 0 && (c == ';' || angles == 0 && !isBlock) {
				return i + 1, 0
			}
		}
		last = i
	}
	return len(text), 0
}

// continues reports whether a declaration that has no semicolon goes on after a line break.
func continues(before, after string) bool {
	return strings.ContainsAny(before[len(before)-1:], "=|&:?.") || strings.HasSuffix(before, "=>") ||
		strings.HasSuffix(before, " extends") || strings.ContainsAny(after[:1], "=|&:?.{;") ||
		strings.HasPrefix(after, "extends ")
}

func endOfString(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[start]:
			return i
		}
	}
	return len(text) - 1
}

// skipTrivia returns the first position from i on that is neither space nor comment.
func skipTrivia(text string, i int) int {
	for i < len(text) {
		closer := "\n"
		switch rest := text[i:]; {
		case slices.Contains([]byte(" \t\r\n"), rest[0]):
			i++
			continue
		case strings.HasPrefix(rest, "/*"):
			closer = "*/"
		case strings.HasPrefix(rest, byteOrderMark):
			i += len(byteOrderMark)
			continue
		case !strings.HasPrefix(rest, "//"):
			return i
		}
		length := strings.Index(text[i+2:], closer)
		if length < 0 {
			return len(text)
		}
		i += 2 + length + len(closer)
	}
	return i
}

func lastComment(trivia string) string {
	if start := strings.LastIndex(trivia, "/**"); start >= 0 {
		return strings.TrimSpace(trivia[start:])
	}
	return ""
}
