package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// stringMethod puts a fast path before a method whose receiver is a flat string.
func (b *builder) stringMethod(name string, body func(f *function, t text, argument func(int) expr)) {
	b.front(name, func(f *function, p []expr) {
		body(f, f.text(p[1]), func(index int) expr { return f.argument(p[2], p[3], index) })
	})
}

// realm and magic are the first and the fifth parameter of a built-in. Magic tells apart those that share a function.
func (f *function) realm() expr { return f.Params[0] }
func (f *function) magic() expr { return f.Params[4] }

func (b *builder) addStringMethods() {
	b.stringMethod("js_string_slice", func(f *function, t text, argument func(int) expr) {
		from := f.relative(f.integer(argument(0), zero), t.length)
		to := f.relative(f.integer(argument(1), t.length), t.length)
		f.Return(f.substring(f.realm(), t, from, f.most(from, to)))
	})
	b.stringMethod("js_string_substring", func(f *function, t text, argument func(int) expr) {
		from := f.within(f.integer(argument(0), zero), t.length)
		to := f.within(f.integer(argument(1), t.length), t.length)
		f.Return(f.substring(f.realm(), t, f.least(from, to), f.most(from, to)))
	})
	b.stringMethod("js_string_charAt", func(f *function, t text, argument func(int) expr) {
		index := f.integer(argument(0), zero)
		f.require(index.LtU(t.length))
		f.Return(f.Call("copy_text", f.realm(), t.at(index), one, t.wide))
	})
	b.front("js_string_fromCharCode", func(f *function, p []expr) {
		unit := f.argument(p[2], p[3], 0)
		f.require(p[2].Is(1).And(unit.Below(256)))
		f.Return(f.Call("character_text", p[0], unit.Low()))
	})
	b.stringMethod("js_string_indexOf", func(f *function, t text, argument func(int) expr) {
		f.refuse(f.magic()) // That is lastIndexOf.
		part, from := f.flat(argument(0)), f.within(f.integer(argument(1), zero), t.length)
		f.Return(f.Call("string_indexof", t.address, part, from).Box(abi.TagInt))
	})
	b.stringMethod("js_string_includes", includes)
	b.stringMethod("js_string_split", split)
	b.stringMethod("js_string_trim", trim)
	b.stringMethod("js_string_toLowerCase", changeCase)
}

func includes(f *function, t text, argument func(int) expr) {
	const endsWith = 2 // Zero is includes, and one is startsWith.
	part, isEnd := f.text(argument(0)), f.magic().Is(endsWith)
	at := f.within(f.integer(argument(1), asm.Select(isEnd, t.length, zero)), t.length)
	f.ReturnIf(f.magic().Not(), f.Call("string_indexof", t.address, part.address, at).Ge(zero).Box(abi.TagBool))
	f.Set(at, asm.Select(isEnd, at.Sub(part.length), at))
	f.ReturnIf(at.IsNegative().Or(at.Add(part.length).Gt(t.length)), asm.Long(abi.ValueFalse))
	f.Return(f.holdsAt(t, at, part).Box(abi.TagBool))
}

func split(f *function, t text, argument func(int) expr) {
	const usualParts = 7
	realm, separator := f.realm(), f.text(argument(0))
	f.require(argument(1).Eq(undefined).And(t.length.Below(longestText)))
	parts, from := f.newArray(realm, asm.Int(usualParts)), f.Let(zero)
	f.If(separator.length.Not(), func() {
		f.each(zero, t.length, 1, func(i expr, _ label) {
			f.push(realm, parts, f.Call("copy_text", realm, t.at(i), one, t.wide))
		})
		f.Return(parts.Box(abi.TagObject))
	})
	f.forever(func(_, _ label) {
		found := f.Let(zero)
		f.IfElse(separator.length.Is(1),
			func() { f.Set(found, f.findUnit(t, f.Let(separator.unit(zero)), from, t.length)) },
			func() { f.Set(found, f.Call("string_indexof", t.address, separator.address, from)) })
		f.push(realm, parts, f.substring(realm, t, from, asm.Select(found.IsNegative(), t.length, found)))
		f.ReturnIf(found.IsNegative(), parts.Box(abi.TagObject))
		f.Set(from, found.Add(separator.length))
	})
}

func trim(f *function, t text, _ func(int) expr) {
	const trimsStart, trimsEnd = 1, 2
	from, to := f.Let(zero), f.Let(t.length)
	skip := func(side int64, index, moved expr, step int) {
		f.If(f.magic().Mask(side), func() {
			f.forever(func(_, done label) {
				f.BrIf(done, from.Ge(to))
				unit := f.Let(t.unit(index))
				f.BrIf(done, between(unit, '!', '~'))
				f.If(unit.IsNot(' '), func() { f.BrIf(done, f.Call("lre_is_space", unit).Not()) })
				f.Set(moved, moved.Plus(step))
			})
		})
	}
	skip(trimsStart, from, from, 1)
	skip(trimsEnd, to.Plus(-1), to, -1)
	f.Return(f.substring(f.realm(), t, from, to))
}

// changeCase handles ASCII, eight letters at a time.
func changeCase(f *function, t text, _ func(int) expr) {
	f.refuse(t.wide.Or(t.length.Plus(-1).GeU(asm.Int(longestText))))
	first := asm.Select(f.magic(), asm.Long('A'), asm.Long('a'))
	// Adding these sets the top bit of a byte that has reached the first letter, or passed the last.
	reach := f.Let(asm.Long(0x80).Sub(first).Mul(asm.Long(byteOnes)))
	pass := f.Let(asm.Long(0x80 - 26).Sub(first).Mul(asm.Long(byteOnes)))
	visit := func(body func(index, word, letters expr)) {
		f.each(zero, t.length, 8, func(i expr, _ label) {
			word, rest := f.Let(t.units.Add(i).Load64(0)), f.Let(t.length.Sub(i))
			f.Set(word, asm.Select(rest.Below(8), lowBytes(word, rest), word))
			body(i, word, word.Add(reach).Xor(word.Add(pass)).Mask(byteTops))
		})
	}
	changes := f.Let(asm.Long(0))
	visit(func(_, word, letters expr) {
		f.require(word.Mask(byteTops).Is(0))
		f.Set(changes, changes.Or(letters))
	})
	f.If(changes.Is(0), func() { f.returnCopy(t.value()) })
	result := f.newText(f.realm(), t.length, zero)
	visit(func(i, word, letters expr) { f.Store(result.units.Add(i), 0, word.Xor(letters.Right(2))) })
	f.finish(result, t.length)
	f.Return(result.value())
}
