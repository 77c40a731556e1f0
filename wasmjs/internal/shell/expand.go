package shell

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// quoting is where a part of a word stands.
type quoting uint8

const (
	bare quoting = iota
	// inOperand is the unquoted word of ${x:-word}, whose own text is split too.
	inOperand
	inQuotes
	inDocument
)

type segment struct {
	text   string
	quoted bool
}

// builder makes fields of words. All that it makes is held until the end of the statement.
type builder struct {
	sh *shell
	// splitting is false where a word gives exactly one text, as in an assignment.
	splitting, assigning bool
	fields               []string
	// segments are the field in progress. afterSpace says that white space of IFS ended the one before.
	segments   []segment
	afterSpace bool
}

// fields expands words as the arguments of a command.
func (sh *shell) fields(words []*syntax.Word) []string {
	b := builder{sh: sh, splitting: true}
	for _, word := range words {
		braced := *word
		if sh.Burn(10 * len(word.Parts)); !syntax.SplitBraces(&braced) {
			b.word(word, bare)
			b.endField()
			continue
		}
		for alternative, err := range expand.BracesSeq(nil, &braced) {
			if err != nil {
				sh.Fail(job.Errorf(job.CodeLimit, "A brace expansion is too large: %v.", err).
					WithHint("Count with `seq` or `for ((i = 0; i < n; i++))` instead."))
			}
			b.word(alternative, bare)
			b.endField()
		}
	}
	return b.fields
}

// text expands a word, which may be nil, without splitting or wildcards.
func (sh *shell) text(word *syntax.Word) string {
	b := builder{sh: sh}
	b.word(word, bare)
	return b.joined()
}

func (sh *shell) assignedText(word *syntax.Word) string {
	b := builder{sh: sh, assigning: true}
	b.word(word, bare)
	return b.joined()
}

// pattern expands a word to a wildcard pattern, in which what was quoted stands for itself.
func (sh *shell) pattern(word *syntax.Word) string {
	b := builder{sh: sh}
	b.word(word, bare)
	return b.escaped(`*?[]\()|`)
}

func (b *builder) add(text string, quoted bool) {
	if text != "" || quoted {
		b.sh.Hold(elementSize + len(text))
		b.segments, b.afterSpace = append(b.segments, segment{text, quoted}), false
	}
}

func (b *builder) joined() string {
	if len(b.segments) == 1 {
		return b.segments[0].text
	}
	return b.escaped("")
}

// escaped joins the segments, with a backslash before each of the special characters that was quoted.
func (b *builder) escaped(special string) string {
	size := 0
	for _, s := range b.segments {
		size += len(s.text)
	}
	b.sh.Hold(size)
	out := make([]byte, 0, size)
	for _, s := range b.segments {
		for s.quoted && special != "" {
			i := strings.IndexAny(s.text, special)
			if i < 0 {
				break
			}
			b.sh.Burn(5)
			out = append(b.sh.Append(out, s.text[:i]), '\\', s.text[i])
			s.text = s.text[i+1:]
		}
		out = b.sh.Append(out, s.text)
	}
	return proc.View(out)
}

func (b *builder) endField() {
	if b.afterSpace = false; len(b.segments) == 0 {
		return
	}
	sh := b.sh
	wild := slices.ContainsFunc(b.segments, func(s segment) bool { return !s.quoted && sh.isWild(s.text, true) })
	var matches []string
	if wild = wild && !sh.options["noglob"]; wild {
		escaped := b.escaped(`*?[]\()|`)
		if wild = sh.isWild(escaped, false); wild {
			matches = sh.glob(escaped)
		}
	}
	switch {
	case len(matches) > 0:
		b.fields = append(b.fields, matches...)
	case wild && sh.options["failglob"]:
		sh.abandon("no match: %s", b.joined())
	case !wild || !sh.options["nullglob"]:
		b.fields = sh.Push(b.fields, b.joined())
	}
	b.segments = b.segments[:0]
}

func (sh *shell) separators() string {
	if text, set := sh.lookup("IFS").element(first); set {
		return text
	}
	return " \t\n"
}

// expanded adds the result of an expansion, which IFS splits unless it is quoted.
func (b *builder) expanded(text string, q quoting) {
	if q >= inQuotes || !b.splitting {
		b.add(text, q >= inQuotes)
		return
	}
	for separators := b.sh.separators(); text != ""; {
		b.sh.Scan(16 + len(separators))
		i := strings.IndexAny(text, separators)
		if i < 0 {
			b.add(text, false)
			return
		}
		b.add(text[:i], false)
		if space := format.IsSpace(text[i]); space {
			afterSpace := b.afterSpace || len(b.segments) > 0
			b.endField()
			b.afterSpace = afterSpace
		} else {
			if len(b.segments) == 0 && !b.afterSpace {
				b.add("", true)
			}
			b.endField()
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		text = text[i+size:]
	}
}

func (b *builder) word(word *syntax.Word, q quoting) {
	if word == nil {
		return
	}
	b.sh.enter()
	defer b.sh.leave()
	for i, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok && q < inQuotes && strings.Contains(lit.Value, "~") {
			b.tildes(lit.Value, i == 0, i == len(word.Parts)-1, q)
		} else {
			b.part(part, q)
		}
	}
}

// tildes adds unquoted text, and expands ~ at the start of the word and, in an assignment, after each colon.
func (b *builder) tildes(text string, starts, ends bool, q quoting) {
	for more := true; more; starts = true {
		piece := text
		if more = false; b.assigning {
			piece, text, more = strings.Cut(text, ":")
		}
		prefix, _, slash := strings.Cut(piece, "/")
		if home, ok := b.sh.home(prefix); ok && starts && (slash || more || ends) {
			b.add(home, true)
			piece = piece[len(prefix):]
		}
		if b.literal(piece, q); more {
			b.add(":", false)
		}
	}
}

func (sh *shell) home(prefix string) (string, bool) {
	if name := map[string]string{"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}[prefix]; name != "" {
		if text, set := sh.lookup(name).element(first); set {
			return text, true
		}
	}
	return workspace.HomeDir, prefix == "~" || prefix == "~"+proc.User
}

// literal adds text from the source, without the backslashes that quote in its place.
func (b *builder) literal(text string, q quoting) {
	for text != "" {
		plain, rest, _ := strings.Cut(text, `\`)
		if rest == "" {
			plain = text
		}
		if q == inOperand {
			b.expanded(plain, q)
		} else {
			b.add(plain, q >= inQuotes)
		}
		if rest == "" {
			return
		}
		if q >= inQuotes && strings.IndexByte("$`\\\n", rest[0]) < 0 && (q == inDocument || rest[0] != '"') {
			b.add(`\`, true)
		}
		if text = rest[1:]; rest[0] != '\n' {
			b.add(rest[:1], true)
		}
	}
}

func (b *builder) part(part syntax.WordPart, q quoting) {
	sh := b.sh
	switch p := part.(type) {
	case *syntax.Lit:
		b.literal(p.Value, q)
	case *syntax.SglQuoted:
		text := p.Value
		if p.Dollar {
			text, _ = format.Unescape(sh.Budget, text, format.Dollar)
			text, _, _ = strings.Cut(text, "\x00")
		} else if q >= inQuotes {
			text = "'" + text + "'"
		}
		b.add(text, true)
	case *syntax.DblQuoted:
		if len(p.Parts) == 0 {
			b.add("", true)
		}
		for _, inner := range p.Parts {
			b.part(inner, inQuotes)
		}
	case *syntax.ParamExp:
		b.parameter(p, q)
	case *syntax.CmdSubst:
		b.expanded(sh.substituteCommand(p), q)
	case *syntax.ArithmExp:
		b.expanded(strconv.FormatInt(sh.arithmetic(p.X), 10), q)
	case *syntax.ProcSubst:
		b.add(sh.substituteProcess(p), true)
	case *syntax.ExtGlob:
		b.add(p.Op.String(), false)
		if inner, err := syntax.NewParser().Document(sh.sourceOf(p.Pattern.Value)); err == nil {
			b.word(inner, bare)
		}
		b.add(")", false)
	}
}

// isWild reports whether text is a wildcard pattern or, if partial, could be a part of one.
func (sh *shell) isWild(text string, partial bool) bool {
	if sh.options["extglob"] && strings.Contains(text, "(") {
		return true
	}
	return strings.ContainsAny(text, "*?[") && (partial || pattern.HasMeta(text, 0))
}

// glob returns the sorted paths that match a pattern.
func (sh *shell) glob(wildcard string) []string {
	p, paths := sh.process(), []string{""}
	for more := true; more && len(paths) > 0; {
		var name string
		name, wildcard, more = strings.Cut(wildcard, "/")
		var next []string
		for _, dir := range paths {
			if sh.Burn(10); sh.isWild(name, false) {
				next = sh.globFolder(next, dir, name, more)
				continue
			}
			b := builder{sh: sh}
			b.add(dir, true)
			if b.literal(name, bare); more {
				b.add("/", true)
			}
			if _, err := p.Lstat(b.joined()); err == nil {
				next = append(next, b.joined())
			}
		}
		paths = next
	}
	sh.Burn(40 * len(paths))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// globFolder appends the entries of dir, which is empty or ends with a slash, that match one name of a pattern.
func (sh *shell) globFolder(paths []string, dir, name string, foldersOnly bool) []string {
	deep := name == "**" && sh.options["globstar"]
	if deep && (foldersOnly || !slices.Contains(paths[max(len(paths)-1, 0):], strings.TrimSuffix(dir, "/"))) {
		paths = append(paths, dir)
	}
	w := regex.Wildcard{Pattern: name, Extended: sh.options["extglob"], IgnoreCase: sh.options["nocaseglob"]}
	entries, _ := sh.ReadDir(dir + ".")
	for _, entry := range entries {
		hidden := entry.Name[0] == '.' && name[0] != '.' && !sh.options["dotglob"]
		if hidden || !sh.patterns.Matches(sh.Budget, w, entry.Name) {
			continue
		}
		path := dir + entry.Name
		if sh.Hold(elementSize + len(path)); !foldersOnly {
			paths = append(paths, path)
		} else if !deep && sh.IsDir(path) {
			paths = append(paths, path+"/")
		}
		if deep && entry.IsDir() {
			paths = sh.globFolder(paths, path+"/", name, foldersOnly)
		}
	}
	return paths
}
