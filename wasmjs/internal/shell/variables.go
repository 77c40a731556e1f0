package shell

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

type attributes uint8

// The attributes, in the order of attributeLetters.
const (
	indexed attributes = 1 << iota
	associative
	integer
	nameReference
	readOnly
	exported
	lowerCase
	upperCase

	attributeLetters = "aAinrxlu"
)

// variable is changed only by its owner, which is charged its size. Any other shell copies it first.
type variable struct {
	owner      *shell
	size       int
	attributes attributes
	set        bool
	text       string
	// values has an array's elements. indexes, which is sorted, or keys names them.
	values   []string
	indexes  []int
	keys     []string
	position map[string]int
}

// elementSize is the room that an element takes beside its text.
const elementSize = 64

func sizeOf(list []string) int {
	size := elementSize * len(list)
	for _, text := range list {
		size += len(text)
	}
	return size
}

func (v *variable) is(a attributes) bool { return v != nil && v.attributes&a != 0 }
func (v *variable) isArray() bool        { return v.is(indexed | associative) }

func (v *variable) copyFor(owner *shell) *variable {
	c := *v
	c.owner, c.values, c.indexes = owner, slices.Clone(v.values), slices.Clone(v.indexes)
	c.keys, c.position = slices.Clone(v.keys), maps.Clone(v.position)
	return &c
}

func (v *variable) resize(change int) {
	v.size += change
	v.owner.Keep(change)
	v.owner.Scan(max(change, 0))
}

// subscript is an element's key, or else its index.
type subscript struct {
	key   string
	index int
}

// first is the element that an array's bare name stands for.
var first = subscript{key: "0"}

func (v *variable) find(at subscript) (position int, found bool) {
	if v.is(associative) {
		if position, found = v.position[at.key]; !found {
			position = len(v.values)
		}
		return position, found
	}
	return slices.BinarySearch(v.indexes, at.index)
}

func (v *variable) element(at subscript) (string, bool) {
	if !v.isArray() {
		if v == nil || at.index != 0 {
			return "", false
		}
		return v.text, v.set
	}
	if position, found := v.find(at); found {
		return v.values[position], true
	}
	return "", false
}

func (v *variable) elements() []string {
	if v != nil && !v.isArray() && v.set {
		return []string{v.text}
	}
	if v == nil {
		return nil
	}
	return v.values
}

func (v *variable) nextIndex() int {
	if v.isArray() && len(v.indexes) > 0 {
		return v.indexes[len(v.indexes)-1] + 1
	}
	return min(len(v.elements()), 1)
}

func (v *variable) makeArray(kind attributes) {
	if v.isArray() {
		return
	}
	text, set := v.text, v.set
	v.clear()
	if v.attributes |= kind; set {
		v.store(first, text)
	}
}

func (v *variable) clear() {
	v.resize(-len(v.text) - sizeOf(v.values) - sizeOf(v.keys))
	v.text, v.values, v.indexes, v.keys, v.position = "", nil, nil, nil, nil
}

// store copies text, which may be a small part of something large.
func (v *variable) store(at subscript, text string) {
	v.set = true
	if !v.isArray() {
		v.resize(len(text) - len(v.text))
		v.text = v.owner.Clone(text)
		return
	}
	position, found := v.find(at)
	if found {
		v.resize(len(text) - len(v.values[position]))
		v.values[position] = v.owner.Clone(text)
		return
	}
	v.resize(elementSize + len(text))
	v.owner.Scan(24 * (len(v.values) - position))
	if v.values = slices.Insert(v.values, position, v.owner.Clone(text)); v.is(indexed) {
		v.indexes = slices.Insert(v.indexes, position, at.index)
		return
	}
	if v.resize(elementSize + len(at.key)); v.position == nil {
		v.position = map[string]int{}
	}
	key := strings.Clone(at.key)
	v.keys, v.position[key] = append(v.keys, key), position
}

func (v *variable) remove(at subscript) {
	position, found := v.find(at)
	if !found {
		return
	}
	v.resize(-elementSize - len(v.values[position]))
	if v.is(indexed) {
		v.owner.Scan(24 * (len(v.values) - position))
		v.values = slices.Delete(v.values, position, position+1)
		v.indexes = slices.Delete(v.indexes, position, position+1)
		return
	}
	v.resize(-elementSize - len(at.key))
	last := len(v.keys) - 1
	v.keys[position], v.values[position], v.position[v.keys[last]] = v.keys[last], v.values[last], position
	v.keys, v.values = slices.Delete(v.keys, last, last+1), slices.Delete(v.values, last, last+1)
	delete(v.position, at.key)
}

// resolve follows name references.
func (sh *shell) resolve(name string) string {
	for range 16 {
		v := sh.variables[name]
		if !v.is(nameReference) || !v.set {
			break
		}
		name = v.text
	}
	return name
}

// lookup returns a variable to read, or nil.
func (sh *shell) lookup(name string) *variable {
	name = sh.resolve(name)
	if v := sh.variables[name]; v != nil {
		return v
	}
	return sh.computed(name)
}

func (sh *shell) value(name string) string {
	text, _ := sh.lookup(name).element(first)
	return text
}

func listVariable(values []string) *variable {
	v := &variable{attributes: indexed, set: true, values: values}
	for i := range values {
		v.indexes = append(v.indexes, i)
	}
	return v
}

// computed returns a parameter that the shell itself keeps, or nil.
func (sh *shell) computed(name string) *variable {
	text := func(text string) *variable { return &variable{set: true, text: text} }
	number := func(n int) *variable { return text(strconv.Itoa(n)) }
	switch name {
	case "0":
		return text(sh.name)
	case "#":
		return number(len(sh.params))
	case "?":
		return number(sh.status)
	case "$":
		return number(sh.pid)
	case "!":
		return &variable{set: sh.lastJob != 0, text: strings.TrimPrefix(strconv.Itoa(sh.lastJob), "0")}
	case "-":
		return text(sh.optionLetters())
	case "BASHPID":
		if current := machine.Current(sh.Context); current != nil {
			return number(current.PID)
		}
		return number(sh.pid)
	case "PPID":
		return number(1)
	case "UID", "EUID":
		return number(proc.UserID)
	case "HOSTNAME":
		return text(proc.User)
	case "BASH_VERSION":
		return text("5.2.0(1)-release")
	case "BASH_VERSINFO":
		return listVariable([]string{"5", "2", "0", "1", "release"})
	case "OSTYPE":
		return text("linux-gnu")
	case "LINENO":
		return number(sh.line)
	case "RANDOM":
		return number(rand.IntN(1 << 15))
	case "SECONDS":
		return number(int(time.Since(sh.started).Seconds()))
	case "EPOCHSECONDS":
		return number(int(time.Now().Unix()))
	case "EPOCHREALTIME":
		return text(strconv.FormatFloat(float64(time.Now().UnixMicro())/1e6, 'f', 6, 64))
	case "BASH_SOURCE":
		return listVariable(strings.SplitN(sh.source, "\x00", min(len(sh.source), 1)))
	case "FUNCNAME", "BASH_LINENO":
		sh.Hold(48 * len(sh.calls))
		var items []string
		for _, call := range slices.Backward(sh.calls) {
			if name == "FUNCNAME" {
				items = append(items, call.name)
			} else {
				items = append(items, strconv.Itoa(call.line))
			}
		}
		if name == "BASH_LINENO" {
			items = append(items, "0")
		} else if len(items) > 0 && sh.source != "" {
			items = append(items, "main")
		}
		return listVariable(items)
	case "_":
		return text(sh.lastWord)
	case "BASH_COMMAND":
		return text(strings.TrimSpace(sh.running))
	case "BASH":
		return text("/usr/bin/bash")
	case "SRANDOM":
		return number(int(rand.Uint32()))
	case "BASH_SUBSHELL", "BASH_ARGV", "BASH_ARGC", "BASH_ARGV0", "BASHOPTS", "SHELLOPTS", "DIRSTACK", "GROUPS",
		"HOSTTYPE", "MACHTYPE":
		sh.Lacks("the shell's variable " + name)
	case "PIPESTATUS":
		statuses := []string{strconv.Itoa(sh.status)}
		for i, status := range sh.pipeStatus {
			statuses = append(statuses[:i], strconv.Itoa(status))
		}
		return listVariable(statuses)
	}
	if name != "" && format.IsDigit(name[0]) {
		if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(sh.params) {
			return text(sh.params[n-1])
		}
	}
	return nil
}

// own returns a variable to change, without following references. It makes one if there is none.
func (sh *shell) own(name string) *variable {
	v := sh.variables[name]
	if v == nil {
		v = &variable{owner: sh}
		v.resize(2*elementSize + len(name))
		sh.variables[strings.Clone(name)] = v
	} else if v.owner != sh {
		size := 2*elementSize + len(v.text) + sizeOf(v.values) + sizeOf(v.keys)
		sh.Keep(size)
		sh.Scan(size)
		v = v.copyFor(sh)
		v.size, sh.variables[name] = size, v
	}
	if v.is(exported) {
		sh.environment = nil
	}
	return v
}

// writable returns the variable that an assignment to name changes.
func (sh *shell) writable(name string) *variable {
	name = sh.resolve(name)
	if sh.variables[name].is(readOnly) {
		sh.abandon("%s: readonly variable", name)
	}
	v := sh.own(name)
	if sh.options["allexport"] {
		v.attributes, sh.environment = v.attributes|exported, nil
	}
	return v
}

func (sh *shell) set(name, text string) { sh.setElement(name, first, text, false) }

func (sh *shell) setElement(name string, at subscript, text string, appending bool) {
	v := sh.lookup(name)
	switch old, _ := v.element(at); {
	case v.is(integer):
		n := sh.evaluate(text)
		if appending {
			n += sh.evaluate(old)
		}
		text = strconv.FormatInt(n, 10)
	case appending:
		sh.Hold(len(old) + len(text))
		text = old + text
	}
	if v.is(lowerCase) {
		text = format.MapCase(sh.Budget, text, unicode.ToLower)
	} else if v.is(upperCase) {
		text = format.MapCase(sh.Budget, text, unicode.ToUpper)
	}
	switch name {
	case "SECONDS":
		sh.started = time.Now().Add(-time.Duration(sh.evaluate(text)) * time.Second)
		return
	case "RANDOM":
		sh.Lacks("a seed for the shell's RANDOM")
	case "CDPATH", "GLOBIGNORE", "BASH_ENV", "BASH_XTRACEFD":
		if text != "" {
			sh.Lacks("the shell's variable " + name)
		}
	case "_":
		return // The next command would replace it.
	case "OPTIND":
		sh.optionIndex = 0
	}
	if v = sh.writable(name); at.index != 0 {
		v.makeArray(indexed)
	}
	v.store(at, text)
}

func (sh *shell) setList(name string, values []string) {
	v := sh.writable(name)
	v.clear()
	v.attributes, v.set = v.attributes&^associative|indexed, true
	for i, text := range values {
		v.store(subscript{index: i}, text)
	}
}

// put replaces a variable, which may be nil, and returns the old one.
func (sh *shell) put(name string, v *variable) (old *variable) {
	old = sh.variables[name]
	if sh.variables[name] = v; v == nil {
		delete(sh.variables, name)
	}
	if old.is(exported) || v.is(exported) {
		sh.environment = nil
	}
	return old
}

func (sh *shell) discard(v *variable) {
	if v != nil && v.owner == sh {
		sh.Keep(-v.size)
	}
}

type shadow struct {
	name   string
	hidden *variable
}

// shadow hides a variable behind a new one with no value, until unshadow.
func (sh *shell) shadow(name string) *variable {
	if sh.variables[name].is(readOnly) {
		sh.abandon("%s: readonly variable", name)
	}
	hidden := sh.put(name, nil)
	sh.shadowed = append(sh.shadowed, shadow{name, hidden})
	v := sh.own(name)
	if hidden.is(exported) {
		v.attributes = exported
	}
	return v
}

func (sh *shell) unshadow(count int, needed bool) {
	if !needed {
		return
	}
	for _, s := range slices.Backward(sh.shadowed[count:]) {
		sh.discard(sh.put(s.name, s.hidden))
	}
	clear(sh.shadowed[count:])
	sh.shadowed = sh.shadowed[:count]
}

// exported returns the environment of a program. Nobody changes it.
func (sh *shell) exported() map[string]string {
	if sh.environment == nil {
		sh.Burn(10 * len(sh.variables))
		sh.environment = map[string]string{}
		for name, v := range sh.variables {
			if v.is(exported) && v.set && !v.isArray() {
				sh.environment[name] = v.text
			}
		}
	}
	return sh.environment
}
