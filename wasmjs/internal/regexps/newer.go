package regexps

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Modes are the flags that a pattern has, or that a group has through modifiers.
type Modes struct{ IgnoreCase, Multiline, DotAll, Unicode bool }

// Newer is a pattern whose modifiers and repeated group names have been written in older syntax.
type Newer struct {
	Pattern string
	// DropsIgnoreCase says that the pattern must be compiled without its i flag.
	DropsIgnoreCase bool
	// Twins maps the number of a group that was given a made-up name to that of the first group with its real name.
	Twins map[int]int
}

// Folder returns a class that matches, without the i flag, what a character or a class matches with it.
type Folder func(atom string) (class string, ok bool)

const mostGroups = 255

// tokens returns the expression that reads a token, without and with the u flag. Go takes a byte that is not part of a
// character, such as each byte of a lone surrogate, for a character of its own.
var tokens = sync.OnceValue(func() map[bool]*regexp.Regexp {
	const common = `\[(?:\\.|[^\]\\])*\]|\(\?<[=!]|\(\?<[^>]*>|\(\?[ims-]*:|\(\?.|\\x[[:xdigit:]]{2}|\\c[[:alpha:]]|` +
		`\\u[[:xdigit:]]{4}|\\.|.)`
	const unicode = `\\[pPu]\{[^}]*\}|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|`
	return map[bool]*regexp.Regexp{
		false: regexp.MustCompile(`(?s)^(?:` + common), true: regexp.MustCompile(`(?s)^(?:` + unicode + common),
	}
})

// scope is an open group, or the whole pattern.
type scope struct {
	Modes
	// opening tells groups apart, and alternative counts the bars that have been passed.
	opening, alternative int
}

type namedGroup struct {
	number int
	within []scope
}

// excludes reports whether two groups lie in different alternatives.
func (g namedGroup) excludes(other namedGroup) bool {
	for i := range min(len(g.within), len(other.within)) {
		if a, b := g.within[i], other.within[i]; a != b {
			return a.opening == b.opening
		}
	}
	return false
}

type lowering struct {
	Newer
	flags Modes
	fold  Folder
	// names is complete after the first pass, and so is whether case is ignored in only part of the pattern.
	names        map[string][]namedGroup
	isSecondPass bool
	mixesCase    bool
	hasNewer     bool
	reason       string
}

// LowerNewer rewrites a pattern that QuickJS has refused. If that was not for its newer syntax, both results are empty.
// Otherwise the reason is a message in QuickJS's style, or one for [Lacking].
func LowerNewer(pattern string, flags Modes, fold Folder) (lowered Newer, reason string) {
	if len(pattern) > longestPattern {
		return Newer{}, ""
	}
	l := &lowering{Newer: Newer{Twins: map[int]int{}}, flags: flags, fold: fold, names: map[string][]namedGroup{}}
	if l.pass(pattern); l.reason == "" && l.hasNewer {
		l.isSecondPass = true
		l.Pattern, l.DropsIgnoreCase = l.pass(pattern), l.mixesCase && flags.IgnoreCase
	}
	return l.Newer, l.reason
}

func madeUpName(name string, number int) string { return fmt.Sprintf("%s$twin%d$", name, number) }

func (l *lowering) pass(rest string) string {
	var out strings.Builder
	scopes, groups := []scope{{Modes: l.flags}}, 0
	for rest != "" && l.reason == "" && groups <= mostGroups {
		token, inner := tokens()[l.flags.Unicode].FindString(rest), &scopes[len(scopes)-1]
		if token == `\k` && len(l.names) > 0 && strings.HasPrefix(rest, `\k<`) {
			token = rest[:max(strings.IndexByte(rest, '>')+1, len(token))]
		}
		rest = rest[len(token):]
		switch {
		case token == "|":
			inner.alternative++
		case token == ")":
			scopes = scopes[:max(len(scopes)-1, 1)]
		case token[0] != '(':
			token = l.atom(token, inner.Modes)
		default:
			modes := inner.Modes
			if isNamed := strings.HasPrefix(token, "(?<") && strings.HasSuffix(token, ">"); isNamed || token == "(" {
				if groups++; isNamed {
					token = "(?<" + l.name(token[3:len(token)-1], namedGroup{groups, slices.Clone(scopes)}) + ">"
				}
			} else if len(token) > len("(?:") && strings.HasSuffix(token, ":") {
				modes, token = l.modify(modes, token[2:len(token)-1]), "(?:"
			}
			scopes = append(scopes, scope{Modes: modes, opening: len(rest)})
		}
		out.WriteString(token)
	}
	if groups > mostGroups {
		l.hasNewer = false
	}
	return out.String()
}

func (l *lowering) name(name string, group namedGroup) string {
	earlier := l.names[name]
	if !l.isSecondPass {
		l.names[name] = append(earlier, group)
		if slices.ContainsFunc(earlier, func(other namedGroup) bool { return !group.excludes(other) }) {
			l.reason = "duplicate group name"
		}
	}
	if len(earlier) == 0 || earlier[0].number == group.number {
		return name
	}
	l.hasNewer, l.Twins[group.number] = true, earlier[0].number
	return madeUpName(name, group.number)
}

func (l *lowering) modify(modes Modes, letters string) Modes {
	added, removed, _ := strings.Cut(letters, "-")
	switch {
	case strings.Contains(removed, "-"):
		l.reason = "two dashes in modifier"
	case letters == "-":
		l.reason = "empty modifier"
	}
	for letter, mode := range map[string]*bool{"i": &modes.IgnoreCase, "m": &modes.Multiline, "s": &modes.DotAll} {
		if strings.Count(letters, letter) > 1 && l.reason == "" {
			l.reason = "repeated flag in modifier"
		}
		*mode = strings.Contains(added, letter) || *mode && !strings.Contains(removed, letter)
	}
	l.hasNewer, l.mixesCase = true, l.mixesCase || modes.IgnoreCase != l.flags.IgnoreCase
	return modes
}

func (l *lowering) atom(token string, modes Modes) string {
	const inLine = `[^\n\r\u2028\u2029]`
	anyOr := func(isLine bool) string { return map[bool]string{true: inLine, false: "[^]"}[isLine] }
	isReference := strings.HasPrefix(token, `\k<`) || len(token) == 2 && token[0] == '\\' && token[1]-'1' < 9
	switch {
	case !l.isSecondPass:
	case token == "." && modes.DotAll != l.flags.DotAll:
		return anyOr(!modes.DotAll)
	case token == "^" && modes.Multiline != l.flags.Multiline:
		return "(?<!" + anyOr(modes.Multiline) + ")"
	case token == "$" && modes.Multiline != l.flags.Multiline:
		return "(?!" + anyOr(modes.Multiline) + ")"
	case isReference && l.mixesCase && modes.IgnoreCase:
		l.reason = lackingPrefix + "a backreference that ignores case, beside a modifier"
	case strings.HasPrefix(token, `\k<`):
		// A reference to a group that has not matched is empty, so referring to them all is right.
		name := strings.TrimSuffix(token[len(`\k<`):], ">")
		for _, twin := range l.names[name][min(1, len(l.names[name])):] {
			token += `\k<` + madeUpName(name, twin.number) + ">"
		}
		return "(?:" + token + ")"
	case l.mixesCase && modes.IgnoreCase && mayHaveCase(token):
		if class, ok := l.fold(token); ok {
			return class
		}
	}
	return token
}

func mayHaveCase(token string) bool {
	if len(token) == 1 {
		return token[0]|0x20-'a' < 26
	}
	return !slices.Contains([]string{`\b`, `\B`, `\0`}, token)
}
