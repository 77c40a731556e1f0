package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// JSON.stringify's fast path writes plain data, and so runs no JavaScript. When it meets anything else, such as a
// getter, a toJSON method or a cycle, it drops its text and the original starts again.
const (
	jsonIndent = jsonState + 4
	// jsonCleared holds the latest shapes of an object and of an array that were found to lead to no toJSON.
	jsonCleared = jsonState + 8
	jsonBuilder = jsonState + 16
)

func (f *function) write(text string) {
	for _, unit := range []byte(text) {
		f.Do(f.Call("write_json_unit", asm.Int(unit)))
	}
}

func (b *builder) addJSONStringify() {
	b.define("write_json_unit", "i:", func(f *function, p []expr) {
		builder := f.Let(f.static(jsonBuilder))
		length := f.Let(builder.Load(abi.BuilderLength))
		f.If(length.Lt(builder.Load(abi.BuilderRoom)), func() {
			// A narrow string has a byte to spare.
			offset := length.Shl(builder.Load(abi.BuilderIsWide))
			f.Store16(builder.Load(abi.BuilderString).Add(offset), abi.StringData, p[0])
			f.Store(builder, abi.BuilderLength, length.Plus(1))
			f.Return()
		})
		f.Do(f.Call("string_buffer_putc8", builder, p[0]))
	})
	b.define("write_json_break", "i:", func(f *function, p []expr) {
		f.write("\n")
		f.each(zero, p[0].Mul(f.static(jsonIndent).Load(0)), 1, func(_ expr, _ label) { f.write(" ") })
	})
	b.define("write_json_escape", "i:", writeJSONEscape)
	b.define("write_json_string", "ii:", writeJSONString)
	b.attempt("write_json", "iIi:i", zero, writeJSON)
	b.front("JS_JSONStringify", func(f *function, p []expr) {
		const firstRoom, widestIndent = 231, 10
		realm, value, replacer, builder := p[0], p[1], p[2], f.static(jsonBuilder)
		f.refuse(replacer.HasTag(abi.TagObject).Or(isOmitted(value)))
		f.Store(f.static(jsonIndent), 0, f.within(f.integer(p[3], zero), asm.Int(widestIndent)))
		f.Store(f.static(jsonCleared), 0, asm.Long(0))
		f.startBuilder(builder, realm, f.Let(asm.Int(firstRoom)))
		f.If(f.Call("write_json", realm, value, zero).Or(builder.Load(abi.BuilderFailed)), func() {
			f.Return(f.Call("string_buffer_end", builder))
		})
		f.Do(f.Call("string_buffer_free", builder))
	})
}

func isOmitted(value expr) expr { return value.Eq(undefined).Or(value.HasTag(abi.TagSymbol)) }

func (f *function) requirePairedSurrogates(start, end expr) {
	f.each(start, end, 2, func(at expr, next label) {
		f.BrIf(next, isSurrogate(at.Load16(0)).Not())
		f.require(at.Load(0).Mask(0xfc00fc00).Is(0xdc00d800).And(at.Plus(2).LtU(end)))
		f.Set(at, at.Plus(2))
	})
}

// writeJSONEscape takes a quotation mark, a backslash or a control character.
func writeJSONEscape(f *function, p []expr) {
	const units, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	unit, letter := p[0], f.Let(zero)
	for i := range len(units) {
		f.Set(letter, asm.Select(unit.Is(int64(units[i])), asm.Int(letters[i]), letter))
	}
	f.write(`\`)
	f.If(letter.Not(), func() {
		f.write("u00")
		f.Do(f.Call("write_json_unit", unit.Right(4).Plus('0')))
		f.Set(letter, unit.Mask(15).Add(asm.Select(unit.Mask(15).Below(10), asm.Int('0'), asm.Int('a'-10))))
	})
	f.Do(f.Call("write_json_unit", letter))
}

func writeJSONString(f *function, p []expr) {
	realm, t, builder := p[0], f.textAt(p[1]), f.static(jsonBuilder)
	at, end := f.Let(t.units), f.Let(t.at(t.length))
	f.try(func() {
		f.If(t.wide, func() { f.requirePairedSurrogates(at, end) })
		f.write(`"`)
		f.forever(func(_, done label) {
			start := f.Let(at)
			f.IfElse(t.wide, func() { f.skipPlain(at, end, 1) }, func() { f.skipPlain(at, end, 0) })
			f.Do(f.Call("append_units", builder, start, at.Sub(start).ShrU(t.wide), t.wide))
			f.BrIf(done, at.Eq(end).Or(builder.Load(abi.BuilderFailed)))
			f.Do(f.Call("write_json_escape", at.Load8(0)))
			f.Set(at, at.Add(t.wide).Plus(1))
		})
		f.write(`"`)
		f.Return()
	})
	f.Retain(t.address)
	f.Do(f.Call("string_buffer_concat_value_free", builder, f.Call("JS_ToQuotedStringFree", realm, t.value())))
}

func writeJSON(f *function, p []expr) {
	realm, value, depth, builder := p[0], p[1], p[2], f.static(jsonBuilder)
	f.refuse(builder.Load(abi.BuilderFailed))
	f.If(value.HasTag(abi.TagString), func() {
		f.Do(f.Call("write_json_string", realm, value.Low()))
		f.Return(one)
	})
	f.If(value.HasTag(abi.TagObject).Not(), func() {
		f.refuse(value.HasTag(abi.TagBigInt).Or(value.HasTag(abi.TagShortBigInt)))
		float := value.UnboxFloat()
		f.If(isOmitted(value).Or(value.IsFloat().And(float.Sub(float).Ne(asm.Float(0)))), func() {
			f.Set(value, asm.Long(abi.ValueNull))
		})
		written := f.Let(f.Call("JS_ToStringInternal", realm, value, zero))
		f.require(written.Ne(exception))
		f.IfElse(value.HasTag(abi.TagRope), func() {
			f.Do(f.Call("write_json_string", realm, written.Low()))
			f.Free(runtimeOf(realm), written)
		}, func() { f.appendOwned(builder, written) })
		f.Return(one)
	})
	object := f.Let(value.Low())
	class, shape := f.Let(object.Load16(abi.ObjectClass)), f.Let(object.Load(abi.ObjectShape))
	isArray := f.Let(class.Is(abi.ClassArray))
	f.require(isArray.Or(class.Is(abi.ClassObject)).And(depth.Below(deepestJSON)))
	cleared := f.Let(f.static(jsonCleared).Add(isArray.Left(2)))
	f.If(cleared.Load(0).Ne(shape), func() {
		f.lacks(object, asm.Int(abi.AtomToJSON))
		f.Store(cleared, 0, shape)
	})
	ancestor := f.Let(f.static(jsonAncestors).Add(depth.Left(2)))
	f.each(f.static(jsonAncestors), ancestor, 4, func(at expr, _ label) { f.refuse(at.Load(0).Eq(object)) })
	f.Store(ancestor, 0, object)
	writeJSONMembers(f, object, isArray)
	f.Return(one)
}

func writeJSONMembers(f *function, object, isArray expr) {
	realm, depth, indent, hasMembers := f.realm(), f.Params[2], f.Let(f.static(jsonIndent).Load(0)), f.Let(zero)
	startMember := func() {
		f.If(hasMembers, func() { f.write(",") })
		f.If(indent, func() { f.Do(f.Call("write_json_break", depth.Plus(1))) })
		f.Set(hasMembers, one)
	}
	bracket := func(ofArray, ofObject int) {
		f.Do(f.Call("write_json_unit", asm.Select(isArray, asm.Int(ofArray), asm.Int(ofObject))))
	}
	bracket('[', '{')
	f.IfElse(isArray, func() {
		data, count := f.Let(object.Load(abi.ArrayData)), object.Load(abi.ArrayCount)
		f.require(object.Load(abi.ObjectProperties).Load64(0).Eq(count.Widen()))
		f.each(data, data.Item(count), 8, func(at expr, _ label) {
			startMember()
			f.require(f.Call("write_json", realm, at.Load64(0), depth.Plus(1)))
		})
	}, func() {
		f.eachNamed(f.Let(runtimeOf(realm)), object, func(_, name, property expr, next label) {
			member := f.Let(property.Load64(0))
			f.BrIf(next, isOmitted(member))
			startMember()
			f.Do(f.Call("write_json_string", realm, name))
			f.write(":")
			f.If(indent, func() { f.write(" ") })
			f.require(f.Call("write_json", realm, member, depth.Plus(1)))
		})
	})
	f.If(indent.IsNot(0).And(hasMembers), func() { f.Do(f.Call("write_json_break", depth)) })
	bracket(']', '}')
}
