package jq

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/itchyny/timefmt-go"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

func (e *engine) ofTexts(name string) plain {
	switch name {
	case "tostring/0":
		return func(v any, _ []any) any { return e.toText(v) }
	case "tojson/0":
		return func(v any, _ []any) any { return e.toJSON(v) }
	case "fromjson/0":
		return func(v any, _ []any) any { return e.decode(e.mustText(v)) }
	case "utf8bytelength/0":
		return func(v any, _ []any) any { return float64(len(e.mustText(v))) }
	case "startswith/1":
		return func(v any, args []any) any { return strings.HasPrefix(e.mustText(v), e.mustText(args[0])) }
	case "endswith/1":
		return func(v any, args []any) any { return strings.HasSuffix(e.mustText(v), e.mustText(args[0])) }
	case "ltrimstr/1", "rtrimstr/1":
		trim := map[byte]func(string, string) string{'l': strings.TrimPrefix, 'r': strings.TrimSuffix}[name[0]]
		return func(v any, args []any) any {
			if typeOf(v) != "string" || typeOf(args[0]) != "string" {
				return v
			}
			return e.text(trim(v.(string), args[0].(string)))
		}
	case "trim/0", "ltrim/0", "rtrim/0":
		trim := map[byte]func(string, string) string{'t': strings.Trim, 'l': strings.TrimLeft, 'r': strings.TrimRight}
		return func(v any, _ []any) any { return e.text(trim[name[0]](e.mustText(v), space+"\f\v")) }
	case "ascii_downcase/0", "ascii_upcase/0":
		change := map[bool]func(rune) rune{true: unicode.ToUpper, false: unicode.ToLower}[name == "ascii_upcase/0"]
		return func(v any, _ []any) any {
			defer e.Release(e.Mark())
			return e.text(format.MapCase(e.Budget, e.mustText(v), func(r rune) rune {
				if r >= utf8.RuneSelf {
					return r
				}
				return change(r)
			}))
		}
	case "explode/0":
		return func(v any, _ []any) any {
			codes := e.newArray(0)
			for _, r := range e.mustText(v) {
				e.push(codes, float64(r))
			}
			return codes
		}
	case "implode/0":
		return func(v any, _ []any) any {
			return e.build(func(out *proc.Buffer) {
				for _, code := range e.mustArray(v) {
					out.Add(string(rune(min(whole(e.mustNumber(code)), math.MaxInt32))))
				}
			})
		}
	case "join/1":
		return func(v any, args []any) any { return e.join(e.elements(v), e.mustText(args[0])) }
	case "split/1":
		return func(v any, args []any) any { return e.split(e.mustText(v), e.mustText(args[0])) }
	case "split/2":
		return func(v any, args []any) any {
			text, parts, done := e.mustText(v), e.newArray(0), 0
			r, _ := e.regexp(args[0], args[1])
			for match := range r.All(text) {
				e.gather(parts, func() any { return e.text(text[done:match[0]]) })
				done = match[1]
			}
			e.push(parts, e.text(text[done:]))
			return parts
		}
	case "test/2":
		return func(v any, args []any) any {
			r, _ := e.regexp(args[0], args[1])
			return r.Match(e.mustText(v))
		}
	}
	return nil
}

// build returns what write adds to a buffer. It may fail.
func (e *engine) build(write func(*proc.Buffer)) any {
	out := proc.Buffer{Budget: e.Budget}
	defer out.Free()
	write(&out)
	return e.take(&out)
}

// row adds scalars with a separator between them. write adds a string.
func (e *engine) row(values []any, separator, null string, write func(*proc.Buffer, string)) any {
	return e.build(func(out *proc.Buffer) {
		for i, v := range values {
			if e.Burn(3); i > 0 {
				out.Add(separator)
			}
			switch v := v.(type) {
			case nil:
				out.Add(null)
			case string:
				write(out, v)
			case *array, *object:
				e.fail("%s is not valid in a row of text", e.describe(v))
			default:
				(&encoder{engine: e, out: out}).encode(v, 0)
			}
		}
	})
}

func (e *engine) join(values []any, separator string) any {
	return e.row(values, separator, "", (*proc.Buffer).Add)
}

// escaper returns a function that adds a string between quotes, with each of the special bytes replaced.
func escaper(quote, special string, replacements ...string) func(*proc.Buffer, string) {
	return func(out *proc.Buffer, text string) {
		for out.Add(quote); ; {
			i := strings.IndexAny(text, special)
			if out.Budget.Burn(3); i < 0 {
				break
			}
			out.Add(text[:i])
			out.Add(replacements[strings.IndexByte(special, text[i])])
			text = text[i+1:]
		}
		out.Add(text)
		out.Add(quote)
	}
}

// format applies one such as @csv.
func (e *engine) format(name string, v any) any {
	switch name {
	case "", "@text":
		return e.toText(v)
	case "@json":
		return e.toJSON(v)
	case "@csv":
		return e.row(e.mustArray(v), ",", "", escaper(`"`, `"`, `""`))
	case "@tsv":
		return e.row(e.mustArray(v), "\t", "", escaper("", "\t\r\n\\", `\t`, `\r`, `\n`, `\\`))
	case "@html":
		return e.row([]any{e.toText(v)}, "", "", escaper("", `<>&'"`, "&lt;", "&gt;", "&amp;", "&#39;", "&quot;"))
	case "@sh":
		if typeOf(v) != "array" {
			v = e.arrayOf(v)
		}
		return e.row(e.mustArray(v), " ", "null", escaper("'", "'", `'\''`))
	case "@uri":
		return e.build(func(out *proc.Buffer) {
			for _, c := range proc.BytesOf(e.toText(v)) {
				if e.Burn(4); format.IsLetter(c) || format.IsDigit(c) || strings.IndexByte("-_.~", c) >= 0 {
					out.AddByte(c)
				} else {
					fmt.Fprintf(out, "%%%02X", c)
				}
			}
		})
	case "@base64":
		return e.build(func(out *proc.Buffer) {
			for piece := range slices.Chunk(proc.BytesOf(e.toText(v)), 3<<10) {
				out.Add(base64.StdEncoding.EncodeToString(piece))
			}
		})
	case "@base64d":
		return e.build(func(out *proc.Buffer) {
			for piece := range slices.Chunk(proc.BytesOf(strings.TrimRight(e.toText(v), "=\n")), 4<<10) {
				decoded, err := base64.RawStdEncoding.AppendDecode(nil, piece)
				if out.Add(proc.View(decoded)); err != nil {
					e.fail("%s is not valid base64 data", e.describe(v))
				}
			}
		})
	case "@base32", "@base32d", "@urid":
		e.Lacks("the format " + name + " of jq")
	}
	e.fail("%s is not a valid format", name[1:])
	return nil
}

// regexp compiles a pattern. The result is valid until the next call.
func (e *engine) regexp(pattern, modifiers any) (r *regex.Regexp, global bool) {
	flags := ""
	if modifiers != nil {
		flags = e.mustText(modifiers)
	}
	if rest := strings.Trim(flags, "gi"); strings.ContainsAny(rest, "xnspl") {
		e.Lacks("a flag of a regular expression in jq other than g and i")
	} else if rest != "" {
		e.fail("%s is not a valid modifier string", e.describe(flags))
	}
	options := regex.Options{Dialect: regex.Perl, IgnoreCase: strings.Contains(flags, "i")}
	r, err := e.patterns.Compile(e.Budget, options, e.mustText(pattern))
	if err != nil {
		e.fail("%s is not a valid regex: %v", e.describe(pattern), err)
	}
	return r, strings.Contains(flags, "g")
}

// matcher is match(pattern; flags), or else sub(pattern; replacement; flags).
func (e *engine) matcher(args []filter) filter {
	return func(in item, env *binding, emit func(item)) {
		e.product([]filter{args[0], args[len(args)-1]}, in.value, env, func(v []any) {
			// All matches are found first, since the continuation may use the same expression.
			text, matches := e.mustText(in.value), [][]int(nil)
			r, global := e.regexp(v[0], v[1])
			defer e.Release(e.Mark())
			for match := range r.All(text) {
				e.Hold(48 + 8*len(match))
				if matches = append(matches, slices.Clone(match)); !global {
					break
				}
			}
			if len(args) == 3 {
				e.substitute(text, matches, r.Names, args[1], env, emit)
				return
			}
			mark, at, offset := len(e.roots), 0, 0
			for _, match := range matches {
				offset, at = offset+format.Length(e.Budget, text[at:match[0]]), match[0]
				emit(item{value: e.describeMatch(text, offset, match, r.Names)})
				e.drop(mark)
			}
		})
	}
}

// describeMatch takes the offset of a match in characters.
func (e *engine) describeMatch(text string, offset int, match []int, names []string) *object {
	var whole *object
	captures := e.newArray(len(names))
	for i, name := range names {
		group := e.objectOf("offset", -1.0, "length", 0.0, "string", nil)
		if start, end := match[2*i], match[2*i+1]; start >= 0 {
			group = e.objectOf("offset", float64(offset+format.Length(e.Budget, text[min(match[0], start):start])),
				"length", e.length(text[start:end]), "string", e.text(text[start:end]))
		}
		if i == 0 {
			whole = group
			continue
		}
		e.set(group, "name", map[bool]any{true: name}[name != ""])
		e.push(captures, group)
	}
	e.set(whole, "captures", captures)
	return whole
}

func (e *engine) substitute(text string, matches [][]int, names []string, with filter, env *binding, emit func(item)) {
	emit(item{value: e.build(func(out *proc.Buffer) {
		mark, done := len(e.roots), 0
		for _, match := range matches {
			groups := e.newObject(0)
			for i, name := range names {
				if start := match[2*i]; name != "" && start >= 0 {
					e.set(groups, name, e.text(text[start:match[2*i+1]]))
				} else if name != "" {
					e.set(groups, name, nil)
				}
			}
			replacements := e.collect(with, groups, env).items
			if len(replacements) != 1 {
				e.Lacks("a replacement with other than one value in jq's sub")
			}
			out.Add(text[done:match[0]])
			out.Add(e.add("", replacements[0], 0).(string))
			done = match[1]
			e.drop(mark)
		}
		out.Add(text[done:])
	})})
}

// timeOf reads seconds since the epoch, or a time that is broken down as in C.
func (e *engine) timeOf(v any) time.Time {
	if seconds, ok := asNumber(v); ok {
		return time.UnixMicro(int64(whole(seconds*1e3)) * 1e3).UTC()
	}
	var n [6]int
	parts, ok := v.(*array)
	if !ok || len(parts.items) < len(n) {
		e.fail("%s is not a number or a parsed date and time", e.describe(v))
	}
	for i := range n {
		n[i] = whole(e.mustNumber(parts.items[i]))
	}
	return time.Date(n[0], time.Month(n[1]+1), n[2], n[3], n[4], n[5], 0, time.UTC)
}

func (e *engine) brokenDown(t time.Time) *array {
	return e.arrayOf(float64(t.Year()), float64(t.Month()-1), float64(t.Day()), float64(t.Hour()), float64(t.Minute()),
		float64(t.Second())+float64(t.Nanosecond())/1e9, float64(t.Weekday()), float64(t.YearDay()-1))
}

func (e *engine) parseTime(text, layout string) time.Time {
	const longest = 1000
	e.Burn(200)
	text, layout = text[:min(len(text), longest)], layout[:min(len(layout), longest)]
	t, err := timefmt.Parse(text, layout)
	if err != nil {
		e.fail(`date "%s" does not match format "%s"`, text, layout)
	}
	return t
}
