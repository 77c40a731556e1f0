package jq

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

const space = " \t\r\n"

func endsWord(c byte) bool { return strings.IndexByte(space+`{}[],:"`, c) >= 0 }

// nextText takes the text of the value that starts an input, without checking it.
func (e *engine) nextText(s *proc.Scanner) string {
	depth, inString, length := 0, false, 0
	for complete := false; !complete; {
		pending := s.Pending()
		for ; length < len(pending) && !complete; length++ {
			switch c := pending[length]; {
			case inString && c == '\\':
				length++
			case depth == 0 && !inString && length > 0 && endsWord(c):
				length, complete = length-1, true
			case c == '"':
				inString = !inString
				complete = depth == 0 && !inString
			case inString:
			case c == '{' || c == '[':
				depth++
			case c == '}' || c == ']':
				depth--
				complete = depth <= 0
			}
		}
		complete = complete || !s.Fill()
	}
	text := s.Pending()[:min(length, len(s.Pending()))]
	s.Consume(len(text))
	e.Scan(4 * len(text))
	return text
}

type decoder struct {
	*engine
	rest string
}

func (e *engine) decode(text string) any {
	d := decoder{e, text}
	value := d.value(0)
	if d.skipSpace(); d.rest != "" {
		d.invalid("Unexpected extra JSON values")
	}
	return value
}

func (d *decoder) invalid(problem string) {
	if d.rest == "" {
		d.fail("%s at the end of the JSON text", problem)
	}
	d.fail("%s at '%s'", problem, d.rest[:format.Offset(d.Budget, d.rest, 20)])
}

func (d *decoder) skipSpace() {
	for d.rest != "" && format.IsSpace(d.rest[0]) {
		d.Scan(2)
		d.rest = d.rest[1:]
	}
}

func (d *decoder) accept(c byte) bool {
	if d.skipSpace(); d.rest == "" || d.rest[0] != c {
		return false
	}
	d.rest = d.rest[1:]
	return true
}

// members calls read for each member of an array or an object.
func (d *decoder) members(closer byte, read func()) {
	for mark, first := len(d.roots), true; !d.accept(closer); first = false {
		if !first && !d.accept(',') {
			d.invalid("Expected separator between values")
		}
		read()
		d.drop(mark)
	}
}

func (d *decoder) value(depth int) any {
	switch d.nest(depth); {
	case d.accept('"'):
		return d.string()
	case d.accept('['):
		a := d.newArray(0)
		d.members(']', func() { d.push(a, d.value(depth+1)) })
		return a
	case d.accept('{'):
		o := d.newObject(4)
		d.members('}', func() {
			if !d.accept('"') {
				d.invalid("Object keys must be strings")
			}
			key := d.string().(string)
			if !d.accept(':') {
				d.invalid("Objects must consist of key:value pairs")
			}
			d.set(o, key, d.value(depth+1))
		})
		return o
	}
	length := 0
	for length < len(d.rest) && !endsWord(d.rest[length]) {
		d.Scan(8)
		length++
	}
	var value any
	switch word := d.rest[:length]; {
	case word == "true" || word == "false":
		value = word == "true"
	case word == "nan" || word == "NaN":
		value = math.NaN()
	case word != "" && format.NumberLength(word) == length:
		value = d.numberOf(word)
	case word != "null":
		d.invalid("Invalid literal")
	}
	d.rest = d.rest[length:]
	return value
}

// numberOf parses a number that is well formed.
func (e *engine) numberOf(text string) any {
	e.Burn(10 + len(text))
	n, _ := strconv.ParseFloat(text, 64)
	digits := strings.TrimPrefix(text, "-")
	isPlain := format.IsDigit(digits[0]) && format.IsDigit(digits[len(digits)-1]) && !strings.ContainsAny(text, "eE") &&
		(digits[0] != '0' || strings.HasPrefix(digits, "0."))
	if !isPlain || len(text) < 16 && !strings.Contains(text, ".") || formatNumber(n) == text {
		return n
	}
	e.charge(32 + len(text))
	return e.root(&literal{n, strings.Clone(text)})
}

func (d *decoder) string() any {
	out := proc.Buffer{Budget: d.Budget}
	defer out.Free()
	for {
		length := 0
		for length < len(d.rest) && d.rest[length] != '"' && d.rest[length] != '\\' {
			if length++; length%(64<<10) == 0 {
				d.Burn(16 << 10)
			}
		}
		plain := d.rest[:length]
		if d.rest = d.rest[length:]; d.rest == "" || d.rest == `\` {
			d.invalid("Unfinished string")
		}
		if d.Scan(4*(length%(64<<10)) + 32); d.rest[0] == '"' && len(out.Bytes) == 0 {
			d.rest = d.rest[1:]
			return d.text(plain)
		}
		if out.Add(plain); d.accept('"') {
			return d.take(&out)
		}
		if i := strings.IndexByte(`"\/bfnrt`, d.rest[1]); i >= 0 {
			out.AddByte("\"\\/\b\f\n\r\t"[i])
			d.rest = d.rest[2:]
			continue
		}
		r := d.codeUnit()
		if r >= 0xd800 && r < 0xdc00 && strings.HasPrefix(d.rest, `\u`) {
			r = utf16.DecodeRune(r, d.codeUnit())
		}
		out.Add(string(r))
	}
}

func (d *decoder) codeUnit() rune {
	if len(d.rest) >= 6 && d.rest[1] == 'u' {
		if n, err := strconv.ParseUint(d.rest[2:6], 16, 16); err == nil {
			d.rest = d.rest[6:]
			return rune(n)
		}
	}
	d.invalid("Invalid escape")
	return 0
}

func formatNumber(n float64) string {
	switch size := math.Abs(n); {
	case math.IsNaN(n):
		return "null"
	case math.IsInf(n, 0):
		n = math.Copysign(math.MaxFloat64, n)
	case size == 0 || size >= 1e-4 && size < 1e16:
		return strconv.FormatFloat(n, 'f', -1, 64)
	case size >= 1e16 && size < 1e33:
		// jq pads with up to 15 zeros.
		if plain := strconv.FormatFloat(n, 'f', -1, 64); !strings.HasSuffix(plain, "0000000000000000") {
			return plain
		}
	}
	return strconv.FormatFloat(n, 'e', -1, 64)
}

type encoder struct {
	*engine
	out    *proc.Buffer
	indent string
	// streams says that out is passed on to standard output as it fills.
	streams, sorts, ascii bool
	// most, unless it is 0, is the length past which the rest does not matter.
	most int
}

func (w *encoder) flush() {
	w.Print(w.out.View())
	w.out.Reset()
}

func (w *encoder) encode(v any, depth int) {
	if w.nest(depth); w.streams && len(w.out.Bytes) > 16<<10 {
		w.flush()
	}
	switch v := v.(type) {
	case nil:
		w.out.Add("null")
	case bool:
		w.out.Add(strconv.FormatBool(v))
	case float64:
		w.Burn(15)
		w.out.Add(formatNumber(v))
	case *literal:
		w.out.Add(v.text)
	case string:
		w.quote(v)
	case *array:
		w.members("[]", len(v.items), depth, func(i int) { w.encode(v.items[i], depth+1) })
	case *object:
		entries, mark := v.entries, len(w.roots)
		if w.sorts {
			entries = w.sorted(v)
		}
		w.members("{}", len(entries), depth, func(i int) {
			w.quote(entries[i].key)
			w.out.Add(": "[:1+min(len(w.indent), 1)])
			w.encode(entries[i].value, depth+1)
		})
		w.drop(mark)
	}
}

func (w *encoder) members(brackets string, count, depth int, write func(int)) {
	startLine := func(depth int) {
		if w.indent != "" && count > 0 {
			w.out.AddByte('\n')
			w.out.Repeat(w.indent[0], depth*len(w.indent))
		}
	}
	w.out.AddByte(brackets[0])
	for i := 0; i < count && (w.most == 0 || len(w.out.Bytes) <= w.most); i++ {
		if i > 0 {
			w.out.AddByte(',')
		}
		startLine(depth + 1)
		write(i)
	}
	startLine(depth)
	w.out.AddByte(brackets[1])
}

func (w *encoder) quote(text string) {
	if w.out.AddByte('"'); w.most > 0 {
		text = text[:min(len(text), 2*w.most)]
	}
	for text != "" {
		length := 0
		for length < len(text) && text[length]-' ' < 0x5f && text[length] != '"' && text[length] != '\\' {
			length++
		}
		w.Scan(2*length + 48)
		if w.out.Add(text[:length]); length == len(text) {
			break
		}
		r, size := utf8.DecodeRuneInString(text[length:])
		switch i := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case i >= 0:
			w.out.Add(`\` + `"\bfnrt`[i:i+1])
		case r < utf8.RuneSelf || w.ascii:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(w.out, `\u%04x`, unit)
			}
		default:
			w.out.Add(string(r))
		}
		text = text[length+size:]
	}
	w.out.AddByte('"')
}

func (e *engine) toJSON(v any) string {
	w := encoder{engine: e, out: &proc.Buffer{Budget: e.Budget}}
	w.encode(v, 0)
	return e.take(w.out).(string)
}

func (e *engine) toText(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	return e.toJSON(v)
}

// describe names a value in an error's message.
func (e *engine) describe(v any) string {
	const longest = 14
	w := encoder{engine: e, out: &proc.Buffer{Budget: e.Budget}, most: longest}
	defer w.out.Free()
	w.encode(v, 0)
	if text := w.out.View(); len(text) > longest {
		return typeOf(v) + " (" + text[:longest-3] + "...)"
	}
	return typeOf(v) + " (" + w.out.View() + ")"
}
