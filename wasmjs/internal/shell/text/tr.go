package text

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// byteClasses has each class as pairs of a first and a last byte.
var byteClasses = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~",
	"lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\r  ", "upper": "AZ", "xdigit": "09AFaf",
}

// parseSet expands a set of tr. [c*] fills it up to length.
func parseSet(p *proc.Process, text string, length int) (set []byte) {
	next := func() (c byte) {
		if c, text = text[0], text[1:]; c != '\\' || text == "" {
			return c
		}
		if strings.IndexByte(`abfnrtv01234567`, text[0]) < 0 {
			c, text = text[0], text[1:]
			return c
		}
		var decoded string
		decoded, text, _ = format.Escape(text, format.Printf)
		return decoded[0]
	}
	add := func(low, high byte) {
		if high < low {
			p.Fatal("range-endpoints of '%c-%c' are in reverse collating sequence order", low, high)
		}
		p.Hold(2*int(high-low) + 16)
		for c := int(low); c <= int(high); c++ {
			set = append(set, byte(c))
		}
	}
	fillAt, fill := -1, byte(0)
	for text != "" {
		if name, rest, ok := strings.Cut(text[:min(len(text), 10)], ":]"); ok && strings.HasPrefix(name, "[:") {
			if byteClasses[name[2:]] == "" {
				p.Fatal("invalid character class '%s'", name[2:])
			}
			for pair := range slices.Chunk([]byte(byteClasses[name[2:]]), 2) {
				add(pair[0], pair[1])
			}
			text = text[min(len(text), 10)-len(rest):]
			continue
		}
		if start := text; length >= 0 && len(text) > 3 && next() == '[' {
			c := next()
			digits, rest, closed := strings.Cut(text, "]")
			if count, err := strconv.Atoi(strings.Replace(digits, "*", "0", 1)); closed && err == nil &&
				digits[0] == '*' {
				if count == 0 {
					fillAt, fill = len(set), c
				}
				p.Hold(length)
				set, text = append(set, bytes.Repeat([]byte{c}, min(count, length))...), rest
				continue
			}
			text = start
		} else {
			text = start
		}
		low := next()
		if len(text) > 1 && text[0] == '-' {
			text = text[1:]
			add(low, next())
		} else {
			add(low, low)
		}
	}
	if fillAt >= 0 {
		set = slices.Insert(set, fillAt, bytes.Repeat([]byte{fill}, max(length-len(set), 0))...)
	}
	return set
}

// tr works on bytes, as GNU's does.
func tr(p *proc.Process) {
	o := p.Options("+ c|C|complement d|delete s|squeeze-repeats t|truncate-set1")
	least, most := 2, 2
	if o.Has("d") != o.Has("s") {
		if least = 1; o.Has("d") {
			most = 1
		}
	}
	operands := p.Expect(o, least, most)
	from := parseSet(p, operands[0], -1)
	var mapped, all [256]byte
	for c := range all {
		mapped[c], all[c] = byte(c), byte(c)
	}
	if o.Has("c") {
		from = slices.DeleteFunc(all[:], func(c byte) bool { return bytes.IndexByte(from, c) >= 0 })
	}
	to := from
	if len(operands) == 2 {
		to = parseSet(p, operands[1], len(from))
	}
	var deleted, squeezed [256]bool
	for i, c := range from {
		switch {
		case o.Has("d"):
			deleted[c] = true
		case i >= len(to) && o.Has("t"):
		case len(to) == 0:
			p.Fatal("when not truncating set1, string2 must be non-empty")
		default:
			mapped[c] = to[min(i, len(to)-1)]
		}
	}
	for _, c := range to {
		squeezed[c] = o.Has("s")
	}
	var out []byte
	previous := -1
	for chunk := range p.MustOpen("-").Chunks {
		p.Scan(4 * len(chunk))
		out = out[:0]
		for i := range len(chunk) {
			if c := mapped[chunk[i]]; !deleted[chunk[i]] && (!squeezed[c] || int(c) != previous) {
				out, previous = append(out, c), int(c)
			}
		}
		p.Print(proc.View(out))
	}
}
