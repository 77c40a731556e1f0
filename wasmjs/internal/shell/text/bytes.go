package text

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

func shasum(p *proc.Process) {
	o := p.Options("a|algorithm= " + checksumFlags)
	newHash := map[string]func() hash.Hash{
		"1": sha1.New, "224": sha256.New224, "256": sha256.New, "384": sha512.New384, "512": sha512.New,
	}[o.Value("a", "1")]
	if newHash == nil {
		p.LacksFlag("-a " + o.Value("a", ""))
	}
	printSums(p, o, newHash)
}

func hexdump(p *proc.Process) {
	o := p.Options("C|canonical v n|length= s|skip=")
	if !o.Has("C") || len(o.Operands) > 1 {
		p.Lacks("hexdump with other than -C and one file")
	}
	previous, starred, skip := "", false, format.Size(p, o.Value("s", "0"))
	end := eachRow(p, append(o.Operands, "-")[0], skip, limitOf(p, o, "n"), 16, func(offset int, row []byte) {
		repeats := string(row) == previous && !o.Has("v")
		if half := min(len(row), 8); !repeats {
			p.Printf("%08x  %-23s  %-23s  |%s|\n",
				offset, fmt.Sprintf("% x", row[:half]), fmt.Sprintf("% x", row[half:]), printable(row))
		} else if !starred {
			p.Println("*")
		}
		previous, starred = string(row), repeats
	})
	if end > 0 {
		p.Printf("%08x\n", end)
	}
}

func expand(p *proc.Process) {
	o := p.Options("# t|tabs= i|initial")
	stops := o.Value(o.Last("#", "t"), "8")
	if strings.ContainsAny(stops, ", /+") {
		p.LacksFlag("-t with a list")
	}
	width, out := max(p.Int(stops), 1), proc.Buffer{Budget: p.Budget}
	p.EachInput(o.Operands, func(file *proc.File) {
		s := file.Scanner('\n')
		defer s.Close()
		for line, ok := s.Line(); ok; line, ok = s.Line() {
			for out.Reset(); ; {
				before, after, found := strings.Cut(line, "\t")
				if !found || o.Has("i") && strings.Trim(before, " ") != "" {
					break
				}
				out.Add(before)
				out.Repeat(' ', width-len(out.Bytes)%width)
				line = after
			}
			p.Print(out.View())
			if p.Print(line); s.Ended {
				p.Print("\n")
			}
		}
	})
}

func printableRuns(p *proc.Process) {
	o := p.Options("# n|bytes= a|all")
	least, run := max(p.Int(o.Value(o.Last("#", "n"), "4")), 1), proc.Buffer{Budget: p.Budget}
	finish := func() {
		if len(run.Bytes) >= least {
			p.Println(run.View())
		}
		run.Reset()
	}
	p.EachInput(o.Operands, func(file *proc.File) {
		for chunk := range file.Chunks {
			p.Burn(len(chunk))
			for _, c := range proc.BytesOf(chunk) {
				if c == '\t' || c >= ' ' && c <= '~' {
					run.AddByte(c)
				} else {
					finish()
				}
			}
		}
		finish()
	})
}

// dd reads whole blocks, as with iflag=fullblock.
func dd(p *proc.Process) {
	settings := map[string]string{"if": "-", "of": "/dev/stdout", "bs": "512", "skip": "0", "seek": "0"}
	for _, operand := range p.Options("").Operands {
		name, value, _ := strings.Cut(operand, "=")
		if settings[name] == "" && name != "count" && name != "status" &&
			!slices.Contains([]string{"conv=notrunc", "conv=fsync", "iflag=fullblock"}, operand) {
			p.LacksFlag(operand)
		}
		settings[name] = value
	}
	block := max(format.Size(p, settings["bs"]), 1)
	bytesOf := func(name string) int { return proc.Times(block, format.Size(p, settings[name])) }
	s, at, most := p.MustOpen(settings["if"]).Scanner(0), int64(bytesOf("seek")), proc.Times(1<<40, 1<<40)
	defer s.Close()
	if settings["count"] != "" {
		most = bytesOf("count")
	}
	output, err := p.OpenFile(settings["of"], workspace.WriteOnly|workspace.Create, 0o666)
	if err == nil && output.Raw != nil && settings["conv"] != "notrunc" {
		err = output.Raw.Truncate(at)
	}
	if err != nil {
		p.Fatal("failed to open '%s': %v", settings["of"], err)
	}
	if output.Raw != nil {
		p.Stdout = io.NewOffsetWriter(output.Raw, at)
	} else {
		p.Stdout = output.Writer()
	}
	copied := 0
	amount{bytes: true}.takeFirst(s, bytesOf("skip"), func(string) {})
	amount{bytes: true}.takeFirst(s, most, func(piece string) {
		p.Print(piece)
		copied += len(piece)
	})
	if settings["status"] != "none" {
		p.Log(fmt.Sprintf("%d+%d records in\n%[1]d+%[2]d records out\n%d bytes copied\n",
			copied/block, min(copied%block, 1), copied))
	}
}
