package text

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/sorting"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// parseRanges reads a list such as 1,3-5,7- into sorted ranges that do not overlap, from 0 and without their end.
func parseRanges(p *proc.Process, list string, complement bool) (ranges [][2]int) {
	var given [][2]int
	for item := range strings.SplitSeq(strings.ReplaceAll(list, " ", ","), ",") {
		p.Hold(64)
		low, high, dashed := strings.Cut(item, "-")
		r := [2]int{p.Int(cmp.Or(low, "1")) - 1, math.MaxInt}
		if !dashed {
			r[1] = r[0] + 1
		} else if high != "" {
			r[1] = p.Int(high)
		}
		if r[0] < 0 || r[1] <= r[0] || low+high == "" {
			p.Fatal("invalid range '%s': positions are numbered from 1", item)
		}
		given = append(given, r)
	}
	sorting.Stable(given, func(a, b [2]int) int { return a[0] - b[0] })
	covered := 0
	for _, r := range given {
		switch {
		case complement && r[0] > covered:
			ranges = append(ranges, [2]int{covered, r[0]})
		case complement:
		case r[0] < covered:
			ranges[len(ranges)-1][1] = max(covered, r[1])
		default:
			ranges = append(ranges, r)
		}
		covered = max(covered, r[1])
	}
	if complement && covered < math.MaxInt {
		ranges = append(ranges, [2]int{covered, math.MaxInt})
	}
	return ranges
}

// cut counts bytes for -c too, as GNU's does.
func cut(p *proc.Process) {
	o := p.Options("b|c|bytes|characters= f|fields= d|delimiter= s|only-delimited complement output-delimiter= " +
		"z|zero-terminated n")
	unit, delimiter, end := o.Last("b", "f"), cmp.Or(o.Value("d", "\t"), "\x00"), o.LineEnd("z")
	if unit == "" {
		p.Fatal("you must specify a list of bytes, characters, or fields")
	}
	if len(delimiter) != 1 {
		p.Fatal("the delimiter must be a single character")
	}
	ranges := parseRanges(p, o.Value(unit, ""), o.Has("complement"))
	joiner, onlyDelimited := o.Value("output-delimiter", map[string]string{"f": delimiter}[unit]), o.Has("s")
	p.EachInput(o.Operands, func(file *proc.File) {
		for line := range file.Lines(end) {
			gap := ""
			switch {
			case unit == "b":
				for i := 0; i < len(ranges) && ranges[i][0] < len(line); i++ {
					p.Print(gap)
					p.Print(line[ranges[i][0]:min(ranges[i][1], len(line))])
					gap = joiner
				}
			case strings.Contains(line, delimiter):
				for index, left, more := 0, ranges, true; more && len(left) > 0; index++ {
					var field string
					p.Burn(2)
					if field, line, more = strings.Cut(line, delimiter); index >= left[0][0] {
						p.Print(gap)
						p.Print(field)
						gap = joiner
					}
					if index+1 == left[0][1] {
						left = left[1:]
					}
				}
			case onlyDelimited:
				continue
			default:
				p.Print(line)
			}
			p.PrintLine("", end)
		}
	})
}

func paste(p *proc.Process) {
	o := p.Options("d|delimiters= s|serial z|zero-terminated")
	list, _ := format.Unescape(p.Budget, o.Value("d", "\t"), format.Printf)
	p.Hold(16 * len(list))
	delimiters, end := strings.Split(cmp.Or(list, "\x00"), ""), o.LineEnd("z")
	separate := func(column int) {
		if column > 0 {
			p.Print(strings.Trim(delimiters[(column-1)%len(delimiters)], "\x00"))
		}
	}
	if o.Has("s") {
		p.EachInput(o.Operands, func(file *proc.File) {
			column := 0
			for line := range file.Lines(end) {
				separate(column)
				p.Print(line)
				column++
			}
			p.PrintLine("", end)
		})
		return
	}
	input := p.MustOpen("-").Scanner(end)
	columns := []*proc.Scanner{input}
	for i, name := range o.Operands {
		if columns = append(columns[:i], input); name != "-" {
			columns[i] = p.MustOpen(name).Scanner(end)
		}
	}
	for slices.ContainsFunc(columns, (*proc.Scanner).More) {
		for i, s := range columns {
			line, _ := s.Line()
			separate(i)
			p.Print(line)
		}
		p.PrintLine("", end)
	}
}

func uniq(p *proc.Process) {
	o := p.Options("c|count d|repeated D u|unique i|ignore-case f|skip-fields= s|skip-chars= w|check-chars= " +
		"z|zero-terminated")
	operands, end := append(p.Expect(o, 0, 2), "-", "-"), o.LineEnd("z")
	input := p.MustOpen(operands[0])
	if operands[1] != "-" {
		output, err := p.Create(operands[1])
		if err != nil {
			p.Fatal("%s: %v", operands[1], err)
		}
		p.Stdout = output.Writer()
	}
	fields, chars, width := p.Int(o.Value("f", "0")), p.Int(o.Value("s", "0")), p.Int(o.Value("w", "9999999999"))
	key := func(line string) string {
		for i := 0; i < fields && line != ""; i++ {
			p.Burn(1)
			line = line[fieldEnd(line, 0, ""):]
		}
		line = line[min(chars, len(line)):]
		return line[:min(width, len(line))]
	}
	counted, repeated, all, single, ignoreCase := o.Has("c"), o.Has("d"), o.Has("D"), o.Has("u"), o.Has("i")
	previous, count := proc.Buffer{Budget: p.Budget}, 0
	finish := func() {
		if count == 0 || all || repeated && count == 1 || single && count > 1 {
			return
		}
		if counted {
			p.Printf("%7d ", count)
		}
		p.PrintLine(previous.View(), end)
	}
	for line := range input.Lines(end) {
		a, b := key(previous.View()), key(line)
		if count == 0 || a != b && (!ignoreCase || !strings.EqualFold(a, b)) {
			finish()
			previous.Reset()
			previous.Add(line)
			count = 0
		}
		if count++; all && count == 2 {
			p.PrintLine(previous.View(), end)
		}
		if all && count > 1 {
			p.PrintLine(line, end)
		}
	}
	finish()
}

func comm(p *proc.Process) {
	o := p.Options("1 2 3 nocheck-order output-delimiter=")
	names := p.Expect(o, 2, 2)
	sides := [2][]string{p.SplitLines(p.MustRead(names[0]), '\n'), p.SplitLines(p.MustRead(names[1]), '\n')}
	unpaired, checked := false, [2]bool{o.Has("nocheck-order"), o.Has("nocheck-order")}
	for len(sides[0])+len(sides[1]) > 0 {
		column := 2
		if len(sides[1]) == 0 || len(sides[0]) > 0 && sides[0][0] < sides[1][0] {
			column = 0
		} else if len(sides[0]) == 0 || sides[1][0] < sides[0][0] {
			column = 1
		}
		if p.Burn(20); !o.Has("123"[column : column+1]) {
			for before := range column {
				if !o.Has("12"[before : before+1]) {
					p.Print(o.Value("output-delimiter", "\t"))
				}
			}
			p.Println(sides[column%2][0])
		}
		unpaired = unpaired || column < 2
		for i, lines := range sides {
			if column != i && column != 2 {
				continue
			}
			if sides[i] = lines[1:]; unpaired && !checked[i] && len(lines) > 1 && lines[1] < lines[0] {
				p.Warn("file %d is not in sorted order", i+1)
				checked[i] = true
			}
		}
	}
}

func splitFields(p *proc.Process, line, separator string) []string {
	p.Hold(64)
	all, fields := strings.FieldsSeq(line), []string(nil)
	if separator != "" {
		all = strings.SplitSeq(line, separator)
	}
	for field := range all {
		p.Hold(48)
		fields = p.Push(fields, field)
	}
	return fields
}

// joinPrinter returns what prints a row of one side with its match, which may be nil. Both start with their key.
func joinPrinter(p *proc.Process, o *proc.Options, keys [2]int) func(side int, row, match []string) {
	chosen := splitFields(p, strings.ReplaceAll(strings.Join(o.All("o"), " "), ",", " "), "")
	return func(side int, row, match []string) {
		fields := slices.Concat(row, match[min(len(match), 1):])
		if o.Has("o") {
			fields = make([]string, len(chosen))
		}
		for i, name := range chosen {
			file, number, _ := strings.Cut(name, ".")
			if p.Burn(10); name == "0" {
				fields[i] = row[0]
				continue
			} else if file != "1" && file != "2" {
				p.LacksFlag("-o " + name)
			}
			from, key, at := match, keys[file[0]-'1'], max(p.Int(number), 1)-1
			if int(file[0]-'1') == side {
				from = row
			}
			if at <= key {
				at = (at + 1) % (key + 1)
			}
			if at < len(from) {
				fields[i] = from[at]
			}
		}
		for i, field := range fields {
			if i > 0 {
				p.Print(cmp.Or(o.Value("t", ""), " "))
			}
			p.Print(cmp.Or(field, o.Value("e", "")))
		}
		p.Print("\n")
	}
}

func join(p *proc.Process) {
	o := p.Options("t= 1= 2= j= a= v= o= e= header nocheck-order")
	separator := o.Value("t", "")
	var sides [2][][]string
	var keys [2]int
	for i, name := range p.Expect(o, 2, 2) {
		key := max(p.Int(o.Value("12"[i:i+1], o.Value("j", "1"))), 1) - 1
		keys[i] = key
		for _, line := range p.SplitLines(p.MustRead(name), '\n') {
			// The key is moved to the front, where it is printed.
			row := splitFields(p, line, separator)
			if key < len(row) {
				row = slices.Concat(row[key:key+1], row[:key], row[key+1:])
			} else {
				row = slices.Insert(row, 0, "")
			}
			sides[i] = append(sides[i], row)
		}
	}
	emit := joinPrinter(p, o, keys)
	if o.Has("header") && len(sides[0]) > 0 && len(sides[1]) > 0 {
		emit(0, sides[0][0], sides[1][0])
		sides[0], sides[1] = sides[0][1:], sides[1][1:]
	}
	unpaired := append(o.All("a"), o.All("v")...)
	for checked := o.Has("nocheck-order"); len(sides[0])+len(sides[1]) > 0; {
		least := 0
		if len(sides[0]) == 0 || len(sides[1]) > 0 && sides[1][0][0] < sides[0][0][0] {
			least = 1
		}
		var groups [2][][]string
		key := sides[least][0][0]
		for i, rows := range sides {
			n := 0
			for n < len(rows) && rows[n][0] == key {
				n++
			}
			if groups[i], sides[i] = rows[:n], rows[n:]; !checked && len(groups[least]) > 0 && n > 0 && n < len(rows) &&
				rows[n][0] < key && len(sides[1-i]) > 0 {
				p.Warn("input is not in sorted order")
				checked = true
			}
		}
		for _, row := range groups[least] {
			if p.Burn(20); len(groups[1-least]) == 0 && slices.Contains(unpaired, "12"[least:least+1]) {
				emit(least, row, nil)
			}
			for _, other := range groups[1-least] {
				if p.Burn(20); !o.Has("v") {
					emit(least, row, other)
				}
			}
		}
	}
}

func column(p *proc.Process) {
	o := p.Options("t|table s|separator= o|output-separator=")
	if separator := o.Value("s", ""); !o.Has("t") || format.Length(p.Budget, separator) > 1 {
		p.Lacks("column without -t, or with several separators")
	}
	var rows [][]string
	var widths []int
	p.EachInput(o.Operands, func(file *proc.File) {
		for _, line := range p.SplitLines(file.ReadAll(), '\n') {
			if strings.TrimSpace(line) == "" {
				continue
			}
			row := splitFields(p, line, o.Value("s", ""))
			if rows = append(rows, row); len(row) > len(widths) {
				widths = proc.Enlarge(p.Budget, widths, len(row))[:len(row)]
			}
			for i, cell := range row {
				widths[i] = max(widths[i], format.Length(p.Budget, cell))
			}
		}
	})
	for _, row := range rows {
		for i, width := range widths {
			cell := ""
			if i < len(row) {
				cell = row[i]
			}
			if p.Print(cell); i+1 < len(widths) {
				p.Print(strings.Repeat(" ", width-format.Length(p.Budget, cell)) + o.Value("o", "  "))
			}
		}
		p.Print("\n")
	}
}
