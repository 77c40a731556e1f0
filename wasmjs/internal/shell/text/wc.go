package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// counts has the lines, words, characters, bytes and longest line of an input, in the order of wcLetters.
type counts [5]int

const wcLetters = "lwmcL"

func wc(p *proc.Process) {
	o := p.Options("l|lines w|words m|chars c|bytes L|max-line-length")
	var shown []int
	for i := range wcLetters {
		if o.Has(wcLetters[i : i+1]) {
			shown = append(shown, i)
		}
	}
	if len(shown) == 0 {
		shown = []int{0, 1, 3}
	}
	width := 1
	if len(shown) > 1 || len(o.Operands) > 1 {
		width = countWidth(p, o.Operands)
	}
	report := func(c counts, name string) {
		for i, kind := range shown {
			p.Printf("%s%*d", " "[:min(i, 1)], width, c[kind])
		}
		p.Println(strings.TrimSuffix(" "+name, " "))
	}
	var total counts
	p.EachInput(o.Operands, func(file *proc.File) {
		c := count(p, file, o.Has("w") || len(o.List) == 0, o.Has("m"), o.Has("L"))
		report(c, file.Name[:min(len(o.Operands), 1)*len(file.Name)])
		for i := range 4 {
			total[i] += c[i]
		}
		total[4] = max(total[4], c[4])
	})
	if len(o.Operands) > 1 {
		report(total, "total")
	}
}

// countWidth is GNU's: the digits of the total size, and at least 7 if an input is not a file.
func countWidth(p *proc.Process, names []string) int {
	size, least := 0, 1
	if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		info, err := p.Stat(name)
		if name == "-" {
			info, err = p.StatInput(), nil
		}
		if err == nil && info.Mode.IsRegular() {
			size += int(info.Size)
		} else if err == nil {
			least = 7
		}
	}
	return max(len(strconv.Itoa(size)), least)
}

var spaces = func() (table [256]uint8) {
	for c := range table {
		if format.IsSpace(byte(c)) {
			table[c] = 1
		}
	}
	return table
}()

func count(p *proc.Process, file *proc.File, words, chars, longest bool) (c counts) {
	afterSpace, column := uint8(1), 0
	for chunk := range file.Chunks {
		c[0] += strings.Count(chunk, "\n")
		c[3] += len(chunk)
		if words {
			p.Scan(3 * len(chunk))
			started := 0
			for i := range len(chunk) {
				space := spaces[chunk[i]]
				started += int(afterSpace &^ space)
				afterSpace = space
			}
			c[1] += started
		}
		if !chars && !longest {
			continue
		}
		p.Scan(6 * len(chunk))
		for i := range len(chunk) {
			switch b := chunk[i]; {
			case !utf8.RuneStart(b):
				continue
			case b == '\n' || b == '\r':
				column = 0
			case b == '\t':
				column += 8 - column%8
			case b >= utf8.RuneSelf || unicode.IsPrint(rune(b)):
				column++
			}
			c[2]++
			c[4] = max(c[4], column)
		}
	}
	return c
}
