package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// search is a regular expression and the text that it is being matched against.
type search struct {
	*function
	// lastIndex is the address of that property.
	regexp, lastIndex, bytecode, flags, groups expr
	input                                      text
}

// newSearch requires a built-in's receiver to be a regular expression without some flags, whose lastIndex is a writable
// integer. Its first argument must be a flat string.
func (f *function) newSearch(without int64) search {
	object := f.object(f.Params[1], abi.ClassRegExp)
	lastIndex, compiled := f.Let(object.Load(abi.ObjectProperties)), f.Let(object.Load(abi.RegExpBytecode))
	f.require(compiled.IsNot(0).And(object.Load(abi.ObjectShape).Load(abi.ShapeCount).IsNot(0)))
	f.require(hasWritableLength(object).And(lastIndex.Load64(0).Below(1 << 31)))
	bytecode := f.textAt(compiled).units
	flags := f.Let(bytecode.Load16(abi.PatternFlags))
	f.refuse(flags.Mask(without))
	input := f.text(f.Params[3].Load64(0))
	f.require(input.length.Below(longestText))
	return search{f, object, lastIndex, bytecode, flags, f.Let(bytecode.Load8(abi.PatternCaptureCount)), input}
}

// from tries the positions from an index on, and leaves a match in the captures. After an error it calls fail, which
// must not return.
func (s search) from(index expr, fail func()) (found expr) {
	found = s.Let(s.Call("match_from", s.realm(), s.Params[1], s.bytecode, s.input.address, index))
	s.If(found.IsNegative(), fail)
	return found
}

func (s search) throw() { s.Return(exception) }

// once is the search that exec makes.
func (s search) once() (found expr) {
	remembers := s.Let(s.flags.Mask(abi.RegExpGlobal | abi.RegExpSticky))
	found = s.from(asm.Select(remembers, s.lastIndex.Load(0), zero), s.throw)
	s.If(remembers, func() { s.Store(s.lastIndex, 0, asm.Select(found, s.bound(s.static(captures), 1), zero)) })
	return found
}

// bound is the index at which a capture starts, for side 0, or ends.
func (s search) bound(capture expr, side int) expr {
	return capture.Load(4 * side).Sub(s.input.units).ShrU(s.input.wide)
}

// captured is the text of a capture, or undefined.
func (s search) captured(capture expr) expr {
	capture = s.Let(capture)
	return asm.Choose(capture.Load(0).IsNot(0).And(capture.Load(4).IsNot(0)),
		s.substring(s.realm(), s.input, s.bound(capture, 0), s.bound(capture, 1)), undefined)
}

// after is the index of the next character.
func (s search) after(index expr) expr {
	isPair := s.input.unit(index).Mask(0xfc00).Is(0xd800).And(s.input.unit(index.Plus(1)).Mask(0xfc00).Is(0xdc00))
	isUnicode := s.flags.Mask(abi.RegExpUnicode).IsNot(0)
	return index.Plus(1).Add(isPair.And(index.Plus(1).LtU(s.input.length)).And(isUnicode))
}

// resume is the index from which a global search goes on after the match in the captures.
func (s search) resume() expr {
	end := s.Let(s.bound(s.static(captures), 1))
	s.If(end.Eq(s.bound(s.static(captures), 0)), func() { s.Set(end, s.after(end)) })
	return end
}

// requirePlain requires that no script has changed how a regular expression matches or reports its flags.
func (s search) requirePlain() { s.require(s.Call("has_plain_flags", s.realm(), s.regexp)) }

func (b *builder) addRegExpMethods() {
	b.addPlainChecks()
	b.define("match_from", "iIiii:i", func(f *function, p []expr) {
		realm, regexp, bytecode, t, index := p[0], p[1], p[2], f.textAt(p[3]), p[4]
		f.ReturnIf(index.Gt(t.length), zero)
		found := f.static(captures)
		outcome := f.Let(f.Call("lre_exec", found, bytecode, t.units, index, t.length, t.wide, realm))
		f.ReturnIf(outcome.Is(abi.MatchFailed), outcome)
		f.If(outcome.IsNegative(), func() {
			f.IfElse(outcome.Is(abi.MatchInterrupted), func() { f.Do(f.Call("JS_ThrowInterrupted", realm)) },
				func() { f.Do(f.Call("JS_ThrowOutOfMemory", realm)) })
		})
		f.Return(f.Call("record_last_match", outcome, found, t.units, t.wide, realm, regexp, t.value()))
	})
	b.front("js_regexp_exec", execute)
	b.letMatchedNamesWin()
	b.front("js_regexp_test", func(f *function, p []expr) {
		s := f.newSearch(0)
		f.requireBuiltInExec(p[0], s.regexp)
		f.Return(s.once().Box(abi.TagBool))
	})
	b.front("js_regexp_get_flags", listFlags)
	b.front("js_regexp_Symbol_match", matchAll)
	b.front("js_regexp_Symbol_split", splitByPattern)
}

func (f *function) requireBuiltInExec(realm, regexp expr) (prototype expr) {
	prototype = f.Let(prototypeOf(regexp))
	f.require(prototype.Eq(classPrototype(realm, abi.ClassRegExp)))
	f.require(regexp.Load(abi.ObjectShape).Load(abi.ShapeCount).Is(1))
	exec := f.object(f.Let(f.own(prototype, asm.Int(abi.AtomExec), 0).Load64(0)), abi.ClassBuiltIn)
	f.require(f.isBuiltIn(exec, "js_regexp_exec"))
	return prototype
}

func (b *builder) addPlainChecks() {
	b.attempt("has_plain_flags", "ii:i", zero, func(f *function, p []expr) {
		prototype := f.requireBuiltInExec(p[0], p[1])
		shape, properties := f.Let(prototype.Load(abi.ObjectShape)), f.Let(prototype.Load(abi.ObjectProperties))
		f.require(shape.Load(abi.ShapeCount).GeU(asm.Int(len(abi.RegExpGetters))))
		for i, flag := range abi.RegExpGetters {
			f.require(flagsAt(shape.Plus(8 * i)).Mask(abi.PropertyKind).Is(abi.PropertyAccessor))
			switch getter := f.Let(properties.Load(8 * i)); i {
			case 0:
				f.require(f.isBuiltIn(getter, "js_regexp_get_flags"))
			case 1:
				f.require(f.isBuiltIn(getter, "js_regexp_get_source"))
			default:
				f.require(getter.Load16(abi.BuiltInMagic).Is(flag).And(f.isBuiltIn(getter, "js_regexp_get_flag")))
			}
		}
		f.Return(one)
	})
}

// letMatchedNamesWin keeps a group that did not match from hiding an earlier one of the same name.
func (b *builder) letMatchedNamesWin() {
	const define = "JS_DefinePropertyValueStr"
	b.define("define_group", "iIiIi:i", func(f *function, p []expr) {
		f.If(p[3].Eq(undefined), func() { f.Set(p[3], f.Call("JS_GetPropertyStr", p[0], p[1], p[2])) })
		f.Return(f.Call(define, p...))
	})
	b.redirect(general("js_regexp_exec"), define, "define_group")
}

func execute(f *function, p []expr) {
	const length, index, input, groups = 0, 8, 16, 24
	realm, s := p[0], f.newSearch(abi.RegExpIndices|abi.RegExpNamed)
	f.ReturnIf(s.once().Not(), asm.Long(abi.ValueNull))
	initial, shape := f.Let(f.static(scratch)), f.Let(realm.Load(abi.ContextMatchShape))
	f.Store(initial, groups, undefined)
	f.Store(initial, input, s.input.value())
	f.Store(initial, index, s.bound(f.static(captures), 0).Widen())
	f.Store(initial, length, s.groups.Widen())
	f.Retain(s.input.address)
	f.Retain(shape)
	array := f.Let(f.Call("JS_NewObjectFromShape", realm, shape, asm.Int(abi.ClassArray), initial).Low())
	f.allocateElements(realm, array, s.groups)
	data := f.Let(array.Load(abi.ArrayData))
	f.each(zero, s.groups.Left(3), 8, func(offset expr, _ label) {
		value := s.captured(f.static(captures).Add(offset))
		f.Store(data.Add(offset), 0, value)
	})
	f.Store(array, abi.ArrayCount, s.groups)
	f.Return(array.Box(abi.TagObject))
}

func listFlags(f *function, p []expr) {
	regexp := f.object(p[1], abi.ClassRegExp)
	f.require(regexp.Load(abi.RegExpBytecode))
	f.require(f.Call("has_plain_flags", p[0], regexp))
	flags := f.Let(f.Call("lre_get_flags", f.textAt(regexp.Load(abi.RegExpBytecode)).units))
	f.Set(flags, asm.Select(flags.Mask(abi.RegExpUnicodeSets), flags.Mask(^abi.RegExpUnicode), flags))
	end := f.Let(f.static(scratch))
	for i, flag := range []int64{
		abi.RegExpIndices, abi.RegExpGlobal, abi.RegExpIgnoreCase, abi.RegExpMultiline, abi.RegExpDotAll,
		abi.RegExpUnicode, abi.RegExpUnicodeSets, abi.RegExpSticky,
	} {
		f.Store8(end, 0, asm.Int("dgimsuvy"[i]))
		f.Set(end, end.Add(flags.Mask(flag).IsNot(0)))
	}
	f.Return(f.Call("copy_text", p[0], f.static(scratch), end.Sub(f.static(scratch)), zero))
}

// matchAll is String.prototype.match, which finds all matches if the pattern is global.
func matchAll(f *function, p []expr) {
	realm, s := p[0], f.newSearch(0)
	s.requirePlain()
	f.ReturnIf(s.flags.Mask(abi.RegExpGlobal).Not(), f.Call("js_regexp_exec", p...))
	f.Store(s.lastIndex, 0, zero)
	f.ReturnIf(s.from(zero, s.throw).Not(), asm.Long(abi.ValueNull))
	matches := f.newArray(realm, zero)
	f.Loop(func(again label) {
		f.push(realm, matches, s.captured(f.static(captures)))
		f.BrIf(again, s.from(s.resume(), s.dropping(matches)))
	})
	f.Return(matches.Box(abi.TagObject))
}

// dropping returns a way to fail that first frees an array.
func (s search) dropping(array expr) func() {
	return func() {
		s.Free(runtimeOf(s.realm()), s.Let(array.Box(abi.TagObject)))
		s.throw()
	}
}

// splitByPattern searches, where the standard has a sticky copy of the pattern try each position.
func splitByPattern(f *function, p []expr) {
	realm, s := p[0], f.newSearch(abi.RegExpSticky)
	t, whole := s.input, f.static(captures)
	f.require(f.argument(p[2], p[3], 1).Eq(undefined).And(t.length.IsNot(0)))
	s.requirePlain()
	f.requireSpecies(f.Let(prototypeOf(s.regexp)), realm.Load64(abi.ContextRegExpConstructor))
	parts, start, next := f.newArray(realm, zero), f.Let(zero), f.Let(zero)
	f.forever(func(again, done label) {
		f.BrIf(done, next.Ge(t.length))
		f.BrIf(done, s.from(next, s.dropping(parts)).Not())
		f.BrIf(done, s.bound(whole, 0).Ge(t.length))
		end := f.Let(s.bound(whole, 1))
		f.If(end.Eq(start), func() {
			f.Set(next, s.after(next))
			f.Br(again)
		})
		f.push(realm, parts, f.substring(realm, t, start, s.bound(whole, 0)))
		f.each(whole.Plus(8), whole.Item(s.groups), 8, func(at expr, _ label) { f.push(realm, parts, s.captured(at)) })
		f.Set(start, end)
		f.Set(next, end)
	})
	f.push(realm, parts, f.substring(realm, t, start, t.length))
	f.Return(parts.Box(abi.TagObject))
}
