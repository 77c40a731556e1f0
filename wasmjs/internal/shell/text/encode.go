package text

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// wrapper breaks what is written to it into lines of width bytes, unless that is 0.
type wrapper struct {
	p             *proc.Process
	width, column int
}

func (w *wrapper) Write(data []byte) (int, error) {
	rest := proc.View(data)
	for w.width > 0 && w.column+len(rest) >= w.width {
		w.p.Println(rest[:w.width-w.column])
		rest, w.column = rest[w.width-w.column:], 0
	}
	w.p.Print(rest)
	w.column += len(rest)
	return len(data), nil
}

func (w *wrapper) finish() {
	if w.width > 0 && w.column > 0 {
		w.p.Print("\n")
	}
}

func encode64(p *proc.Process) {
	o := p.Options("d|decode w|wrap= i|ignore-garbage")
	input := p.MustOpen(append(p.Expect(o, 0, 1), "-")[0])
	if !o.Has("d") {
		lines := &wrapper{p: p, width: p.Int(o.Value("w", "76"))}
		encoder := base64.NewEncoder(base64.StdEncoding, lines)
		for chunk := range input.Chunks {
			p.Scan(4 * len(chunk))
			_, _ = encoder.Write(proc.BytesOf(chunk))
		}
		_ = encoder.Close()
		lines.finish()
		return
	}
	// Padding may come in the middle, where two encodings were joined.
	var pending, decoded []byte
	flush := func(final bool) {
		for len(pending) >= 4 || final && len(pending) > 0 {
			size := max(len(pending)/4*4, min(len(pending), 4))
			if i := slices.Index(pending[:size], '='); i >= 0 {
				size = min(size, i/4*4+4)
			}
			var err error
			if decoded, err = base64.StdEncoding.AppendDecode(decoded[:0], pending[:size]); size < 4 {
				decoded, _ = base64.RawStdEncoding.AppendDecode(nil, []byte(strings.TrimRight(string(pending), "=")))
			}
			if p.Print(proc.View(decoded)); err != nil {
				p.Fatal("invalid input")
			}
			pending = pending[size:]
		}
	}
	lenient := o.Has("i")
	for chunk := range input.Chunks {
		p.Scan(8 * len(chunk))
		for _, c := range proc.BytesOf(chunk) {
			if c != '\n' && (!lenient || format.IsLetter(c) || format.IsDigit(c) || c == '+' || c == '/' || c == '=') {
				pending = append(pending, c)
			}
		}
		flush(false)
	}
	flush(true)
}

const checksumFlags = "c|check b|binary t|text quiet status"

func checksum(newHash func() hash.Hash) proc.Command {
	return func(p *proc.Process) { printSums(p, p.Options(checksumFlags), newHash) }
}

func printSums(p *proc.Process, o *proc.Options, newHash func() hash.Hash) {
	sum := func(file *proc.File) string {
		h := newHash()
		for chunk := range file.Chunks {
			p.Scan(6 * len(chunk))
			h.Write(proc.BytesOf(chunk))
		}
		return hex.EncodeToString(h.Sum(nil))
	}
	p.EachInput(o.Operands, func(file *proc.File) {
		if !o.Has("c") {
			p.Println(sum(file) + map[bool]string{true: " *", false: "  "}[o.Has("b")] + file.Name)
			return
		}
		size, checked := 2*newHash().Size(), false
		for line := range file.Lines('\n') {
			if line = strings.TrimSuffix(line, "\r"); len(line) < size+2 || line[size] != ' ' {
				continue
			}
			name, verdict := line[size+1:], "FAILED open or read"
			if name[0] == ' ' || name[0] == '*' {
				name = name[1:]
			}
			p.EachInput([]string{name}, func(listed *proc.File) {
				verdict = map[bool]string{true: "OK", false: "FAILED"}[strings.EqualFold(sum(listed), line[:size])]
			})
			if checked = true; verdict != "OK" {
				p.Status = 1
			}
			if !o.Has("status") && (verdict != "OK" || !o.Has("quiet")) {
				p.Println(name + ": " + verdict)
			}
		}
		if !checked {
			p.Warn("%s: no properly formatted checksum lines found", file.Name)
		} else if p.Status != 0 && !o.Has("status") {
			p.Warn("WARNING: a computed checksum did NOT match")
		}
	})
}

// eachRow reads a part of an input in rows of width bytes, and returns the offset of its end.
func eachRow(p *proc.Process, name string, skip, most, width int, use func(offset int, row []byte)) int {
	if width < 1 || width > 256 {
		p.Fatal("invalid number of columns")
	}
	s := p.MustOpen(name).Scanner(0)
	defer s.Close()
	amount{bytes: true}.takeFirst(s, skip, func(string) {})
	for offset := skip; ; {
		for len(s.Pending()) < min(width, most) && s.Fill() {
			p.Burn(1)
		}
		size := min(width, most, len(s.Pending()))
		if size == 0 {
			return offset
		}
		p.Burn(20 * size)
		use(offset, proc.BytesOf(s.Pending()[:size]))
		s.Consume(size)
		offset, most = offset+size, most-size
	}
}

func limitOf(p *proc.Process, o *proc.Options, flag string) int {
	if !o.Has(flag) {
		return math.MaxInt
	}
	return format.Size(p, o.Value(flag, ""))
}

func printable(row []byte) string {
	shown := slices.Clone(row)
	for i, c := range shown {
		if c < ' ' || c > '~' {
			shown[i] = '.'
		}
	}
	return string(shown)
}

func xxd(p *proc.Process) {
	o := p.Options("p r l= s= c= g=")
	name := append(p.Expect(o, 0, 1), "-")[0]
	if o.Has("r") {
		if !o.Has("p") {
			p.LacksFlag("-r without -p")
		}
		content := p.MustRead(name)
		p.Hold(len(content))
		digits := strings.Join(splitFields(p, content, ""), "")
		_, _ = io.Copy(p, hex.NewDecoder(strings.NewReader(digits)))
		return
	}
	width, group := p.Int(o.Value("c", map[bool]string{true: "30", false: "16"}[o.Has("p")])), p.Int(o.Value("g", "2"))
	if group == 0 {
		group = width
	}
	eachRow(p, name, format.Size(p, o.Value("s", "0")), limitOf(p, o, "l"), width, func(offset int, row []byte) {
		if o.Has("p") {
			p.Printf("%x\n", row)
			return
		}
		digits := ""
		for part := range slices.Chunk(row, group) {
			digits += hex.EncodeToString(part) + " "
		}
		p.Printf("%08x: %-*s %s\n", offset, 2*width+(width+group-1)/group, digits, printable(row))
	})
}

func od(p *proc.Process) {
	o := p.Options("A|address-radix= t|format= c b v N|read-bytes= j|skip-bytes= w|width?")
	style := map[string]string{"t": o.Value("t", ""), "c": "c", "b": "o1"}[o.Last("t", "c", "b")]
	cell, known := map[string]string{"c": "%4s", "x1": " %02x", "u1": "%4d", "o1": " %03o"}[style]
	address, valid := map[string]string{"o": "%07o", "d": "%07d", "x": "%06x", "n": ""}[o.Value("A", "o")]
	if !known || !valid || len(o.Operands) > 1 || len(o.All("t"))+len(o.All("c"))+len(o.All("b")) > 1 {
		p.Lacks("od with other than one file and one of -c, -b, -tx1 and -tu1")
	}
	previous, starred := "", false
	skip, width := format.Size(p, o.Value("j", "0")), p.Int(o.Value("w", "16"))
	end := eachRow(p, append(o.Operands, "-")[0], skip, limitOf(p, o, "N"), width, func(offset int, row []byte) {
		if string(row) == previous && !o.Has("v") {
			if !starred {
				p.Println("*")
			}
			starred = true
			return
		}
		if previous, starred = string(row), false; address != "" {
			p.Printf(address, offset)
		}
		for _, c := range row {
			if style == "c" {
				p.Printf(cell, characterName(c))
			} else {
				p.Printf(cell, c)
			}
		}
		p.Print("\n")
	})
	if address != "" {
		p.Printf(address+"\n", end)
	}
}

func characterName(c byte) string {
	switch {
	case c == 0:
		return `\0`
	case c >= '\a' && c <= '\r':
		return strings.Trim(strconv.Quote(string(rune(c))), `"`)
	case c < ' ' || c > '~':
		return fmt.Sprintf("%03o", c)
	}
	return string(rune(c))
}
