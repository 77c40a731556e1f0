package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

func wordOf(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: text}}}
}

// subscriptOf evaluates an index of the variable name.
func (sh *shell) subscriptOf(name string, index syntax.ArithmExpr) subscript {
	if index == nil {
		return first
	}
	if sh.lookup(name).is(associative) {
		return subscript{key: sh.keyOf(index)}
	}
	n := int(sh.arithmetic(index))
	if n < 0 {
		n += sh.lookup(name).nextIndex()
	}
	return subscript{index: n}
}

// keyOf returns the text of a key such as a-b, which the parser has taken for arithmetic.
func (sh *shell) keyOf(index syntax.ArithmExpr) string {
	sh.enter()
	defer sh.leave()
	key := ""
	switch x := index.(type) {
	case *syntax.Word:
		return sh.text(x)
	case *syntax.BinaryArithm:
		key = sh.keyOf(x.X) + x.Op.String() + sh.keyOf(x.Y)
	case *syntax.ParenArithm:
		key = "(" + sh.keyOf(x.X) + ")"
	case *syntax.UnaryArithm:
		if key = sh.keyOf(x.X); x.Post {
			key += x.Op.String()
		} else {
			key = x.Op.String() + key
		}
	}
	sh.Hold(len(key))
	return key
}

// splitName reads a name that has been expanded already, such as x or a[1].
func (sh *shell) splitName(text string) (name string, index syntax.ArithmExpr) {
	name, rest, found := strings.Cut(text, "[")
	if !found || !strings.HasSuffix(rest, "]") {
		return text, nil
	}
	if rest = rest[:len(rest)-1]; rest == "@" || rest == "*" {
		return name, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: rest}}}
	}
	word, err := syntax.NewParser().Document(sh.sourceOf(strings.Trim(rest, `"'`)))
	if err != nil || word == nil {
		word = wordOf(rest)
	}
	return name, word
}

// setNamed assigns to a name that a builtin was given.
func (sh *shell) setNamed(target, text string) {
	name, index := sh.splitName(target)
	if !syntax.ValidName(name) {
		sh.abandon("`%s': not a valid identifier", target)
	}
	sh.setElement(name, sh.subscriptOf(name, index), text, false)
}

// assignment is one whose words have been expanded.
type assignment struct {
	*syntax.Assign
	text  string
	items []arrayItem
}

type arrayItem struct {
	index syntax.ArithmExpr
	text  string
}

func (sh *shell) prepare(a *syntax.Assign) assignment {
	prepared := assignment{Assign: a, text: sh.assignedText(a.Value)}
	if a.Array == nil {
		return prepared
	}
	for _, item := range a.Array.Elems {
		if item.Index != nil {
			prepared.items = append(prepared.items, arrayItem{item.Index, sh.assignedText(item.Value)})
			continue
		}
		for _, text := range sh.fields([]*syntax.Word{item.Value}) {
			prepared.items = append(prepared.items, arrayItem{nil, text})
		}
	}
	return prepared
}

func (sh *shell) assign(a *syntax.Assign) { sh.apply(sh.prepare(a)) }

func (sh *shell) apply(a assignment) {
	name := a.Name.Value
	if a.Array == nil {
		sh.trace(name+"=", a.text)
		at := sh.subscriptOf(name, a.Index)
		if at.index < 0 {
			sh.abandon("%s: bad array subscript", name)
		}
		if a.Index != nil {
			sh.writable(name).makeArray(indexed)
		}
		sh.setElement(name, at, a.text, a.Append)
		return
	}
	v := sh.writable(name)
	if v.makeArray(indexed); !a.Append {
		v.clear()
	}
	v.set = true
	at := subscript{index: v.nextIndex()}
	for i := 0; i < len(a.items); i++ {
		item := a.items[i]
		if item.index != nil {
			at = sh.subscriptOf(name, item.index)
		} else if v.is(associative) {
			if at.key, item.text, i = item.text, "", i+1; i < len(a.items) {
				item.text = a.items[i].text
			}
		}
		sh.setElement(name, at, item.text, false)
		at.index++
	}
}

// assignTemporarily makes the assignments that come before a command's name.
func (sh *shell) assignTemporarily(list []*syntax.Assign) {
	for _, a := range list {
		name, text := a.Name.Value, sh.assignedText(a.Value)
		if a.Append {
			text = sh.value(name) + text
		}
		sh.shadow(name).attributes = exported
		sh.set(name, text)
	}
}

// declareWords is declare for arguments that have been expanded already.
func (sh *shell) declareWords(args []string) int {
	var list []*syntax.Assign
	for _, arg := range args[1:] {
		list = append(list, &syntax.Assign{Naked: true, Value: wordOf(arg)})
	}
	return sh.declare(args[0], list)
}

// declare is the builtins declare, typeset, local, export and readonly.
func (sh *shell) declare(builtin string, args []*syntax.Assign) (status int) {
	var on, off string
	var list []assignment
	for _, a := range args {
		if a.Name != nil {
			list = append(list, sh.prepare(a))
			continue
		}
		for _, word := range sh.fields([]*syntax.Word{a.Value}) {
			switch name, text, found := strings.Cut(word, "="); {
			case len(list) == 0 && strings.HasPrefix(word, "-"):
				on += strings.TrimLeft(word, "-")
			case len(list) == 0 && strings.HasPrefix(word, "+"):
				off += word[1:]
			default:
				name, appending := strings.CutSuffix(name, "+")
				name, index := sh.splitName(name)
				a := &syntax.Assign{Name: &syntax.Lit{Value: name}, Index: index, Naked: !found, Append: appending}
				list = append(list, assignment{Assign: a, text: text})
			}
		}
	}
	switch {
	case builtin == "export" && strings.Contains(on, "n"):
		on, off = strings.ReplaceAll(on, "n", ""), "x"
	case builtin == "export":
		on += "x"
	case builtin == "readonly":
		on += "r"
	case builtin == "local" && len(sh.calls) == 0:
		return sh.complain("local: can only be used in a function")
	}
	if unknown := strings.Trim(on+off, attributeLetters+"gpfF"); unknown != "" {
		sh.Lacks("the flag -" + unknown[:1] + " of " + builtin)
	}
	if strings.ContainsAny(on, "fF") {
		if off != "" {
			sh.Lacks("taking an attribute from a function")
		}
		return sh.declareFunctions(on, list)
	}
	if len(list) == 0 || strings.Contains(on, "p") {
		return sh.printVariables(attributesOf(on), list)
	}
	local := len(sh.calls) > 0 && builtin != "export" && builtin != "readonly" && !strings.Contains(on, "g")
	for _, a := range list {
		if !sh.attempt(func() { sh.declareOne(a, local, attributesOf(on), attributesOf(off)) }) {
			status = 1
		}
	}
	return status
}

func attributesOf(letters string) (all attributes) {
	for i, letter := range attributeLetters {
		if strings.ContainsRune(letters, letter) {
			all |= 1 << i
		}
	}
	return all
}

func (sh *shell) declareOne(a assignment, local bool, on, off attributes) {
	name := a.Name.Value
	if !syntax.ValidName(name) {
		sh.abandon("`%s': not a valid identifier", name)
	}
	sh.Scan(16 * (len(sh.shadowed) - sh.frame))
	if local && !slices.ContainsFunc(sh.shadowed[sh.frame:], func(s shadow) bool { return s.name == name }) {
		sh.shadow(name)
	}
	if (on|off)&nameReference == 0 {
		name = sh.resolve(name)
	}
	v := sh.own(name)
	if kind := on & (indexed | associative); kind != 0 {
		v.makeArray(max(kind&associative, indexed))
	}
	const late, kinds = readOnly | nameReference, indexed | associative
	v.attributes = v.attributes&^(off&^(readOnly|kinds)|on&nameReference) | on&^(late|kinds)
	if !a.Naked {
		sh.apply(a)
	}
	v.attributes |= on & late
	if (on|off)&exported != 0 {
		sh.environment = nil
	}
}

func (sh *shell) names() []string {
	sh.Hold(200 * len(sh.variables))
	return slices.Sorted(maps.Keys(sh.variables))
}

func (sh *shell) printVariables(wanted attributes, list []assignment) (status int) {
	if len(list) == 0 {
		for _, name := range sh.names() {
			if v := sh.variables[name]; v.attributes&wanted == wanted {
				sh.printVariable(name, v)
			}
		}
	}
	for _, a := range list {
		if v := sh.variables[a.Name.Value]; v != nil {
			sh.printVariable(a.Name.Value, v)
		} else {
			status = sh.complain("declare: %s: not found", a.Name.Value)
		}
	}
	return status
}

func (v *variable) letters() (letters string) {
	for i := range attributeLetters {
		if v.is(1 << i) {
			letters += attributeLetters[i : i+1]
		}
	}
	return letters
}

func (sh *shell) printVariable(name string, v *variable) {
	defer sh.Release(sh.Mark())
	sh.Hold(3 * v.size)
	quote := strings.NewReplacer(`"`, `\"`, `\`, `\\`, `$`, `\$`, "`", "\\`").Replace
	var out strings.Builder
	out.WriteString("declare -" + max(v.letters(), "-") + " " + name)
	if v.isArray() && v.set {
		items := sh.keysOf(v)
		for i, key := range items {
			items[i] = "[" + key + `]="` + quote(v.values[i]) + `"`
		}
		if v.is(associative) && len(items) > 0 {
			items = append(items, "")
		}
		out.WriteString("=(" + strings.Join(items, " ") + ")")
	} else if v.set {
		out.WriteString(`="` + quote(v.text) + `"`)
	}
	sh.print(out.String() + "\n")
}

func (sh *shell) keysOf(v *variable) []string {
	sh.Hold(32 * len(v.elements()))
	if v.is(associative) {
		return slices.Clone(v.keys)
	}
	keys := make([]string, len(v.elements()))
	for i := range keys {
		if keys[i] = "0"; v.isArray() {
			keys[i] = strconv.Itoa(v.indexes[i])
		}
	}
	return keys
}

func (sh *shell) unset(p *proc.Process) {
	o := p.Options("+ f v n")
	for _, target := range o.Operands {
		name, index := sh.splitName(target)
		if !o.Has("n") {
			name = sh.resolve(name)
		}
		switch v := sh.variables[name]; {
		case o.Has("f") || v == nil && !o.Has("v"):
			sh.undefine(name)
		case v.is(readOnly):
			p.Warn("%s: cannot unset: readonly variable", name)
		case index != nil && listSelector(index) == "" && v.isArray():
			at := sh.subscriptOf(name, index)
			sh.own(name).remove(at)
		default:
			sh.discard(sh.put(name, nil))
		}
	}
}
