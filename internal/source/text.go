package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// unwrap removes a byte-order mark, a Markdown fence and a shebang, and moves no line.
func unwrap(code string) string {
	code = strings.TrimPrefix(strings.ToValidUTF8(code, "\uFFFD"), "\uFEFF")
	code = removeFence(code)
	if body := strings.TrimLeftFunc(code, unicode.IsSpace); strings.HasPrefix(body, "#!") {
		return code[:len(code)-len(body)] + "//" + body[2:]
	}
	return code
}

var openingFence = regexp.MustCompile("^(\\s*)(```+|~~~+)[^`\r\n]*([\r\n])")

// removeFence leaves the line breaks, so that positions stay right. A model often forgets the closing fence,
// but without one, tildes are JavaScript's own operator.
func removeFence(code string) string {
	opening := openingFence.FindStringSubmatch(code)
	if opening == nil {
		return code
	}
	indent, fence, lineBreak := opening[1], opening[2], opening[3]
	body, closed := strings.CutSuffix(strings.TrimRightFunc(code[len(opening[0]):], unicode.IsSpace), fence)
	if !closed && fence[0] == '~' {
		return code
	}
	return indent + lineBreak + body
}

// position counts from 1, and its column is in UTF-16 units.
type position struct{ line, column int }

func isLineBreak(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

func hasLineBreak(text string) bool { return strings.ContainsFunc(text, isLineBreak) }

// past returns the position that follows r, which is at text[offset].
func (at position) past(text string, offset int, r rune) position {
	if isLineBreak(r) && !strings.HasPrefix(text[offset:], "\r\n") {
		return position{at.line + 1, 1}
	}
	return position{at.line, at.column + utf16.RuneLen(r)}
}

func positionOf(text string, offset int) position {
	at := position{1, 1}
	for i, r := range text[:offset] {
		at = at.past(text, i, r)
	}
	return at
}

// offsetOf returns the offset of a position, or of the end of its line or of the text.
func offsetOf(text string, wanted position) int {
	at := position{1, 1}
	for i, r := range text {
		if at.line >= wanted.line && (at.column >= wanted.column || isLineBreak(r)) {
			return i
		}
		at = at.past(text, i, r)
	}
	return len(text)
}

// span is a range of bytes.
type span struct{ start, end int }

// edit replaces a span, which may be empty, with text.
type edit struct {
	span
	text string
	// copyOf is where text came from, if it is moved code.
	copyOf span
}

func insert(offset int, text string) edit { return edit{span: span{offset, offset}, text: text} }

// blank overwrites a span with spaces, so that all else keeps its line and column.
func blank(code string, at span) edit {
	var text strings.Builder
	text.Grow(at.end - at.start)
	for _, r := range code[at.start:at.end] {
		if isLineBreak(r) {
			text.WriteRune(r)
		} else {
			text.WriteString("  "[:utf16.RuneLen(r)])
		}
	}
	return edit{span: at, text: text.String()}
}

// blankStatement is blank, but keeps apart the statements before and after the span.
func blankStatement(code string, at span) edit {
	blanked := blank(code, at)
	blanked.text = ";" + blanked.text[1:]
	return blanked
}

// splice sorts edits, which do not overlap, and applies them.
func splice(code string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	out.Grow(len(code) + 32)
	done := 0
	for _, e := range edits {
		if e.start < done {
			continue
		}
		out.WriteString(code[done:e.start])
		out.WriteString(e.text)
		done = e.end
	}
	out.WriteString(code[done:])
	return out.String()
}

// edited is the rewrite that splice made.
type edited struct {
	before, after string
	edits         []edit
}

func (r *edited) origin(at position) position {
	offset := offsetOf(r.after, at)
	for _, e := range r.edits {
		if offset < e.start {
			break
		}
		if within := offset - e.start; within < len(e.text) {
			offset = e.start
			if e.copyOf.end > 0 {
				offset = min(e.copyOf.start+within, e.copyOf.end)
			}
			break
		}
		offset += e.end - e.start - len(e.text)
	}
	return positionOf(r.before, min(offset, len(r.before)))
}
