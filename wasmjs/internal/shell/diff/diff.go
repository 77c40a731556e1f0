// Package diff has the commands diff, cmp and patch.
//
// The comparison is made here because Go's diff libraries cannot be stopped or charged, and either take
// quadratic memory or settle for a longer edit.
package diff

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// Commands returns the commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{"diff": diff, "cmp": compareBytes, "patch": patch}
}

type differ struct {
	*proc.Process
	o         *proc.Options
	wildcards regex.Cache
	// flags are the arguments that the title of each pair of files repeats.
	flags string
}

// side is one of the two things that are compared.
type side struct {
	name string
	workspace.Info
	missing bool
	lines   []string
}

func diff(p *proc.Process) {
	p.Failure = 2
	o := p.Options("u U= unified? q|brief s|report-identical-files r|recursive N|new-file x|exclude= a|text " +
		"i|ignore-case w|ignore-all-space b|ignore-space-change Z|ignore-trailing-space B|ignore-blank-lines " +
		"strip-trailing-cr L|label= d|minimal normal no-dereference color?")
	if o.Value("color", "") == "always" {
		p.LacksFlag("--color=always")
	}
	names, d := p.Expect(o, 2, 2), differ{Process: p, o: o}
	for _, arg := range p.Args {
		if strings.ContainsAny(arg, " *?[=") {
			arg = "'" + arg + "'"
		}
		if !slices.Contains(names, strings.Trim(arg, "'")) {
			d.flags += arg + " "
		}
	}
	for i, name := range names {
		if other := names[1-i]; p.IsDir(name) && !p.IsDir(other) {
			if _, err := p.Stat(other); err == nil {
				names[i] = proc.Join(name, path.Base(other))
			}
		}
	}
	d.compare(names[0], names[1], true)
}

func (d *differ) differs(format string, args ...any) {
	d.Status = max(d.Status, 1)
	d.Printf(format, args...)
}

func (d *differ) compare(first, second string, isOperand bool) {
	defer d.Release(d.Mark())
	sides := [2]side{{name: first}, {name: second}}
	for i := range sides {
		var err error
		if s := &sides[i]; s.name == "-" {
			s.ModTime = time.Now()
		} else if s.Info, err = d.Info(s.name, !d.o.Has("no-dereference")); err != nil {
			if s.missing, s.ModTime = true, time.Unix(0, 0); !d.o.Has("N") || sides[1-i].missing {
				d.Warn("%s: %v", s.name, err)
				return
			}
		}
	}
	a, b := &sides[0], &sides[1]
	switch kindA, kindB := kindOf(a.Info), kindOf(b.Info); {
	case kindA != kindB && !a.missing && !b.missing && (!isOperand || a.IsDir() || b.IsDir()):
		d.differs("File %s is a %s while file %s is a %s\n", first, kindA, second, kindB)
	case (a.IsDir() || b.IsDir()) && (isOperand || d.o.Has("r")):
		d.compareFolders(a, b)
	case a.IsDir() || b.IsDir():
		d.Printf("Common subdirectories: %s and %s\n", first, second)
	case (a.Mode|b.Mode)&fs.ModeSymlink != 0:
		x, _ := d.FS().Readlink(d.Path(first))
		if y, _ := d.FS().Readlink(d.Path(second)); x != y {
			d.differs("Symbolic links %s and %s differ\n", first, second)
		}
	default:
		d.compareFiles(&sides, isOperand)
	}
}

func kindOf(info workspace.Info) string {
	switch {
	case info.IsDir():
		return "directory"
	case info.Mode&fs.ModeSymlink != 0:
		return "symbolic link"
	}
	return "regular file"
}

func (d *differ) compareFolders(a, b *side) {
	var names []string
	owners := map[string][]*side{}
	for _, s := range []*side{a, b} {
		entries, err := d.ReadDir(s.name)
		if err != nil && !s.missing {
			d.Warn("%s: %v", s.name, err)
		}
		for _, entry := range entries {
			d.Hold(100)
			names, owners[entry.Name] = append(names, entry.Name), append(owners[entry.Name], s)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		switch {
		case slices.ContainsFunc(d.o.All("x"), func(pattern string) bool {
			return d.wildcards.Matches(d.Budget, regex.Wildcard{Pattern: pattern}, name)
		}):
		case len(owners[name]) == 1 && !d.o.Has("N"):
			d.differs("Only in %s: %s\n", owners[name][0].name, name)
		default:
			d.compare(proc.Join(a.name, name), proc.Join(b.name, name), false)
		}
	}
}

func (d *differ) compareFiles(sides *[2]side, isOperand bool) {
	var contents [2]string
	for i, s := range sides {
		var err error
		if contents[i], err = d.ReadFile(s.name); err != nil && !s.missing {
			d.Warn("%s: %v", s.name, err)
			return
		}
	}
	isBinary := !d.o.Has("a") && slices.ContainsFunc(contents[:], func(content string) bool {
		return strings.Contains(content[:min(len(content), 4096)], "\x00")
	})
	same, exact := contents[0] == contents[1], !d.o.Has("i", "w", "b", "Z", "B", "strip-trailing-cr")
	var hunks [][]change
	if !same && !isBinary && (!exact || !d.o.Has("q")) {
		hunks = d.hunks(sides, contents)
		same = len(hunks) == 0
	}
	labels := append(d.o.All("L"), []string{sides[0].name, sides[1].name}[min(len(d.o.All("L")), 2):]...)
	switch {
	case same:
		if d.o.Has("s") {
			d.Printf("Files %s and %s are identical\n", labels[0], labels[1])
		}
	case d.o.Has("q"):
		d.differs("Files %s and %s differ\n", labels[0], labels[1])
	case isBinary:
		d.differs("Binary files %s and %s differ\n", labels[0], labels[1])
	default:
		if d.Status = max(d.Status, 1); !isOperand {
			d.Printf("diff %s%s %s\n", d.flags, labels[0], labels[1])
		}
		d.print(sides, labels, hunks)
	}
}

// splitLines returns lines with their ends. The list is held.
func splitLines(b *proc.Budget, content string) []string {
	count := strings.Count(content, "\n") + 1
	b.Hold(16 * count)
	lines := make([]string, 0, count)
	for line := range strings.Lines(content) {
		b.Burn(3)
		lines = append(lines, line)
	}
	return lines
}

// keyFunc returns a function that drops what the flags ignore of a line.
func (d *differ) keyFunc() func(string) string {
	o := d.o
	folds, stripsReturn, trims := o.Has("i"), o.Has("strip-trailing-cr"), o.Has("w", "b", "Z")
	dropsSpace, squeezes := o.Has("w"), o.Has("w", "b")
	return func(line string) string {
		if trims {
			line = strings.TrimRight(line, " \t\r\n\f\v")
		} else if bare, ok := strings.CutSuffix(line, "\r\n"); ok && stripsReturn {
			d.Hold(len(line))
			line = bare + "\n"
		}
		if folds {
			line = format.MapCase(d.Budget, line, unicode.ToLower)
		}
		if !squeezes {
			return line
		}
		d.Hold(len(line))
		key := make([]byte, 0, len(line))
		for i := range len(line) {
			if d.Scan(4); !format.IsSpace(line[i]) {
				key = append(key, line[i])
			} else if !dropsSpace && !format.IsSpace(line[i+1]) {
				key = append(key, ' ')
			}
		}
		return proc.View(key)
	}
}

// context returns how many lines surround a change, or -1 for the plain format.
func (d *differ) context() int {
	if !d.o.Has("u", "U", "unified") {
		return -1
	}
	return d.Int(cmp.Or(d.o.Value(d.o.Last("U", "unified"), ""), "3"))
}

// withoutCommonEnds drops the lines that two files start and end with, but for the context of what is left.
func (d *differ) withoutCommonEnds(a, b []string) (skipped int, middles [2][]string) {
	equal := func(i, j int) bool {
		d.Scan(32 + len(a[i]))
		return a[i] == b[j]
	}
	shorter, context, head, tail := min(len(a), len(b)), max(d.context(), 0), 0, 0
	for head < shorter && equal(head, head) {
		head++
	}
	head = max(head-context, 0)
	for head+tail < shorter && equal(len(a)-1-tail, len(b)-1-tail) {
		tail++
	}
	tail = max(tail-context, 0)
	return head, [2][]string{a[head : len(a)-tail], b[head : len(b)-tail]}
}

// hunks returns the changes, in groups whose contexts touch.
func (d *differ) hunks(sides *[2]side, contents [2]string) (hunks [][]change) {
	var files [2][]int32
	numbers, keyOf := map[string]int32{}, d.keyFunc()
	for i, content := range contents {
		sides[i].lines = splitLines(d.Budget, content)
	}
	skipped, middles := d.withoutCommonEnds(sides[0].lines, sides[1].lines)
	for i, lines := range middles {
		d.Hold(4 * len(lines))
		files[i] = make([]int32, len(lines))
		for at, line := range lines {
			d.Scan(320 + len(line))
			key := keyOf(line)
			number, seen := numbers[key]
			if !seen {
				d.Hold(56)
				number = int32(len(numbers))
				numbers[key] = number
			}
			files[i][at] = number
		}
	}
	reach, previous := 2*d.context(), 0
	for _, c := range align(d.Budget, files, len(numbers)) {
		for side := range files {
			c.start[side], c.end[side] = c.start[side]+skipped, c.end[side]+skipped
		}
		if d.Hold(64); len(hunks) == 0 || c.start[0]-previous > reach {
			hunks = append(hunks, nil)
		}
		hunks[len(hunks)-1], previous = append(hunks[len(hunks)-1], c), c.end[0]
	}
	if !d.o.Has("B") {
		return hunks
	}
	hasText := func(line string) bool { return strings.TrimSuffix(keyOf(line), "\n") != "" }
	return slices.DeleteFunc(hunks, func(hunk []change) bool {
		return !slices.ContainsFunc(hunk, func(c change) bool {
			return slices.ContainsFunc(sides[0].lines[c.start[0]:c.end[0]], hasText) ||
				slices.ContainsFunc(sides[1].lines[c.start[1]:c.end[1]], hasText)
		})
	})
}

func (d *differ) printLines(mark string, lines []string) {
	for _, line := range lines {
		d.Print(mark)
		if d.Print(line); !strings.HasSuffix(line, "\n") {
			d.Print("\n\\ No newline at end of file\n")
		}
	}
}

func (d *differ) print(sides *[2]side, labels []string, hunks [][]change) {
	before, after, context := sides[0].lines, sides[1].lines, d.context()
	if context < 0 {
		for _, hunk := range hunks {
			d.printPlain(before, after, hunk[0])
		}
		return
	}
	for i, mark := range []string{"--- ", "+++ "} {
		if i >= len(d.o.All("L")) {
			if strings.Contains(labels[i], " ") {
				labels[i] = strconv.Quote(labels[i])
			}
			labels[i] += format.Time(d.Budget, sides[i].ModTime.In(format.Zone(d.Process)), "\t%F %T.%N %z")
		}
		d.Println(mark + labels[i])
	}
	for _, hunk := range hunks {
		first, last := hunk[0], hunk[len(hunk)-1]
		lead, trail := min(context, first.start[0]), min(context, len(before)-last.end[0])
		d.Printf("@@ -%s +%s @@\n", unifiedRange(first.start[0]-lead, last.end[0]+trail),
			unifiedRange(first.start[1]-lead, last.end[1]+trail))
		at := first.start[0] - lead
		for _, c := range hunk {
			d.printLines(" ", before[at:c.start[0]])
			d.printLines("-", before[c.start[0]:c.end[0]])
			d.printLines("+", after[c.start[1]:c.end[1]])
			at = c.end[0]
		}
		d.printLines(" ", before[at:at+trail])
	}
}

func unifiedRange(start, end int) string {
	switch end - start {
	case 0:
		return strconv.Itoa(start) + ",0"
	case 1:
		return strconv.Itoa(end)
	}
	return strconv.Itoa(start+1) + "," + strconv.Itoa(end-start)
}

func (d *differ) printPlain(before, after []string, c change) {
	span := func(side int) string {
		if c.end[side]-c.start[side] < 2 {
			return strconv.Itoa(c.end[side])
		}
		return strconv.Itoa(c.start[side]+1) + "," + strconv.Itoa(c.end[side])
	}
	verb := "c"
	if c.start[0] == c.end[0] {
		verb = "a"
	} else if c.start[1] == c.end[1] {
		verb = "d"
	}
	d.Println(span(0) + verb + span(1))
	if d.printLines("< ", before[c.start[0]:c.end[0]]); verb == "c" {
		d.Println("---")
	}
	d.printLines("> ", after[c.start[1]:c.end[1]])
}

func compareBytes(p *proc.Process) {
	p.Failure = 2
	o := p.Options("s|silent|quiet")
	names := append(p.Expect(o, 1, 2), "-")[:2]
	var inputs [2]*proc.Scanner
	for i, name := range names {
		file, err := p.Open(name)
		if err != nil && o.Has("s") {
			panic(proc.Exit(2))
		} else if err != nil {
			p.Fatal("%s: %v", name, err)
		}
		inputs[i] = file.Scanner('\n')
	}
	offset, line := 0, 1
	for inputs[0].More() && inputs[1].More() {
		a, b, equal := inputs[0].Pending(), inputs[1].Pending(), 0
		size := min(len(a), len(b))
		if a[:size] == b[:size] {
			equal = size
		}
		for equal < size && a[equal] == b[equal] {
			equal++
		}
		if offset, line = offset+equal, line+strings.Count(a[:equal], "\n"); equal < size {
			if p.Status = 1; !o.Has("s") {
				p.Printf("%s %s differ: byte %d, line %d\n", names[0], names[1], offset+1, line)
			}
			return
		}
		inputs[0].Consume(size)
		inputs[1].Consume(size)
	}
	for i, input := range inputs {
		if input.More() {
			if p.Status = 1; !o.Has("s") {
				p.Note("EOF on %s after byte %d", names[1-i], offset)
			}
		}
	}
}
