package text

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

type searcher struct {
	*proc.Process
	o         *proc.Options
	pattern   *regex.Regexp
	wildcards regex.Cache
	end       byte
	// report is the flag that replaces the usual output (q, l, L or c), or "".
	report                                  string
	invert, only, numbered, offsets, titled bool
	before, after, most                     int
	separator                               string
	matched, printed                        bool
}

func grep(p *proc.Process) {
	p.Failure = 2
	o := p.Options("# E|extended-regexp F|fixed-strings G|basic-regexp P|perl-regexp e|regexp= f|file= " +
		"i|y|ignore-case label= " +
		"v|invert-match w|word-regexp x|line-regexp c|count l|files-with-matches L|files-without-match m|max-count= " +
		"o|only-matching q|quiet|silent s|no-messages b|byte-offset H|with-filename h|no-filename n|line-number " +
		"A|after-context= B|before-context= C|context= r|recursive R|dereference-recursive include= exclude= " +
		"exclude-dir= a|text I binary-files= z|null-data Z|null color|colour? line-buffered U no-group-separator " +
		"group-separator=")
	if o.Value("color", "") == "always" {
		p.LacksFlag("--color=always")
	}
	patterns, names := o.All("e"), o.Operands
	if !o.Has("e", "f") {
		patterns, names = p.Expect(o, 1, -1)[:1], names[1:]
	}
	var alternatives []string
	for _, pattern := range patterns {
		alternatives = append(alternatives, p.SplitLines(pattern+"\n", '\n')...)
	}
	for _, name := range o.All("f") {
		alternatives = append(alternatives, p.SplitLines(p.MustRead(name), '\n')...)
	}
	dialect := o.Last("E", "F", "G", "P")
	if dialect == "" {
		dialect = strings.ToUpper(p.Name[:1])
	}
	context := o.Value(o.Last("C", "#"), "0")
	s := searcher{
		Process: p, o: o, end: o.LineEnd("z"), invert: o.Has("v"), only: o.Has("o"), numbered: o.Has("n"),
		offsets: o.Has("b"), before: p.Int(o.Value("B", context)), after: p.Int(o.Value("A", context)),
		most: math.MaxInt,
	}
	s.pattern = regex.MustCompile(p, regex.Options{
		Dialect:    map[string]regex.Dialect{"E": regex.Extended, "F": regex.Fixed, "P": regex.Perl}[dialect],
		IgnoreCase: o.Has("i"), Word: o.Has("w"), Whole: o.Has("x"), Lines: true, LineEnd: s.end,
	}, alternatives...)
	for _, report := range []string{o.Last("c"), o.Last("l", "L"), o.Last("q")} {
		if report != "" {
			s.report = report
		}
	}
	if o.Has("m") {
		s.most = p.Int(o.Value("m", ""))
	}
	if o.Has("A", "B", "C", "#") && !o.Has("no-group-separator") {
		s.separator = o.Value("group-separator", "--") + "\n"
	}
	if len(names) == 0 && o.Has("r", "R") {
		s.titled = o.Last("H", "h") != "h"
		s.searchFolder("", 0)
	} else if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		recursive := o.Has("r", "R") && p.IsDir(name)
		if s.titled = o.Last("H", "h") == "H" || !o.Has("h") && (len(names) > 1 || recursive); recursive {
			s.searchFolder(name, 0)
		} else {
			s.searchFile(name)
		}
	}
	if !s.matched {
		p.Status = max(p.Status, 1)
	}
}

func (s *searcher) fail(name string, err error) {
	if s.Status = 2; !s.o.Has("s") {
		s.Warn("%s: %v", name, err)
	}
}

func (s *searcher) nameMatches(pattern, name string) bool {
	w := regex.Wildcard{Pattern: strings.TrimSuffix(pattern, "/")}
	return s.wildcards.Matches(s.Budget, w, path.Base(name))
}

func (s *searcher) searchFolder(dir string, links int) {
	if dir != "" && slices.ContainsFunc(s.o.All("exclude-dir"), func(w string) bool { return s.nameMatches(w, dir) }) {
		return
	}
	defer s.Release(s.Mark())
	entries, err := s.ReadDir(proc.Join(dir, "."))
	if err != nil {
		s.fail(dir, err)
	}
	for _, entry := range entries {
		switch name, link := proc.Join(dir, entry.Name), entry.Type&fs.ModeSymlink != 0; {
		case entry.IsDir():
			s.searchFolder(name, links)
		case link && s.o.Has("R") && s.IsDir(name):
			if links < 8 {
				s.searchFolder(name, links+1)
			}
		case entry.Type.IsRegular() || link && s.o.Has("R"):
			s.searchFile(name)
		}
	}
}

// wanted applies --include and --exclude: the last that matches decides.
func (s *searcher) wanted(name string) bool {
	wanted := true
	for _, option := range slices.Backward(s.o.List) {
		if option.Name == "include" || option.Name == "exclude" {
			if s.nameMatches(option.Value, name) {
				return option.Name == "include"
			}
			wanted = option.Name == "exclude"
		}
	}
	return wanted
}

func (s *searcher) searchFile(name string) {
	if name != "-" && !s.wanted(name) {
		return
	}
	file, err := s.Open(name)
	if err != nil {
		s.fail(name, err)
		return
	}
	defer file.Close()
	if s.report == "" && file.IsOutput() {
		s.Warn("%s: input file is also the output", name)
		return
	}
	if name == "-" {
		name = s.o.Value("label", "(standard input)")
	}
	f := fileSearch{searcher: s, name: name, lastPrinted: -1}
	f.run(file)
	s.matched = s.matched || f.count > 0
	switch {
	case s.report == "q" && s.matched:
		panic(proc.Exit(0))
	case s.report == "l" && f.count > 0, s.report == "L" && f.count == 0:
		s.PrintLine(name, s.o.LineEnd("Z"))
	case s.report == "c":
		f.printName(':')
		s.Printf("%d\n", f.count)
	}
}

// fileSearch is the search of one file. number and offset are those of the next line, from 0.
type fileSearch struct {
	*searcher
	name                  string
	count, number, offset int
	lastPrinted           int
	// trailing is how many more lines are context, and leading the latest lines that were not printed.
	trailing     int
	leading      []string
	binary, done bool
}

func (f *fileSearch) run(file *proc.File) {
	scanner := file.Scanner(f.end)
	defer scanner.Close()
	defer f.forget(0)
	mode := f.o.Value("binary-files", "")
	asText := f.o.Has("a", "z") || mode == "text"
	for f.done = f.most == 0; !f.done; {
		block, ok := scanner.Block()
		if !ok {
			return
		}
		if f.binary = f.binary || !asText && strings.IndexByte(block, 0) >= 0; f.binary &&
			(f.o.Has("I") || mode == "without-match") {
			return
		}
		for block != "" && !f.done {
			start, end := f.pattern.FindLine(block)
			if start < 0 {
				f.lines(block, f.invert)
				break
			}
			end = min(end+1, len(block))
			f.lines(block[:start], f.invert)
			f.lines(block[start:end], !f.invert)
			block = block[end:]
		}
	}
}

// lines takes a run of lines, all of which are selected or not.
func (f *fileSearch) lines(text string, selected bool) {
	for text != "" && !f.done {
		if !selected && f.trailing == 0 && f.before == 0 {
			if f.offset += len(text); f.numbered || f.separator != "" {
				f.number += strings.Count(text, string(f.end))
			}
			return
		}
		line := text
		if i := strings.IndexByte(text, f.end); i >= 0 {
			line, text = text[:i], text[i+1:]
		} else {
			text = ""
		}
		switch f.Burn(4); {
		case selected && f.count < f.most:
			f.selected(line)
		case f.trailing > 0:
			f.trailing--
			f.printLine(line, f.number, f.offset, '-')
		case f.before > 0:
			f.Keep(len(line) + 32)
			f.leading = append(f.leading, strings.Clone(line))
			f.forget(f.before)
		}
		f.number, f.offset = f.number+1, f.offset+len(line)+1
		f.done = f.done || f.count == f.most && f.trailing == 0
	}
}

func (f *fileSearch) forget(keep int) {
	for ; len(f.leading) > keep; f.leading = f.leading[1:] {
		f.Keep(-len(f.leading[0]) - 32)
	}
}

func (f *fileSearch) selected(line string) {
	if f.count++; f.report != "" {
		f.done = f.report != "c"
		return
	}
	if f.binary {
		f.Note("%s: binary file matches", f.name)
		f.done = true
		return
	}
	offset := f.offset
	for _, earlier := range f.leading {
		offset -= len(earlier) + 1
	}
	for i, earlier := range f.leading {
		f.printLine(earlier, f.number-len(f.leading)+i, offset, '-')
		offset += len(earlier) + 1
	}
	f.forget(0)
	f.printLine(line, f.number, f.offset, ':')
	f.trailing = f.after
}

func (f *fileSearch) printName(mark byte) {
	if f.titled {
		if f.o.Has("Z") {
			mark = 0
		}
		f.PrintLine(f.name, mark)
	}
}

func (f *fileSearch) printLine(line string, number, offset int, mark byte) {
	if f.separator != "" && f.printed && (f.lastPrinted < 0 || number != f.lastPrinted+1) {
		f.Print(f.separator)
	}
	f.printed, f.lastPrinted = true, number
	emit := func(text string, offset int) {
		if f.printName(mark); f.numbered {
			f.PrintLine(strconv.Itoa(number+1), mark)
		}
		if f.offsets {
			f.PrintLine(strconv.Itoa(offset), mark)
		}
		f.PrintLine(text, f.end)
	}
	if !f.only {
		emit(line, offset)
	} else if mark == ':' {
		for match := range f.pattern.All(line) {
			if match[1] > match[0] {
				emit(line[match[0]:match[1]], offset+match[0])
			}
		}
	}
}
