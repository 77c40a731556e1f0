package awk

import (
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// record is $0 and its fields. Each is made of the other only when it is asked for.
type record struct {
	// whole is out of date if stale, and joiner is then OFS as it was at the latest change of a field.
	whole  cell
	stale  bool
	joiner string
	// fields are valid if isSplit. by is the separator as it was when the record was set.
	fields  []value
	isSplit bool
	by      separator
	// assigned is the size of the texts that have been assigned to fields, and room the capacity paid for.
	assigned, room int
}

// separator is a regular expression, or else a value such as FS has.
type separator struct {
	text   string
	regexp *regex.Regexp
	// newlines says that they separate too.
	newlines bool
}

func (a *program) setRecord(line string) {
	a.assign(&a.whole, input(line))
	if a.assigned != 0 {
		a.Keep(-a.assigned)
	}
	a.stale, a.isSplit, a.assigned = false, false, 0
	a.by = separator{text: a.text(a.fs.value), newlines: a.rs.kind != isNumber && a.rs.s == ""}
}

func (a *program) line() string {
	if a.stale {
		a.Hold(32 * len(a.fields))
		a.assign(&a.whole, a.join(append([]value(nil), a.fields...), a.joiner))
		a.whole.kind, a.stale = isInput, false
		a.rebase()
	}
	return a.whole.s
}

// rebase makes the fields parts of the rebuilt record, so that their old texts need no longer be paid for.
func (a *program) rebase() {
	at := 0
	for i := range a.fields {
		field := &a.fields[i]
		length := len(a.text(*field))
		if field.kind != isNumber && at+length <= len(a.whole.s) {
			field.s, field.whole = a.whole.s[at:at+length], false
		}
		at += length + len(a.joiner)
	}
	a.Keep(-a.assigned)
	a.assigned = 0
}

func (a *program) split() {
	if a.isSplit {
		return
	}
	clear(a.fields)
	a.fields, a.isSplit = a.fields[:0], true
	a.splitBy(a.by, a.whole.s, func(field string) { a.addField(input(field)) })
}

func (a *program) addField(v value) {
	if len(a.fields) == a.room {
		more := a.room/2 + 16
		a.Keep(32 * more)
		a.room += more
		a.fields = proc.Enlarge(a.Budget, a.fields, a.room)
	}
	a.fields = append(a.fields, v)
}

func (a *program) splitBy(by separator, s string, use func(string)) {
	isBlank := func(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }
	switch {
	case s == "":
	case by.regexp == nil && by.text == " ":
		for i := 0; i < len(s); i++ {
			start := i
			for i < len(s) && !isBlank(s[i]) {
				i++
			}
			if a.Scan(4*(i-start) + 32); i > start {
				use(s[start:i])
			}
		}
	case by.newlines:
		by.newlines = false
		for line := range strings.SplitSeq(s, "\n") {
			a.splitBy(by, line, use)
		}
	case by.regexp == nil && by.text == "":
		for i := range len(s) {
			a.Burn(2)
			use(s[i : i+1])
		}
	case by.regexp == nil && len(by.text) == 1:
		for more := true; more; {
			var field string
			field, s, more = strings.Cut(s, by.text)
			a.Scan(len(field) + 48)
			use(field)
		}
	default:
		if by.regexp == nil {
			by.regexp = a.compile(by.text)
		}
		done := 0
		for match := range by.regexp.All(s) {
			if match[1] > match[0] {
				use(s[done:match[0]])
				done = match[1]
			}
		}
		use(s[done:])
	}
}

func (a *program) field(index int) value {
	if index == 0 {
		a.line()
		return a.whole.value
	}
	switch a.split(); {
	case index == fieldCount:
		return number(float64(len(a.fields)))
	case index > len(a.fields):
		return input("")
	}
	return a.fields[index-1]
}

func (a *program) setField(index int, v value) {
	if index == 0 {
		a.setRecord(a.text(v))
		return
	}
	a.split()
	count := max(index, len(a.fields))
	if index == fieldCount {
		if count = whole(a.number(v)); count < 0 {
			a.Fatal("negative value assigned to NF")
		}
	}
	for len(a.fields) < count {
		a.Burn(2)
		a.addField(input(""))
	}
	clear(a.fields[count:])
	a.fields, a.stale, a.joiner = a.fields[:count], true, a.text(a.ofs.value)
	if index == fieldCount {
		return
	}
	// Only what was assigned to a field is whole. The rest lies in the record.
	old, change := &a.fields[index-1], len(v.s)
	if old.whole {
		change -= len(old.s)
	}
	a.Keep(change)
	a.assigned += change
	v.s, v.whole = a.Clone(v.s), true
	*old = v
}
