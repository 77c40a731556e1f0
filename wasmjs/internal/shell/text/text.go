// Package text has the commands that print, filter and sum up text. Order is by bytes, as in the C locale,
// and characters are UTF-8.
package text

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Commands returns the commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"echo": Echo, "printf": Printf, "seq": seq, "yes": yes, "cat": cat, "tee": tee, "head": head, "tail": tail,
		"tac": tac, "rev": rev, "nl": nl, "wc": wc, "sort": sortLines, "shuf": shuf, "uniq": uniq, "comm": comm,
		"cut": cut, "paste": paste, "join": join, "fold": fold, "column": column, "split": split, "tr": tr,
		"grep": grep, "egrep": grep, "fgrep": grep, "base64": encode64, "od": od, "xxd": xxd,
		"md5sum": checksum(md5.New), "sha1sum": checksum(sha1.New), "sha256sum": checksum(sha256.New),
		"sha224sum": checksum(sha256.New224), "sha384sum": checksum(sha512.New384), "sha512sum": checksum(sha512.New),
		"shasum": shasum, "hexdump": hexdump, "expand": expand, "dd": dd, "strings": printableRuns,
		"less": less, "numfmt": numfmt,
	}
}

// Echo is bash's echo.
func Echo(p *proc.Process) {
	args, flags := p.Args, ""
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		flags, args = flags+args[0], args[1:]
	}
	for i, arg := range args {
		stop := false
		if i > 0 {
			p.Print(" ")
		}
		if strings.LastIndex(flags, "e") > strings.LastIndex(flags, "E") {
			arg, stop = format.Unescape(p.Budget, arg, format.Echo)
		}
		if p.Print(arg); stop {
			return
		}
	}
	if !strings.Contains(flags, "n") {
		p.Print("\n")
	}
}

type printer struct {
	*proc.Process
	out  proc.Buffer
	rest []string
}

// Printf is bash's printf.
func Printf(p *proc.Process) {
	args := p.Args
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	} else if len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		args = nil
	}
	if len(args) == 0 {
		p.Failure = 2
		p.Fatal("usage: printf [-v var] [--] format [arguments]")
	}
	w := printer{p, proc.Buffer{Budget: p.Budget}, args[1:]}
	defer w.out.Free()
	for before := -1; before != len(w.rest) && (before < 0 || len(w.rest) > 0); {
		before = len(w.rest)
		for layout := args[0]; layout != ""; {
			layout = w.step(layout)
			p.Print(w.out.View())
			w.out.Reset()
		}
	}
}

func (w *printer) next() (arg string) {
	if len(w.rest) > 0 {
		arg, w.rest = w.rest[0], w.rest[1:]
	}
	return arg
}

// number takes an argument, which stands for the code of its second character if its first is a quote.
func (w *printer) number() string {
	arg := strings.TrimSpace(w.next())
	if arg == "" {
		return "0"
	}
	if arg[0] == '\'' || arg[0] == '"' {
		r, _ := utf8.DecodeRuneInString(arg[1:] + "\x00")
		return strconv.Itoa(int(r))
	}
	return arg
}

func (w *printer) integer() int64 {
	arg := w.number()
	n, err := strconv.ParseInt(arg, 0, 64)
	if err != nil && n == 0 || strings.Contains(arg, "_") {
		w.Warn("%s: invalid number", arg)
		whole, _, _ := strings.Cut(arg[:format.NumberLength(arg)], ".")
		n, _ = strconv.ParseInt(whole, 10, 64)
	}
	return n
}

// step formats the first piece of layout, and returns the rest.
func (w *printer) step(layout string) string {
	if w.Burn(5); layout[0] == '\\' {
		decoded, rest, _ := format.Escape(layout[1:], format.Printf)
		w.out.Add(decoded)
		return rest
	}
	if layout[0] != '%' {
		length := strings.IndexAny(layout, `\%`)
		if length < 0 {
			length = len(layout)
		}
		w.out.Add(layout[:length])
		return layout[length:]
	}
	spec, rest := format.ParseSpec(layout[1:], func() int { return int(w.integer()) })
	switch spec, rest = spec.SkipLength(rest); spec.Verb {
	case '%':
		w.out.Add("%")
	case 's':
		spec.String(&w.out, w.next())
	case 'c':
		spec.String(&w.out, (w.next() + "\x00")[:1])
	case 'q':
		spec.String(&w.out, w.quote(w.next()))
	case 'b':
		decoded, stop := format.Unescape(w.Budget, w.next(), format.Either)
		if spec.String(&w.out, decoded); stop {
			w.rest, rest = nil, ""
		}
	case 'd', 'i', 'u', 'o', 'x', 'X':
		spec.Int(&w.out, w.integer())
	case 'e', 'E', 'f', 'F', 'g', 'G':
		arg := w.number()
		f, err := strconv.ParseFloat(arg, 64)
		if err != nil {
			w.Warn("%s: invalid number", arg)
			f, _ = strconv.ParseFloat(arg[:format.NumberLength(arg)], 64)
		}
		spec.Float(&w.out, f)
	case '(':
		timeLayout, after, _ := strings.Cut(rest, ")T")
		t, given := time.Now(), len(w.rest) > 0
		if seconds := w.integer(); given && seconds >= 0 {
			t = time.Unix(seconds, 0)
		}
		spec.String(&w.out, format.Time(w.Budget, t.In(format.Zone(w.Process)), timeLayout))
		return after
	case 'a', 'A', 'Q':
		w.Lacks("the conversion %" + string(spec.Verb) + " of printf")
	default:
		w.Fatal("`%s': invalid format character", layout[:len(layout)-len(rest)])
	}
	return rest
}

func (w *printer) quote(text string) string {
	w.Hold(4 * len(text))
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { w.Scan(4); return r < ' ' }) {
		quoted, _ := syntax.Quote(text, syntax.LangBash)
		return quoted
	}
	quoted := make([]byte, 0, 2*len(text))
	for i := range len(text) {
		w.Burn(1)
		if strings.IndexByte(" !\"$&'()*,;<>?[\\]^`{|}", text[i]) >= 0 || i == 0 && (text[0] == '#' || text[0] == '~') {
			quoted = append(quoted, '\\')
		}
		quoted = append(quoted, text[i])
	}
	return proc.View(quoted)
}

func seq(p *proc.Process) {
	for i, arg := range p.Args {
		if len(arg) > 1 && arg[0] == '-' && format.NumberLength(arg) == len(arg) && (i == 0 || p.Args[i-1] != "--") {
			p.Args = append(append(p.Args[:i:i], "--"), p.Args[i:]...)
			break
		}
	}
	o := p.Options("s|separator= w|equal-width f|format=")
	texts := p.Expect(o, 1, 3)
	texts = [][]string{{"1", "1", texts[0]}, {texts[0], "1", texts[len(texts)-1]}, texts}[len(texts)-1]
	var numbers [3]float64
	spec := format.Spec{Verb: 'f', Flags: "0"}
	for i, text := range texts {
		var err error
		if numbers[i], err = strconv.ParseFloat(text, 64); err != nil || math.IsNaN(numbers[i]) {
			p.Fatal("invalid floating point argument: '%s'", text)
		}
		if _, fraction, _ := strings.Cut(text, "."); i < 2 {
			spec.Precision = max(spec.Precision, len(fraction))
		}
	}
	first, step, last := numbers[0], numbers[1], numbers[2]
	if step == 0 {
		p.Fatal("invalid Zero increment value: '%s'", texts[1])
	}
	if math.Abs(first) > 1<<53 {
		p.Lacks("numbers above 2^53 in seq")
	}
	if o.Has("w") {
		for _, f := range []float64{first, last} {
			spec.Width = max(spec.Width, len(strconv.FormatFloat(f, 'f', spec.Precision, 64)))
		}
	}
	before, after := "", ""
	if o.Has("f") {
		before, after, _ = strings.Cut(o.Value("f", ""), "%")
		if spec, after = format.ParseSpec(after, nil); strings.IndexByte("eEfFgG", spec.Verb) < 0 {
			p.Fatal("format '%s' has no valid %% directive", o.Value("f", ""))
		}
	}
	out, plain := proc.Buffer{Budget: p.Budget}, !o.Has("f", "w") && spec.Precision == 0
	count, separator := math.Floor((last-first)/step+1e-9)+1, o.Value("s", "\n")
	for i := 0.0; i < count; i++ {
		if p.Burn(5); plain {
			out.Grow(24)
			out.Bytes = strconv.AppendInt(out.Bytes, int64(first+i*step), 10)
		} else {
			out.Add(before)
			spec.Float(&out, first+i*step)
			out.Add(after)
		}
		if i+1 >= count {
			separator = "\n"
		}
		out.Add(separator)
		p.Print(out.View())
		out.Reset()
	}
}

// less has no terminal, so it copies its input.
func less(p *proc.Process) {
	p.Args = append([]string{"--"}, p.Options("R S F X").Operands...)
	cat(p)
}

// numfmt only shortens sizes, one to a line.
func numfmt(p *proc.Process) {
	o := p.Options("to= suffix=")
	if o.Value("to", "") != "iec" {
		p.Lacks("numfmt with other than --to=iec")
	}
	show := func(line string) bool {
		size, err := strconv.ParseUint(line, 10, 53)
		if err != nil {
			p.Lacks("numfmt with other than one whole number on a line")
		}
		p.Println(format.Human(int64(size)) + o.Value("suffix", ""))
		return true
	}
	if slices.Values(o.Operands)(show); len(o.Operands) == 0 {
		p.MustOpen("-").Lines('\n')(show)
	}
}

func yes(p *proc.Process) {
	line := "y"
	if operands := p.Options("").Operands; len(operands) > 0 {
		line = strings.Join(operands, " ")
	}
	lines := strings.Repeat(line+"\n", 1+8192/(len(line)+1))
	for p.Hold(len(lines)); ; {
		p.Print(lines)
	}
}
