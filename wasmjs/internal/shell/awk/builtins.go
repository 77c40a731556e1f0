package awk

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// arity returns how many arguments a builtin function takes.
func arity(name string) (least, most int, ok bool) {
	switch name {
	case "rand", "systime":
		return 0, 0, true
	case "length", "srand", "fflush":
		return 0, 1, true
	case "strftime":
		return 0, 3, true
	case "sin", "cos", "exp", "log", "sqrt", "int", "tolower", "toupper", "system", "close", "mktime", "strtonum":
		return 1, 1, true
	case "asort", "asorti":
		return 1, 2, true
	case "sprintf":
		return 1, math.MaxInt, true
	case "atan2", "index", "and", "or", "xor", "lshift", "rshift":
		return 2, 2, true
	case "substr", "split", "sub", "gsub", "match":
		return 2, 3, true
	case "gensub":
		return 3, 4, true
	}
	return 0, 0, false
}

func (p *parser) builtin(name string) *node {
	var args []*node
	if name != "length" || p.sees("(") {
		p.expect("(")
		args = p.list(")")
	}
	a := p.program
	if least, most, _ := arity(name); len(args) > most && (name == "split" || strings.HasPrefix(name, "asort")) {
		a.Lacks("gawk's last argument of " + name)
	} else if len(args) < least || len(args) > most {
		a.Fatal("line %d: wrong number of arguments in call to %s", p.taken().line, name)
	}
	if _, most, _ := arity(name); len(args) < most && (name == "length" || strings.HasSuffix(name, "sub")) {
		args = append(args, p.assignable(func() place { return place{} }))
	}
	switch name {
	case "length":
		return p.node(func() value { return number(float64(a.length(args[0]))) })
	case "split":
		return p.node(p.split(args))
	case "sub", "gsub":
		return p.node(p.substitute(args, name == "gsub"))
	case "gensub":
		return p.node(p.gensub(args))
	case "match":
		return p.node(p.match(args))
	case "asort", "asorti":
		return p.node(p.sort(args, name == "asorti"))
	}
	values := p.values(args)
	return p.node(func() value {
		var room [4]value
		return a.apply(name, evaluate(room[:0], values))
	})
}

func (a *program) length(of *node) int {
	if of.cell != nil {
		for c := of.cell(); c != nil && c.kind == unset; c = c.origin {
			if a.Burn(1); c.array != nil {
				return len(c.array.elements)
			}
		}
	}
	return len(a.text(of.eval()))
}

// apply runs a function whose arguments are plain values.
func (a *program) apply(name string, args []value) value {
	switch a.Burn(5); name {
	case "substr":
		s := a.text(args[0])
		start, end := whole(a.number(args[1]))-1, len(s)
		if len(args) > 2 {
			end = start + whole(a.number(args[2]))
		}
		start = min(max(start, 0), len(s))
		return text(s[start:max(min(end, len(s)), start)])
	case "index":
		s := a.text(args[0])
		a.Scan(len(s))
		return number(float64(strings.Index(s, a.text(args[1])) + 1))
	case "sprintf":
		out := proc.Buffer{Budget: a.Budget}
		a.format(&out, a.text(args[0]), args[1:], nil)
		return built(&out)
	case "tolower", "toupper":
		return text(format.MapCase(a.Budget, a.text(args[0]), func(r rune) rune {
			switch {
			case r >= utf8.RuneSelf:
				return r
			case name == "tolower":
				return unicode.ToLower(r)
			}
			return unicode.ToUpper(r)
		}))
	case "system":
		return number(float64(a.Spawn(a.Child("sh", "-c", a.text(args[0])))))
	case "close":
		return number(float64(a.closeNamed(a.text(args[0]))))
	case "fflush":
		a.Flush()
		return number(0)
	case "strftime":
		return text(a.strftime(args))
	case "mktime":
		return number(a.mktime(a.text(args[0])))
	case "strtonum":
		if n, err := strconv.ParseInt(strings.TrimSpace(args[0].s), 0, 64); err == nil {
			return number(float64(n))
		}
		return number(a.number(args[0]))
	case "srand":
		previous := a.seed
		if a.seed = float64(time.Now().Unix()); len(args) > 0 {
			a.seed = a.number(args[0])
		}
		a.random = rand.New(rand.NewPCG(math.Float64bits(a.seed), 0))
		return number(previous)
	}
	var numbers [2]float64
	for i, arg := range args {
		numbers[i] = a.number(arg)
	}
	return number(a.mathematics(name, numbers[0], numbers[1]))
}

func (a *program) mathematics(name string, x, y float64) float64 {
	switch name {
	case "int":
		return math.Trunc(x)
	case "sqrt":
		return math.Sqrt(x)
	case "exp":
		return math.Exp(x)
	case "log":
		return math.Log(x)
	case "sin":
		return math.Sin(x)
	case "cos":
		return math.Cos(x)
	case "atan2":
		return math.Atan2(x, y)
	case "rand":
		return a.random.Float64()
	case "systime":
		return float64(time.Now().Unix())
	case "and":
		return float64(uint64(x) & uint64(y))
	case "or":
		return float64(uint64(x) | uint64(y))
	case "xor":
		return float64(uint64(x) ^ uint64(y))
	case "lshift":
		return float64(uint64(x) << uint64(y))
	}
	return float64(uint64(x) >> uint64(y))
}

func (a *program) strftime(args []value) string {
	layout, t := "%a %b %e %H:%M:%S %Z %Y", time.Now()
	if len(args) > 0 {
		layout = a.text(args[0])
	}
	if len(args) > 1 {
		t = time.Unix(int64(whole(a.number(args[1]))), 0)
	}
	if len(args) > 2 && a.isTrue(args[2]) {
		return format.Time(a.Budget, t.UTC(), layout)
	}
	return format.Time(a.Budget, t.In(format.Zone(a.Process)), layout)
}

func (a *program) mktime(date string) float64 {
	var parts []int
	for field := range strings.FieldsSeq(date[:min(len(date), 200)]) {
		parts = append(parts, whole(a.number(text(field))))
	}
	if len(parts) < 6 {
		return -1
	}
	zone := format.Zone(a.Process)
	return float64(time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, zone).Unix())
}

func (p *parser) split(args []*node) func() value {
	a, subject, into := p.program, p.pinned(args[0]), p.asArray(args[1])
	return func() value {
		s, by := a.text(subject()), separator{}
		a.Hold(len(s))
		switch {
		case len(args) == 2:
			by.text = a.text(a.fs.value)
		case args[2].regexp != nil:
			by.regexp = args[2].regexp
		default:
			by.text = a.text(args[2].eval())
		}
		parts := into()
		a.clear(parts)
		a.splitBy(by, s, func(field string) { a.append(parts, input(field)) })
		return number(float64(len(parts.elements)))
	}
}

func (a *program) append(to *array, v value) {
	a.assign(a.element(to, strconv.Itoa(len(to.elements)+1)), v)
}

// expand adds a replacement, in which & is the match and, with groups, \1 is the first group.
func expand(out *proc.Buffer, replacement, subject string, match []int, groups bool) {
	for replacement != "" {
		out.Budget.Burn(3)
		i := strings.IndexAny(replacement, `\&`)
		if i < 0 {
			out.Add(replacement)
			return
		}
		out.Add(replacement[:i])
		rest := replacement[i+1:]
		switch {
		case replacement[i] == '&':
			out.Add(subject[match[0]:match[1]])
		case rest != "" && (rest[0] == '&' || rest[0] == '\\'):
			out.AddByte(rest[0])
			rest = rest[1:]
		case rest != "" && groups && format.IsDigit(rest[0]):
			if at := 2 * int(rest[0]-'0'); at < len(match) && match[at] >= 0 {
				out.Add(subject[match[at]:match[at+1]])
			}
			rest = rest[1:]
		default:
			out.AddByte('\\')
		}
		replacement = rest
	}
}

func (p *parser) substitute(args []*node, global bool) func() value {
	a, pattern, with, target := p.program, p.pattern(args[0]), p.pinned(args[1]), args[2].place
	if target == nil {
		a.Fatal("line %d: the last argument of sub and gsub must be a variable or a field", p.taken().line)
	}
	return func() value {
		replacement, at := a.text(with()), target()
		a.Hold(len(replacement))
		r, subject := pattern(), a.text(a.load(at))
		out, done, count := proc.Buffer{Budget: a.Budget}, 0, 0
		for match := range r.All(subject) {
			out.Add(subject[done:match[0]])
			expand(&out, replacement, subject, match, false)
			if done, count = match[1], count+1; !global {
				break
			}
		}
		if count > 0 {
			out.Add(subject[done:])
			a.store(at, built(&out))
		}
		return number(float64(count))
	}
}

func (p *parser) gensub(args []*node) func() value {
	a, pattern, values := p.program, p.pattern(args[0]), p.values(args[1:])
	return func() value {
		list := evaluate(nil, values)
		replacement, how, subject := a.text(list[0]), a.text(list[1]), a.text(list[2])
		a.Hold(len(replacement) + len(how) + len(subject))
		global, wanted := how != "" && how[0]|0x20 == 'g', max(whole(a.number(list[1])), 1)
		out, done := proc.Buffer{Budget: a.Budget}, 0
		for match := range pattern().All(subject) {
			if wanted--; global || wanted == 0 {
				out.Add(subject[done:match[0]])
				expand(&out, replacement, subject, match, true)
				done = match[1]
			}
		}
		out.Add(subject[done:])
		return built(&out)
	}
}

func (p *parser) match(args []*node) func() value {
	a, subject, pattern := p.program, p.pinned(args[0]), p.pattern(args[1])
	start, length := a.global("RSTART"), a.global("RLENGTH")
	var groups func() *array
	if len(args) > 2 {
		groups = p.asArray(args[2])
	}
	return func() value {
		s := a.text(subject())
		match := pattern().Find(s, 0)
		if groups != nil {
			a.storeGroups(groups(), s, match)
		}
		if match == nil {
			match = []int{-1, -2}
		}
		a.assign(start, number(float64(match[0]+1)))
		a.assign(length, number(float64(match[1]-match[0])))
		return start.value
	}
}

func (a *program) storeGroups(into *array, subject string, match []int) {
	a.clear(into)
	for i := 0; i < len(match); i += 2 {
		if key, start, end := strconv.Itoa(i/2), match[i], match[i+1]; start >= 0 {
			a.assign(a.element(into, key), input(subject[start:end]))
			key += a.text(a.subsep.value)
			a.assign(a.element(into, key+"start"), number(float64(start+1)))
			a.assign(a.element(into, key+"length"), number(float64(end-start)))
		}
	}
}

func (p *parser) sort(args []*node, byKey bool) func() value {
	a, from, into := p.program, p.asArray(args[0]), p.asArray(args[len(args)-1])
	return func() value {
		var values []value
		for key, e := range from().elements {
			v := e.value
			if byKey {
				v = text(key)
			}
			a.Hold(64 + len(v.s))
			values = append(values, v)
		}
		slices.SortFunc(values, func(x, y value) int {
			a.Burn(4)
			_, first := a.numeric(x)
			if _, second := a.numeric(y); first != second {
				return int(boolean(second).n - boolean(first).n)
			}
			return a.compare(x, y)
		})
		a.clear(into())
		for _, v := range values {
			a.append(into(), v)
		}
		return number(float64(len(values)))
	}
}

// format is printf. exact, if not nil, is the number that every argument stands for.
func (a *program) format(out *proc.Buffer, layout string, args []value, exact *float64) {
	next := func() (v value) {
		if len(args) == 0 {
			a.Fatal("not enough arguments passed to printf")
		}
		v, args = args[0], args[1:]
		return v
	}
	nextNumber := func() float64 {
		if exact != nil {
			return *exact
		}
		return a.number(next())
	}
	for {
		plain, after, found := strings.Cut(layout, "%")
		if out.Add(plain); !found {
			return
		}
		a.Burn(10)
		spec, rest := format.ParseSpec(after, func() int { return whole(nextNumber()) })
		switch spec, layout = spec.SkipLength(rest); spec.Verb {
		case '%':
			out.AddByte('%')
		case 's':
			spec.String(out, a.text(next()))
		case 'c':
			v := next()
			if n, ok := a.numeric(v); ok {
				v.s = string([]byte{byte(whole(n))})
			}
			spec.String(out, v.s[:min(len(v.s), 1)])
		case 'd', 'i', 'o', 'u', 'x', 'X':
			if n := nextNumber(); math.Abs(n) < 1<<63 {
				spec.Int(out, int64(n))
			} else {
				spec.Verb, spec.Precision = 'f', 0
				spec.Float(out, n)
			}
		case 'e', 'E', 'f', 'F', 'g', 'G':
			spec.Float(out, nextNumber())
		default:
			a.Fatal("improper conversion in printf: %%%s", after[:len(after)-len(layout)])
		}
	}
}
