// Package sed is the command sed, with GNU's extensions. The script is parsed into a flat list of commands, in
// which blocks and branches are jumps.
package sed

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

type editor struct {
	*proc.Process
	commands []*command
	quiet    bool
	end      byte

	// waiting names the inputs that have not been opened. file and scanner are nil between two.
	waiting []string
	file    *proc.File
	scanner *proc.Scanner
	name    string
	line    int
	// ended and holdEnded say that the line in each space had its end, and owed that the output lacks one.
	ended, holdEnded, owed bool

	pattern, hold, spare proc.Buffer
	// appended has the commands a, r and R that are due at the end of the cycle.
	appended           []*command
	replaced, quitting bool
	lastRegexp         *regex.Regexp
	outputs            map[string]*proc.File
	inputs             map[string]*proc.Scanner
}

// Command runs sed.
func Command(p *proc.Process) {
	o := p.Options("n|quiet|silent e|expression= f|file= E|r|regexp-extended i|in-place? s|separate z|null-data " +
		"u|unbuffered follow-symlinks")
	var parts []string
	for _, option := range o.List {
		switch option.Name {
		case "e":
			parts = append(parts, option.Value)
		case "f":
			parts = append(parts, strings.TrimSuffix(p.MustRead(option.Value), "\n"))
		}
	}
	names := o.Operands
	if len(parts) == 0 {
		parts, names = p.Expect(o, 1, -1)[:1], names[1:]
	}
	source := strings.Join(parts, "\n")
	script := parser{Process: p, source: source, rest: source}
	if o.Has("E") {
		script.dialect = regex.Extended
	}
	empty := proc.Buffer{Budget: p.Budget}
	e := editor{
		Process: p, commands: script.script(), quiet: o.Has("n") || strings.HasPrefix(source, "#n\n"),
		end: o.LineEnd("z"), pattern: empty, hold: empty, spare: empty, holdEnded: true,
		outputs: map[string]*proc.File{}, inputs: map[string]*proc.Scanner{},
	}
	defer e.closeInput()
	e.createOutputs()
	switch {
	case len(names) == 0 && o.Has("i"):
		p.Fatal("no input files")
	case len(names) == 0:
		e.edit("-")
	case !o.Has("i", "s"):
		e.edit(names...)
	}
	for i := 0; i < len(names) && o.Has("i", "s") && !e.quitting; i++ {
		if o.Has("i") {
			e.editInPlace(names[i], o.Value("i", ""), o.Has("follow-symlinks"))
		} else {
			e.edit(names[i])
		}
	}
}

func (e *editor) createOutputs() {
	for _, c := range e.commands {
		if strings.IndexByte("wWs", c.name) >= 0 && c.text != "" && e.outputs[c.text] == nil {
			file, err := e.Create(c.text)
			if err != nil {
				e.Failure = 4
				e.Fatal("couldn't open file %s: %v", c.text, err)
			}
			e.outputs[c.text] = file
		}
	}
}

// editInPlace keeps the result in memory, so that a run that is stopped leaves the file as it was.
func (e *editor) editInPlace(name, suffix string, follow bool) {
	info, err := e.Stat(name)
	if e.Failure = 2; err != nil {
		e.Warn("can't read %s: %v", name, err)
		return
	}
	if e.Failure = 4; !info.Mode.IsRegular() {
		e.Warn("couldn't edit %s: not a regular file", name)
		return
	}
	result, stdout, status := proc.Buffer{Budget: e.Budget}, e.Stdout, e.Status
	defer result.Free()
	e.Flush()
	e.Stdout, e.Status, e.owed = &result, 0, false
	e.edit(name)
	e.Flush()
	unread := e.Status != 0 && !e.quitting
	if e.Stdout, e.Status = stdout, max(e.Status, status); unread {
		return
	}
	if resolved, err := e.FS().Realpath(e.Path(name)); follow && err == nil {
		name = resolved
	}
	switch own, _ := e.Lstat(name); {
	case strings.Contains(suffix, "*"):
		dir, base := path.Split(name)
		err = e.FS().Rename(e.Path(name), e.Path(dir+strings.ReplaceAll(suffix, "*", base)))
	case suffix != "":
		err = e.FS().Rename(e.Path(name), e.Path(name+suffix))
	case !own.Mode.IsRegular() || own.Links > 1 || own.Mode&0o200 == 0:
		err = e.FS().Unlink(e.Path(name)) // GNU's sed makes a new file.
	}
	var file *proc.File
	if err == nil {
		file, err = e.OpenFile(name, proc.Overwrite, info.Mode.Perm())
	}
	if e.Failure = 4; err != nil {
		e.Fatal("couldn't edit %s: %v", name, err)
	}
	file.Print(result.View())
	_ = file.Close()
}

func (e *editor) closeInput() {
	if e.file != nil {
		e.scanner.Close()
		_ = e.file.Close()
		e.file = nil
	}
}

// more reports whether a line is left in any of the inputs.
func (e *editor) more() bool {
	for e.file == nil || !e.scanner.More() {
		if e.closeInput(); len(e.waiting) == 0 {
			return false
		}
		file, err := e.Open(e.waiting[0])
		if err != nil {
			e.Note("can't read %s: %v", e.waiting[0], err)
			e.Status = 2
		} else {
			e.file, e.scanner = file, file.Scanner(e.end)
		}
		e.waiting = e.waiting[1:]
	}
	return true
}

// read adds the next line, of which there must be one, to the pattern space.
func (e *editor) read() {
	line, _ := e.scanner.Line()
	e.pattern.Add(line)
	e.name, e.ended, e.line = e.file.Name, e.scanner.Ended, e.line+1
}

func (e *editor) edit(names ...string) {
	defer e.closeInput()
	e.waiting, e.line = names, 0
	for _, c := range e.commands {
		c.inRange, c.lastLine = c.from.kind == '#' && c.from.line == 0 && c.from.step == 0, 0
	}
	for again := false; !e.quitting && (again || e.more()); e.flushAppended() {
		if !again {
			e.pattern.Reset()
			e.read()
			e.replaced = false
		}
		ending := e.cycle()
		if again = ending == restarted; ending == finished && !e.quiet {
			e.printPattern()
		}
	}
}

// put prints text, after the end that the line before it lacked.
func (e *editor) put(text string) {
	if e.owed {
		e.owed = false
		e.PrintLine("", e.end)
	}
	e.Print(text)
}

func (e *editor) putLine(text string) {
	e.put(text)
	e.PrintLine("", e.end)
}

func (e *editor) printPattern() {
	if e.put(e.pattern.View()); e.ended {
		e.PrintLine("", e.end)
	}
	e.owed = !e.ended
}

func (e *editor) flushAppended() {
	for _, c := range e.appended {
		switch e.Keep(-16); c.name {
		case 'a':
			e.put(c.text)
		case 'r':
			if file, err := e.Open(c.text); err == nil {
				for chunk := range file.Chunks {
					e.put(chunk)
				}
				_ = file.Close()
			}
		default:
			e.putLineOf(c.text)
		}
	}
	e.appended = e.appended[:0]
}

func (e *editor) putLineOf(name string) {
	if e.inputs[name] == nil {
		file, err := e.Open(name)
		if err != nil {
			return
		}
		e.inputs[name] = file.Scanner(e.end)
	}
	if line, ok := e.inputs[name].Line(); ok && e.inputs[name].Ended {
		e.putLine(line)
	} else if ok {
		e.put(line)
	}
}

func (e *editor) use(r *regex.Regexp) *regex.Regexp {
	if r != nil {
		e.lastRegexp = r
	} else if e.lastRegexp == nil {
		e.Fatal("no previous regular expression")
	}
	return e.lastRegexp
}

func (e *editor) matches(a *address) bool {
	switch {
	case a.kind == '$':
		return !e.more()
	case a.kind == '/':
		return e.use(a.regexp).Match(e.pattern.View())
	case a.step > 0:
		return e.line >= a.line && (e.line-a.line)%a.step == 0
	}
	return a.kind == 0 || e.line == a.line
}

func (e *editor) selects(c *command) bool {
	counted := c.to.kind != '/' && c.to.kind != '$' && c.to.step == 0
	switch {
	case c.to.kind == 0:
		return e.matches(&c.from)
	case c.inRange && !counted:
		c.inRange = !e.matches(&c.to)
		return true
	case c.inRange && (e.line <= c.lastLine || c.to.kind != '#'):
		c.inRange = e.line < c.lastLine
		return true
	}
	// A range that starts at a line which was passed over, by n or d say, still has its other lines.
	late := c.from.kind == '#' && c.from.step == 0 && c.from.line > 0 && e.line > c.from.line && c.lastLine == 0 &&
		(c.to.kind != '#' || e.line <= c.to.line)
	if c.inRange = false; !late && !e.matches(&c.from) {
		return false
	}
	switch c.lastLine = max(c.to.line, 1); c.to.kind {
	case '+':
		c.lastLine = e.line + c.to.line
	case '~':
		c.lastLine *= (e.line + c.lastLine - 1) / c.lastLine
	}
	c.inRange = counted && e.line < c.lastLine || !counted && (c.to.kind == '/' || !e.matches(&c.to))
	return true
}

// ending is how a cycle ends.
type ending uint8

const (
	finished ending = iota
	deleted
	restarted
)

func (e *editor) cycle() ending {
	for next := 0; next < len(e.commands); {
		c := e.commands[next]
		e.Burn(3)
		if next++; e.selects(c) == c.negated {
			if c.name == '{' {
				next = c.number
			}
			continue
		}
		switch c.name {
		case 'b':
			next = c.number
		case 't', 'T':
			if e.replaced == (c.name == 't') {
				next = c.number
			}
			e.replaced = false
		case 'c':
			if !c.inRange || c.negated {
				e.put(c.text)
			}
			return deleted
		case 'd':
			return deleted
		case 'D':
			_, rest, found := strings.Cut(e.pattern.View(), string(e.end))
			if !found {
				return deleted
			}
			e.spare.Reset()
			e.spare.Add(rest)
			e.pattern, e.spare = e.spare, e.pattern
			return restarted
		case 'n', 'N':
			if !e.more() {
				return finished
			}
			e.advance(c.name == 'N')
		case 'q', 'Q':
			if e.quitting, e.Status = true, max(e.Status, c.number&0xff); c.name == 'Q' {
				return deleted
			}
			return finished
		default:
			e.perform(c)
		}
	}
	return finished
}

func (e *editor) advance(joins bool) {
	if joins {
		e.pattern.AddByte(e.end)
	} else {
		if !e.quiet {
			e.printPattern()
		}
		e.pattern.Reset()
	}
	e.flushAppended()
	e.read()
}

// perform runs a command after which the next one follows.
func (e *editor) perform(c *command) {
	switch c.name {
	case 's':
		e.substitute(c)
	case 'p':
		e.printPattern()
	case 'P':
		if first, _, found := strings.Cut(e.pattern.View(), string(e.end)); found {
			e.putLine(first)
		} else {
			e.printPattern()
		}
	case 'w':
		e.write(c.text, e.pattern.View(), e.ended)
	case 'W':
		first, _, _ := strings.Cut(e.pattern.View(), string(e.end))
		e.write(c.text, first, true)
	case 'i':
		e.put(c.text)
	case 'a', 'r', 'R':
		e.Keep(16)
		e.appended = append(e.appended, c)
	case '=':
		e.put(strconv.Itoa(e.line) + "\n")
	case 'F':
		e.putLine(e.name)
	case 'l':
		e.list(c.number)
	case 'g', 'G':
		e.transfer(&e.pattern, &e.hold, c.name == 'G')
		e.ended = c.name == 'g' && e.holdEnded || c.name == 'G' && e.ended
	case 'h', 'H':
		e.transfer(&e.hold, &e.pattern, c.name == 'H')
		e.holdEnded = c.name == 'h' && e.ended || c.name == 'H' && e.holdEnded
	case 'x':
		e.pattern, e.hold, e.ended, e.holdEnded = e.hold, e.pattern, e.holdEnded, e.ended
	case 'z':
		e.pattern.Reset()
	case 'y':
		e.spare.Reset()
		for text := e.pattern.View(); text != ""; {
			_, size := utf8.DecodeRuneInString(text)
			char, found := c.mapping[text[:size]]
			if e.Burn(4); !found {
				char = text[:size]
			}
			e.spare.Add(char)
			text = text[size:]
		}
		e.pattern, e.spare = e.spare, e.pattern
	}
}

func (e *editor) transfer(to, from *proc.Buffer, appends bool) {
	if appends {
		to.AddByte(e.end)
	} else {
		to.Reset()
	}
	to.Add(from.View())
}

func (e *editor) write(name, text string, ended bool) {
	if e.outputs[name].Print(text); ended {
		e.outputs[name].Print(string(e.end))
	}
}

func (e *editor) list(width int) {
	column := 0
	for _, c := range e.pattern.Bytes {
		shown := string(rune(c))
		if i := strings.IndexByte("\\\a\b\f\n\r\t\v", c); i >= 0 {
			shown = `\` + `\abfnrtv`[i:i+1]
		} else if c < ' ' || c > '~' {
			shown = fmt.Sprintf(`\%03o`, c)
		}
		if column += len(shown); column >= width && width > 1 {
			e.put("\\\n")
			column = len(shown)
		}
		e.put(shown)
	}
	e.put("$\n")
}

func (e *editor) substitute(c *command) {
	text, done, count := e.pattern.View(), 0, 0
	e.spare.Reset()
	for match := range e.use(c.regexp).All(text) {
		if count++; count < c.number {
			continue
		}
		e.spare.Add(text[done:match[0]])
		e.expand(c.replacement, text, match)
		if done = match[1]; !c.global {
			break
		}
	}
	if count < c.number {
		return
	}
	e.spare.Add(text[done:])
	if e.pattern, e.spare, e.replaced = e.spare, e.pattern, true; c.prints {
		e.printPattern()
	}
	if c.text != "" {
		e.write(c.text, e.pattern.View(), e.ended)
	}
}

func (e *editor) expand(replacement []piece, subject string, match []int) {
	var lasting, once byte
	for _, part := range replacement {
		text := part.text
		switch at := 2 * part.group; {
		case part.change == 'u' || part.change == 'l':
			once = part.change
		case part.change != 0:
			lasting = part.change
		case at >= 0 && at < len(match) && match[at] >= 0:
			text = subject[match[at]:match[at+1]]
		}
		if e.Burn(2); text == "" || once == 0 && lasting != 'U' && lasting != 'L' {
			e.spare.Add(text)
			continue
		}
		mark := e.Mark()
		e.spare.Add(format.MapCase(e.Budget, text, func(r rune) rune {
			mode := lasting
			if once != 0 {
				mode, once = once, 0
			}
			switch mode {
			case 'U', 'u':
				return unicode.ToUpper(r)
			case 'L', 'l':
				return unicode.ToLower(r)
			}
			return r
		}))
		e.Release(mark)
	}
}
