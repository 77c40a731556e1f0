package shell

import (
	"context"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// untilDeadline ends an input when its own deadline has passed.
type untilDeadline struct{ end }

func (u untilDeadline) Read(data []byte) (int, error) {
	n, err := u.end.Read(data)
	if err == context.DeadlineExceeded {
		err = io.EOF
	}
	return n, err
}

func (sh *shell) scanner(ctx context.Context, p *proc.Process, o *proc.Options) *proc.Scanner {
	input := untilDeadline{end{ctx, sh.descriptors[p.Int(o.Value("u", "0"))]}}
	return p.Wrap("read error", input).Scanner((o.Value("d", "\n") + "\x00")[0])
}

func (sh *shell) read(p *proc.Process) {
	o := p.Options("+ r s e a= d= n= N= p= t= u=")
	ctx := p.Context
	if o.Has("t") {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, format.Duration(p, o.Value("t", "")))
		defer cancel()
	}
	s, most := sh.scanner(ctx, p, o), math.MaxInt
	defer s.Close()
	if o.Has("n", "N") {
		most = p.Int(o.Value(o.Last("n", "N"), ""))
	}
	line, complete := readLine(p, s, most, o.Has("r"), o.Has("N"))
	if p.Status = statusOf(complete); !complete && ctx.Err() != nil {
		p.Status = 142
	}
	if o.Has("N") || len(o.Operands) == 0 && !o.Has("a") {
		sh.setNamed(append(o.Operands, "REPLY")[0], line.text)
		return
	}
	line.separators = sh.separators()
	line.skipSpace()
	if o.Has("a") {
		var fields []string
		for line.text != "" {
			p.Hold(elementSize)
			fields = p.Push(fields, line.field(p))
		}
		sh.setList(o.Value("a", ""), fields)
		return
	}
	for i, name := range o.Operands {
		rest := line
		value := line.field(p)
		if i == len(o.Operands)-1 && line.text != "" {
			for value = rest.text; rest.isSpace(len(value) - 1); {
				value = value[:len(value)-1]
			}
		}
		sh.setNamed(name, value)
	}
}

// inputLine is the rest of what read has read. quoted marks the bytes that followed a backslash.
type inputLine struct {
	text, quoted, separators string
}

func readLine(p *proc.Process, s *proc.Scanner, most int, raw, exact bool) (line inputLine, complete bool) {
	text, quoted := proc.Buffer{Budget: p.Budget}, proc.Buffer{Budget: p.Budget}
	for escaped := byte(0); most > 0 && !complete && s.More(); {
		if p.Burn(2); !utf8.FullRuneInString(s.Pending()) && s.Fill() {
			continue
		}
		_, size := utf8.DecodeRuneInString(s.Pending())
		char := s.Pending()[:size]
		switch s.Consume(size); {
		case escaped == 0 && !exact && char[0] == s.End:
			complete = true
		case escaped == 0 && !raw && char == `\`:
			escaped = 1
		case char == "\x00", escaped == 1 && char == "\n":
			escaped = 0
		default:
			text.Add(char)
			quoted.Repeat(escaped, size)
			escaped, most = 0, most-1
		}
	}
	return inputLine{text: text.Take(), quoted: quoted.Take()}, complete || most == 0
}

// separatorAt returns the length of the separator at i, or 0.
func (l *inputLine) separatorAt(i int) int {
	if i < 0 || i >= len(l.text) || l.quoted[i] != 0 || !utf8.RuneStart(l.text[i]) {
		return 0
	}
	if r, size := utf8.DecodeRuneInString(l.text[i:]); strings.ContainsRune(l.separators, r) {
		return size
	}
	return 0
}

func (l *inputLine) isSpace(i int) bool { return l.separatorAt(i) > 0 && format.IsSpace(l.text[i]) }
func (l *inputLine) skip(count int)     { l.text, l.quoted = l.text[count:], l.quoted[count:] }

func (l *inputLine) skipSpace() {
	for l.isSpace(0) {
		l.skip(1)
	}
}

// field takes the next field and the separator after it.
func (l *inputLine) field(p *proc.Process) string {
	length := 0
	for ; length < len(l.text) && l.separatorAt(length) == 0; length++ {
		p.Scan(16 + len(l.separators))
	}
	field := l.text[:length]
	l.skip(length)
	l.skipSpace()
	l.skip(l.separatorAt(0))
	l.skipSpace()
	return field
}

func (sh *shell) mapfile(p *proc.Process) {
	o := p.Options("+ t d= n= s= u=")
	s := sh.scanner(p.Context, p, o)
	defer s.Close()
	name, skip, most := append(o.Operands, "MAPFILE")[0], p.Int(o.Value("s", "0")), p.Int(o.Value("n", "0"))
	sh.setList(name, nil)
	for i := -skip; most == 0 || i < most; i++ {
		line, ok := s.Line()
		if !ok {
			return
		}
		if s.Ended && !o.Has("t") && s.End != 0 {
			line += string([]byte{s.End})
		}
		if i >= 0 {
			sh.setElement(name, subscript{index: i}, line, false)
		}
	}
}
