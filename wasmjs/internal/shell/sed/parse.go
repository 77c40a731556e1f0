package sed

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// address has as its kind 0 for none, '#' for a line, '$', '/', or for the end of a range '+' or '~'.
type address struct {
	kind       byte
	line, step int
	// regexp is nil for the one that was used last.
	regexp *regex.Regexp
}

type command struct {
	name     byte
	from, to address
	negated  bool
	// text is that of a, i and c, a label, or a file's name.
	text string
	// number is the index that a block or a branch jumps to, an exit status, or which match s replaces.
	number int

	regexp         *regex.Regexp
	replacement    []piece
	global, prints bool
	mapping        map[string]string

	// inRange says that the range has begun. One of a count of lines ends at lastLine.
	inRange  bool
	lastLine int
}

// piece is a part of a replacement: a change of case such as 'U', or else a group, or text if that is negative.
type piece struct {
	text   string
	group  int
	change byte
}

type parser struct {
	*proc.Process
	dialect      regex.Dialect
	source, rest string
}

func (p *parser) fail(message string) {
	p.Fatal("-e expression #1, char %d: %s", len(p.source)-len(p.rest), message)
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) skip(chars string) { p.rest = strings.TrimLeft(p.rest, chars) }

// until takes the text before the first of chars, or all that is left.
func (p *parser) until(chars string) (text string) {
	end := strings.IndexAny(p.rest, chars)
	if end < 0 {
		end = len(p.rest)
	}
	p.Scan(end)
	text, p.rest = p.rest[:end], p.rest[end:]
	return text
}

func (p *parser) seesDigit() bool { return p.rest != "" && format.IsDigit(p.rest[0]) }

func (p *parser) integer() int {
	before := p.rest
	p.skip("0123456789")
	n, _ := strconv.Atoi(before[:len(before)-len(p.rest)])
	return min(n, math.MaxInt/4)
}

func (p *parser) script() (commands []*command) {
	var blocks []*command
	labels := map[string]int{}
	for p.skip(" \t\r\n;"); p.rest != ""; p.skip(" \t\r\n;") {
		p.Hold(320)
		c := p.command()
		switch commands = append(commands, c); c.name {
		case '{':
			blocks = append(blocks, c)
		case '}':
			if len(blocks) == 0 {
				p.fail("unexpected `}'")
			}
			blocks[len(blocks)-1].number, blocks = len(commands), blocks[:len(blocks)-1]
		case ':':
			labels[c.text] = len(commands)
		}
	}
	if len(blocks) > 0 {
		p.fail("unmatched `{'")
	}
	labels[""] = len(commands)
	for _, c := range commands {
		if found := false; c.name == 'b' || c.name == 't' || c.name == 'T' {
			if c.number, found = labels[c.text]; !found {
				p.Failure = 4
				p.Fatal("can't find label for jump to `%s'", c.text)
			}
		}
	}
	return commands
}

func (p *parser) address() (a address) {
	switch {
	case p.seesDigit():
		if a.kind, a.line = '#', p.integer(); p.take("~") {
			a.step = p.integer()
		}
	case p.take("$"):
		a.kind = '$'
	case strings.HasPrefix(p.rest, "/") || len(p.rest) > 1 && p.take(`\`):
		pattern, flags := p.delimited(p.delimiter(), true, "unterminated address regex"), p.rest
		p.skip("IM")
		a.kind, a.regexp = '/', p.compile(pattern, flags[:len(flags)-len(p.rest)])
	}
	return a
}

func (p *parser) command() *command {
	c := &command{from: p.address()}
	if p.skip(" \t"); c.from.kind != 0 && p.take(",") {
		if p.skip(" \t"); strings.HasPrefix(p.rest, "+") || strings.HasPrefix(p.rest, "~") {
			c.to.kind, p.rest = p.rest[0], p.rest[1:]
			c.to.line = p.integer()
		} else if c.to = p.address(); c.to.kind == 0 {
			p.fail("unexpected `,'")
		}
	}
	if c.from.kind == '#' && c.from.line == 0 && c.from.step == 0 && c.to.kind != '/' {
		p.fail("invalid usage of line address 0")
	}
	p.skip(" \t")
	c.negated = p.take("!")
	if p.skip(" \t"); p.rest == "" || p.rest[0] == '\n' {
		p.fail("missing command")
	}
	c.name, p.rest = p.rest[0], p.rest[1:]
	if c.name != 's' && c.name != 'y' {
		p.skip(" \t")
	}
	switch c.name {
	case '{':
		return c
	case '#':
		p.until("\n")
	case ':', 'b', 't', 'T':
		if c.text = p.until(" \t\n;}"); c.name == ':' && c.text == "" {
			p.fail(`":" lacks a label`)
		}
		return c
	case 'a', 'i', 'c':
		c.text = p.text()
		return c
	case 'r', 'R', 'w', 'W':
		c.text = p.fileName()
	case 'q', 'Q', 'l':
		if c.number = p.integer(); c.name == 'l' && c.number == 0 {
			c.number = 70
		}
	case 's':
		p.substitution(c)
	case 'y':
		p.translation(c)
	case 'e', 'v':
		p.Lacks("the command " + string(c.name) + " of sed")
	case '}', '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
	default:
		p.fail("unknown command: `" + string(rune(c.name)) + "'")
	}
	if p.skip(" \t\r"); p.rest != "" && !strings.Contains(";\n}#", p.rest[:1]) {
		p.fail("extra characters after command")
	}
	return c
}

func (p *parser) fileName() string {
	p.skip(" \t")
	name := p.until("\n")
	if name == "" {
		p.fail("missing filename in r/R/w/W commands")
	}
	return name
}

// text reads the lines of a, i or c.
func (p *parser) text() string {
	if p.rest == "" {
		p.fail("expected \\ after `a', `c' or `i'")
	}
	if p.take(`\`) {
		if p.rest == "" {
			return ""
		}
		p.take("\n")
	}
	out := proc.Buffer{Budget: p.Budget}
	for out.Add(p.until("\\\n")); p.take(`\`) && p.rest != ""; out.Add(p.until("\\\n")) {
		out.Add(p.escape(&p.rest))
	}
	out.AddByte('\n')
	return out.Take()
}

// escape takes what follows a backslash, and returns the text that it stands for.
func (p *parser) escape(rest *string) (decoded string) {
	p.Burn(5)
	text := *rest
	switch c := text[0]; {
	case strings.IndexByte("afnrtv", c) >= 0, c == 'x' && len(text) > 1:
		if decoded, *rest, _ = format.Escape(text, format.Printf); len(*rest) < len(text) {
			return decoded
		}
	case c == 'o' && len(text) > 1 && text[1]-'0' < 8:
		decoded, *rest, _ = format.Escape(text[1:], format.Printf)
		return decoded
	}
	*rest = text[1:]
	return text[:1]
}

func (p *parser) delimiter() (c byte) {
	if p.rest == "" || p.rest[0] == '\n' || p.rest[0] == '\\' {
		p.fail("unterminated command")
	}
	c, p.rest = p.rest[0], p.rest[1:]
	return c
}

// delimited takes the text up to a delimiter, and drops the backslashes that quote one.
func (p *parser) delimited(delimiter byte, isPattern bool, unterminated string) string {
	out := proc.Buffer{Budget: p.Budget}
	for {
		if p.Burn(2); p.rest == "" || p.rest[0] == '\n' {
			p.fail(unterminated)
		}
		length := 1
		switch c := p.rest[0]; {
		case c == delimiter:
			p.rest = p.rest[1:]
			return out.Take()
		case c == '\\' && len(p.rest) > 1:
			if p.rest[1] == delimiter && (isPattern || delimiter != '&') {
				p.rest = p.rest[1:]
			} else {
				length = 2
			}
		case c == '[' && isPattern:
			length = bracketLength(p.rest)
		}
		out.Add(p.rest[:length])
		p.rest = p.rest[length:]
	}
}

// bracketLength measures a bracket expression, in which the delimiter is an ordinary character.
func bracketLength(text string) int {
	i := 1
	for _, first := range "^]" {
		if i < len(text) && rune(text[i]) == first {
			i++
		}
	}
	for ; i < len(text) && text[i] != ']' && text[i] != '\n'; i++ {
		if window := text[i:min(len(text), i+10)]; strings.HasPrefix(window, "[:") {
			i += strings.Index(window, ":]") + 1
		}
	}
	return i
}

func (p *parser) compile(pattern, flags string) *regex.Regexp {
	if pattern == "" {
		return nil
	}
	r, err := regex.Compile(p.Budget, regex.Options{
		Dialect: p.dialect, Escapes: true,
		IgnoreCase: strings.ContainsAny(flags, "iI"), Multiline: strings.ContainsAny(flags, "mM"),
	}, pattern)
	if err != nil {
		p.fail(err.Error())
	}
	return r
}

func (p *parser) substitution(c *command) {
	const unterminated = "unterminated `s' command"
	delimiter := p.delimiter()
	pattern, replacement := p.delimited(delimiter, true, unterminated), p.delimited(delimiter, false, unterminated)
	flags := p.rest
	p.skip("gpiImM0123456789 \t")
	flags = flags[:len(flags)-len(p.rest)]
	c.global, c.prints, c.number = strings.Contains(flags, "g"), strings.Contains(flags, "p"), 1
	if digits := strings.Trim(flags, "gpiImM \t"); digits != "" {
		if c.number, _ = strconv.Atoi(digits); c.number == 0 {
			p.fail("number option to `s' command may not be zero")
		}
	}
	switch {
	case p.take("w"):
		c.text = p.fileName()
	case p.take("e"):
		p.Lacks("the flag e of sed's command s")
	case p.rest != "" && !strings.Contains(";\r\n}#", p.rest[:1]):
		p.fail("unknown option to `s'")
	}
	c.regexp = p.compile(pattern, flags)
	for replacement != "" {
		p.Hold(80)
		next := p.piece(&replacement)
		if c.regexp != nil && next.group >= len(c.regexp.Names) {
			p.fail(`invalid reference \` + strconv.Itoa(next.group) + " on `s' command's RHS")
		}
		c.replacement = append(c.replacement, next)
	}
}

func (p *parser) piece(rest *string) piece {
	text := *rest
	switch length := strings.IndexAny(text, `\&`); {
	case length != 0 || text == `\`:
		if length <= 0 {
			length = len(text)
		}
		*rest = text[length:]
		return piece{text: text[:length], group: -1}
	case text[0] == '&':
		*rest = text[1:]
		return piece{}
	case format.IsDigit(text[1]):
		*rest = text[2:]
		return piece{group: int(text[1] - '0')}
	case strings.IndexByte("ULulE", text[1]) >= 0:
		*rest = text[2:]
		return piece{change: text[1]}
	}
	*rest = text[1:]
	return piece{text: p.escape(rest), group: -1}
}

func (p *parser) translation(c *command) {
	delimiter := p.delimiter()
	var sides [2][]string
	for i := range sides {
		for text := p.delimited(delimiter, false, "unterminated `y' command"); text != ""; {
			p.Hold(80)
			_, size := utf8.DecodeRuneInString(text)
			char := text[:size]
			if text = text[size:]; char == `\` && text != "" {
				char = p.escape(&text)
			}
			sides[i] = append(sides[i], char)
		}
	}
	if len(sides[0]) != len(sides[1]) {
		p.fail("strings for `y' command are different lengths")
	}
	c.mapping = map[string]string{}
	for i, char := range sides[0] {
		if _, seen := c.mapping[char]; !seen {
			c.mapping[char] = sides[1][i]
		}
	}
}
