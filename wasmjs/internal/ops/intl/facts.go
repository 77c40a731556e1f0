package intl

import (
	"embed"
	"maps"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

//go:embed facts/*.txt
var factFiles embed.FS

// section holds what one locale has that its parent has not. facts/README.md gives the format.
type section struct {
	parent string
	facts  map[string]string
}

// library reads each file once, and serves all jobs.
type library struct {
	mu       sync.Mutex
	sections map[string]*section
	read     map[string]bool
}

func (l *library) section(locale string) *section {
	l.mu.Lock()
	defer l.mu.Unlock()
	if found := l.sections[locale]; found != nil {
		return found
	}
	lang, _, _ := strings.Cut(locale, "-")
	for _, file := range []string{locale, lang} {
		if l.read[file] {
			continue
		}
		text, err := factFiles.ReadFile("facts/" + file + ".txt")
		if err != nil {
			continue
		}
		if l.sections == nil {
			l.sections, l.read = map[string]*section{}, map[string]bool{}
		}
		l.read[file] = true
		maps.Copy(l.sections, parseFacts(string(text)))
	}
	return l.sections[locale]
}

func parseFacts(text string) map[string]*section {
	sections := map[string]*section{}
	current := &section{facts: map[string]string{}}
	var key string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			names, parent, _ := strings.Cut(strings.Trim(line, "[]"), " : ")
			current = &section{parent: parent, facts: map[string]string{}}
			for name := range strings.FieldsSeq(names) {
				sections[name] = current
			}
		case line[0] == ' ':
			current.facts[key] += line[1:]
		default:
			var value string
			key, value, _ = strings.Cut(line, " = ")
			current.facts[key] = value
		}
	}
	return sections
}

// invisible returns the character that a sign in the tables stands for.
func invisible(sign rune) rune {
	switch sign {
	case '␣':
		return ' '
	case '⍽':
		return '\u00a0'
	case '⌴':
		return '\u202f'
	case '˽':
		return '\u2009'
	case '⇀':
		return '\u200e'
	case '↼':
		return '\u200f'
	case '↽':
		return '\u061c'
	}
	return sign
}

func (l *library) fact(locale, key string) (string, bool) {
	for s := l.section(locale); s != nil; s = l.section(s.parent) {
		if value, ok := s.facts[key]; ok {
			return strings.Map(invisible, value), value != "∅"
		}
	}
	return "", false
}

func (l *library) find(c *hostcall.Call) (any, error) {
	if value, ok := l.fact(name(c, 0), name(c, 1)); ok {
		return value, nil
	}
	return nil, nil
}
