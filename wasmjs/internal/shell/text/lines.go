package text

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

func cat(p *proc.Process) {
	o := p.Options("n|number b|number-nonblank s|squeeze-blank E|show-ends T|show-tabs v|show-nonprinting " +
		"A|show-all e t u")
	if len(o.List) == 0 {
		p.EachInput(o.Operands, func(file *proc.File) {
			if file.IsOutput() && file.Size() > 0 {
				p.Warn("%s: input file is output file", file.Name)
				return
			}
			for chunk := range file.Chunks {
				p.Print(chunk)
			}
		})
		return
	}
	numbered, ends := o.Has("n", "b"), o.Has("E", "A", "e")
	tabs, visible := o.Has("T", "A", "t"), o.Has("v", "A", "e", "t")
	number, blanks, atStart := 0, 0, true
	p.EachInput(o.Operands, func(file *proc.File) {
		s := file.Scanner('\n')
		defer s.Close()
		for line, ok := s.Line(); ok; line, ok = s.Line() {
			if blanks++; line != "" || !atStart {
				blanks = 0
			}
			if blanks > 1 && o.Has("s") {
				continue
			}
			if numbered && atStart && (line != "" || !o.Has("b")) {
				number++
				p.Printf("%6d\t", number)
			}
			if tabs || visible {
				printVisibly(p, line, tabs, visible)
			} else {
				p.Print(line)
			}
			if atStart = s.Ended; atStart && ends {
				p.Print("$")
			}
			if atStart {
				p.Print("\n")
			}
		}
	})
}

func printVisibly(p *proc.Process, line string, tabs, all bool) {
	for i := range len(line) {
		c := line[i]
		if c == '\t' && !tabs || c != '\t' && !all {
			p.Print(line[i : i+1])
			continue
		}
		if c >= 0x80 {
			p.Print("M-")
			c -= 0x80
		}
		if c < ' ' || c == 0x7f {
			p.Print("^")
			c ^= 0x40
		}
		p.PrintLine("", c)
	}
}

func tee(p *proc.Process) {
	o := p.Options("a|append i|ignore-interrupts")
	flag := proc.Overwrite
	if o.Has("a") {
		flag = proc.Append
	}
	var copies []*proc.File
	for _, name := range o.Operands {
		if file, err := p.OpenFile(name, flag, 0o666); err != nil {
			p.Warn("%s: %v", name, err)
		} else {
			copies = append(copies, file)
		}
	}
	for chunk := range p.MustOpen("-").Chunks {
		p.Print(chunk)
		for _, file := range copies {
			file.Print(chunk)
		}
	}
}

// amount is how much head or tail was asked for.
type amount struct {
	count int
	bytes bool
	sign  byte
	end   byte
}

const portionFlags = "# n|lines= c|bytes= q|quiet|silent v|verbose z|zero-terminated"

func amountOf(p *proc.Process, o *proc.Options) amount {
	unit := o.Last("#", "n", "c")
	a, text := amount{bytes: unit == "c", end: o.LineEnd("z")}, o.Value(unit, "10")
	if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
		a.sign, text = text[0], text[1:]
	}
	a.count = format.Size(p, text)
	return a
}

func eachWithTitle(p *proc.Process, o *proc.Options, use func(*proc.File)) {
	gap := ""
	p.EachInput(o.Operands, func(file *proc.File) {
		if mode := o.Last("q", "v"); mode == "v" || mode == "" && len(o.Operands) > 1 {
			name := file.Name
			if name == "-" {
				name = "standard input"
			}
			p.Print(gap + "==> " + name + " <==\n")
			gap = "\n"
		}
		use(file)
	})
}

// takeFirst consumes the first count units of the input, and hands them to use.
func (a amount) takeFirst(s *proc.Scanner, count int, use func(string)) {
	for count > 0 && s.More() {
		pending := s.Pending()
		length := min(count, len(pending))
		if a.bytes {
			count -= length
		} else if length = strings.IndexByte(pending, a.end) + 1; length > 0 {
			count--
		} else {
			length = len(pending)
		}
		use(pending[:length])
		s.Consume(length)
	}
}

// takeAllButLast hands use all but the last units of the input, which stay pending.
func (a amount) takeAllButLast(p *proc.Process, s *proc.Scanner, use func(string)) {
	for more, threshold := true, 0; more; {
		// Waiting until the rest has doubled keeps the time linear.
		if more = s.Fill(); more && len(s.Pending()) < threshold {
			continue
		}
		pending := s.Pending()
		start := max(len(pending)-a.count, 0)
		if !a.bytes {
			start = len(pending)
			for count := a.count; count > 0 && start > 0; count-- {
				p.Burn(3)
				start = strings.LastIndexByte(pending[:start-1], a.end) + 1
			}
		}
		use(pending[:start])
		s.Consume(start)
		threshold = 2 * (len(pending) - start)
	}
}

func head(p *proc.Process) {
	o := p.Options(portionFlags)
	a := amountOf(p, o)
	eachWithTitle(p, o, func(file *proc.File) {
		s := file.Scanner(a.end)
		defer s.Close()
		if a.sign == '-' {
			a.takeAllButLast(p, s, p.Print)
			s.Consume(len(s.Pending()))
		} else {
			a.takeFirst(s, a.count, p.Print)
		}
	})
}

func tail(p *proc.Process) {
	if len(p.Args) > 0 && len(p.Args[0]) > 1 && p.Args[0][0] == '+' && format.IsDigit(p.Args[0][1]) {
		p.Args = append([]string{"-n"}, p.Args...)
	}
	o := p.Options(portionFlags + " f|F|follow")
	if o.Has("f") && len(o.Operands) > 1 {
		p.LacksFlag("-f with several files")
	}
	a, drop := amountOf(p, o), func(string) { p.Burn(2) }
	eachWithTitle(p, o, func(file *proc.File) {
		s := file.Scanner(a.end)
		defer s.Close()
		if a.sign == '+' {
			a.takeFirst(s, a.count-1, drop)
		} else {
			a.takeAllButLast(p, s, drop)
		}
		for s.More() {
			p.Print(s.Pending())
			s.Consume(len(s.Pending()))
		}
		for o.Has("f") && file.Raw != nil {
			p.Sleep(50 * time.Millisecond)
			_, _ = io.Copy(p, file)
		}
	})
}

func tac(p *proc.Process) {
	p.EachInput(p.Options("").Operands, func(file *proc.File) {
		defer p.Release(p.Mark())
		for text := file.ReadAll(); text != ""; {
			start := strings.LastIndexByte(text[:len(text)-1], '\n') + 1
			p.Print(text[start:])
			text = text[:start]
		}
	})
}

func rev(p *proc.Process) {
	p.EachInput(p.Options("").Operands, func(file *proc.File) {
		s := file.Scanner('\n')
		defer s.Close()
		for line, ok := s.Line(); ok; line, ok = s.Line() {
			for line != "" {
				_, size := utf8.DecodeLastRuneInString(line)
				p.Print(line[len(line)-size:])
				line = line[:len(line)-size]
			}
			if s.Ended {
				p.Print("\n")
			}
		}
	})
}

func nl(p *proc.Process) {
	o := p.Options("b|body-numbering= n|number-format= w|number-width= s|number-separator= " +
		"v|starting-line-number= i|line-increment=")
	style, separator := o.Value("b", "t"), o.Value("s", "\t")
	flags, known := map[string]string{"rn": "", "ln": "-", "rz": "0"}[o.Value("n", "rn")]
	if !known || !slices.Contains([]string{"a", "t", "n"}, style) {
		p.LacksFlag("-b" + style + " -n" + o.Value("n", "rn"))
	}
	spec := format.Spec{Verb: 'd', Flags: flags, Width: p.Int(o.Value("w", "6")), Precision: -1}
	number, step, out := p.Int(o.Value("v", "1")), p.Int(o.Value("i", "1")), proc.Buffer{Budget: p.Budget}
	p.EachInput(o.Operands, func(file *proc.File) {
		for line := range file.Lines('\n') {
			if out.Reset(); style == "a" || style == "t" && line != "" {
				spec.Int(&out, int64(number))
				out.Add(separator)
				number += step
			} else {
				out.Repeat(' ', spec.Width+len(separator))
			}
			p.Print(out.View())
			p.Println(line)
		}
	})
}

func fold(p *proc.Process) {
	o := p.Options("# w|width= s|spaces b|bytes")
	width := max(p.Int(o.Value(o.Last("#", "w"), "80")), 1)
	p.EachInput(o.Operands, func(file *proc.File) {
		s := file.Scanner('\n')
		defer s.Close()
		for line, ok := s.Line(); ok; line, ok = s.Line() {
			for i, column := 0, 0; i < len(line); i++ {
				if column++; line[i] == '\t' && !o.Has("b") {
					column = (column + 7) / 8 * 8
				}
				if p.Burn(1); column > width && i > 0 {
					if space := strings.LastIndexAny(line[:i], " \t"); space >= 0 && o.Has("s") {
						i = space + 1
					}
					p.Println(line[:i])
					line, i, column = line[i:], -1, 0
				}
			}
			if p.Print(line); s.Ended {
				p.Print("\n")
			}
		}
	})
}

func split(p *proc.Process) {
	o := p.Options("# l|lines= b|bytes= d|numeric-suffixes a|suffix-length= additional-suffix=")
	operands, unit := p.Expect(o, 0, 2), o.Last("#", "l", "b")
	operands = append(operands, []string{"-", "x"}[len(operands):]...)
	a := amount{count: format.Size(p, o.Value(unit, "1000")), bytes: unit == "b", end: '\n'}
	base, length := 26, p.Int(o.Value("a", "2"))
	if o.Has("d") {
		base = 10
	}
	if a.count == 0 || length > 255 {
		p.Fatal("invalid size")
	}
	s := p.MustOpen(operands[0]).Scanner('\n')
	for n := 0; s.More(); n++ {
		digits := strconv.FormatInt(int64(n), base)
		if len(digits) > length {
			p.Fatal("output file suffixes exhausted")
		}
		suffix := []byte(strings.Repeat("0", length-len(digits)) + digits)
		if !o.Has("a") && strings.IndexByte(alphanumerics, suffix[0]) == base-1 {
			p.Lacks("split into this many files without -a")
		}
		for i, c := range suffix {
			if base == 26 {
				suffix[i] = 'a' + byte(strings.IndexByte(alphanumerics, c))
			}
		}
		name := operands[1] + string(suffix) + o.Value("additional-suffix", "")
		part, err := p.Create(name)
		if err != nil {
			p.Fatal("%s: %v", name, err)
		}
		a.takeFirst(s, a.count, part.Print)
		_ = part.Close()
	}
}

const alphanumerics = "0123456789abcdefghijklmnopqrstuvwxyz"
