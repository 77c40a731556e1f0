package proc

import (
	"slices"
	"strings"
)

// Option is one flag as it was given.
type Option struct {
	// Name is the first of the flag's names in the specification.
	Name, Value string
	// Position is the number of operands before the flag.
	Position int
}

// Options are a command's parsed arguments.
type Options struct {
	List     []Option
	Operands []string
}

// Options parses the arguments as GNU's getopt does, and reports any other flag as a missing feature.
//
// spec lists the flags, separated by spaces. Each has one or more names, as in "n|lines=". A final "="
// means that it takes a value, and "?" that it may have one attached. The entry "#" accepts flags such
// as -5, and the entry "+" makes the first operand end the flags.
func (p *Process) Options(spec string) *Options {
	o, entries := &Options{}, strings.Fields(spec)
	p.Burn(4*len(entries) + 4*len(p.Args))
	for rest := p.Args; len(rest) > 0; {
		arg := rest[0]
		rest = rest[1:]
		next := func() string {
			if len(rest) == 0 {
				p.Fatal("option '%s' requires an argument", arg)
			}
			value := rest[0]
			rest = rest[1:]
			return value
		}
		switch {
		case arg == "--":
			o.Operands, rest = append(o.Operands, rest...), nil
		case len(arg) < 2 || arg[0] != '-':
			if o.Operands = append(o.Operands, arg); slices.Contains(entries, "+") {
				o.Operands, rest = append(o.Operands, rest...), nil
			}
		case arg[1] == '-':
			long, value, attached := strings.Cut(arg[2:], "=")
			name, kind := p.findOption(entries, "--"+long)
			if kind == '=' && !attached {
				value = next()
			} else if kind == 0 && attached {
				p.Fatal("option '--%s' doesn't allow an argument", long)
			}
			o.add(name, value)
		default:
			p.parseCluster(o, entries, arg[1:], next)
		}
	}
	return o
}

func (p *Process) parseCluster(o *Options, entries []string, letters string, next func() string) {
	for letters != "" {
		if after := strings.TrimLeft(letters, "0123456789"); after != letters && slices.Contains(entries, "#") {
			o.add("#", letters[:len(letters)-len(after)])
			letters = after
			continue
		}
		name, kind := p.findOption(entries, "-"+letters[:1])
		value := ""
		if letters = letters[1:]; kind != 0 {
			if value, letters = letters, ""; value == "" && kind == '=' {
				value = next()
			}
		}
		o.add(name, value)
	}
}

func (o *Options) add(name, value string) {
	o.List = append(o.List, Option{name, value, len(o.Operands)})
}

func (p *Process) findOption(entries []string, flag string) (name string, kind byte) {
	var known []string
	p.Burn(10 * len(entries))
	for _, entry := range entries {
		if entry == "+" || entry == "#" {
			continue
		}
		if kind = entry[len(entry)-1]; kind == '=' || kind == '?' {
			entry = entry[:len(entry)-1]
		} else {
			kind = 0
		}
		for alias := range strings.SplitSeq(entry, "|") {
			dashes := "--"[:min(len(alias), 2)]
			if len(flag) == len(dashes)+len(alias) && strings.HasPrefix(flag, dashes) &&
				strings.HasSuffix(flag, alias) {
				name, _, _ = strings.Cut(entry, "|")
				return name, kind
			}
			if flag == "--help" {
				known = append(known, dashes+alias)
			}
		}
	}
	switch flag {
	case "--help":
		p.Printf("Usage: %s [OPTION]... [ARGUMENT]...\nOptions: %s\n", p.Name, strings.Join(known, " "))
	case "--version":
		p.Println(p.Name + " (jsandbox shell)")
	default:
		p.LacksFlag(flag)
	}
	panic(Exit(0))
}

// LacksFlag reports a flag, or a value of one, that the command does not have.
func (p *Process) LacksFlag(flag string) { p.Lacks("the flag " + flag + " of " + p.Name) }

// Has reports whether any of the flags was given.
func (o *Options) Has(names ...string) bool { return o.Last(names...) != "" }

// Last returns the name of whichever of the flags was given last, or "".
func (o *Options) Last(names ...string) string {
	for _, option := range slices.Backward(o.List) {
		if slices.Contains(names, option.Name) {
			return option.Name
		}
	}
	return ""
}

// Value returns the last value of a flag, or fallback if it was not given.
func (o *Options) Value(name, fallback string) string {
	for _, option := range slices.Backward(o.List) {
		if option.Name == name {
			return option.Value
		}
	}
	return fallback
}

// All returns every value of a flag.
func (o *Options) All(name string) (values []string) {
	for _, option := range o.List {
		if option.Name == name {
			values = append(values, option.Value)
		}
	}
	return values
}

// LineEnd returns the byte that ends lines: NUL if one of the flags was given.
func (o *Options) LineEnd(names ...string) byte {
	if o.Has(names...) {
		return 0
	}
	return '\n'
}

// Expect returns the operands, and ends the command unless there are at least least, and at most most.
// A negative most sets no bound.
func (p *Process) Expect(o *Options, least, most int) []string {
	if len(o.Operands) < least {
		p.Fatal("missing operand")
	}
	if most >= 0 && len(o.Operands) > most {
		p.Fatal("extra operand '%s'", o.Operands[most])
	}
	return o.Operands
}
