package fastpath

import (
	"strconv"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// deepestJSON bounds the recursion, which does not use the C stack and so could not see it overflow.
const deepestJSON = 128

// jsonReader writes a parser for one width of text. Each of its functions takes a realm, an address and the end of the
// text, and leaves the address after what it read in jsonState. At any error it returns [exception] with nothing
// thrown, and the original parser then finds and describes that error.
type jsonReader struct {
	*function
	width   int
	at, end expr
}

func jsonName(part string, width int) string { return "read_json_" + part + strconv.Itoa(8<<width) }

func (r jsonReader) wide() expr { return asm.Int(r.width) }

// peek gives the next unit, or zero at the end.
func (r jsonReader) peek() expr { return asm.Select(r.at.LtU(r.end), unitAt(r.at, r.wide()), zero) }

func (r jsonReader) skip(units int) { r.Set(r.at, r.at.Plus(units<<r.width)) }

// next skips white space, and returns the unit after it.
func (r jsonReader) next() expr {
	unit := r.Let(r.peek())
	r.If(unit.Below(' '+1), func() {
		r.While(unit.Is(' ').Or(unit.Is('\n')).Or(unit.Is('\t')).Or(unit.Is('\r')), func() {
			r.skip(1)
			r.Set(unit, r.peek())
		})
	})
	return unit
}

func (r jsonReader) succeed(value expr) {
	r.Store(r.static(jsonState), 0, r.at)
	r.Return(value)
}

// read requires another of the parser's functions to succeed.
func (r jsonReader) read(part string, more ...expr) expr {
	value := r.Let(r.Call(jsonName(part, r.width), append([]expr{r.realm(), r.at, r.end}, more...)...))
	r.require(value.Ne(exception))
	r.Set(r.at, r.static(jsonState).Load(0))
	return value
}

// skipPlain moves at to the first quotation mark, backslash or control character, or to the end.
func (f *function) skipPlain(at, end expr, width int) {
	ones, tops := [...]int64{byteOnes, wideOnes}[width], asm.Long([...]int64{byteTops, wideTops}[width])
	f.forever(func(_, done label) {
		f.BrIf(done, at.GeU(end))
		word := f.Let(at.Load64(0))
		equal := func(unit int64) expr { return unitsBelow(f.Let(word.Xor(asm.Long(ones*unit))), asm.Long(ones), tops) }
		marks := f.Let(equal('"').Or(equal('\\')).Or(unitsBelow(word, asm.Long(ones*' '), tops)))
		f.If(marks.IsNot(0), func() {
			f.Set(at, at.Add(firstByte(marks).Mask(-1<<width)))
			f.Br(done)
		})
		f.Set(at, at.Plus(8))
	})
	f.Set(at, asm.Select(at.LtU(end), at, end))
}

func (b *builder) addJSONParse() {
	for width := range 2 {
		define := func(part, signature string, body func(jsonReader)) {
			b.attempt(jsonName(part, width), signature, exception, func(f *function, p []expr) {
				body(jsonReader{f, width, p[1], p[2]})
			})
		}
		define("string", "iii:I", jsonReader.string)
		define("number", "iii:I", jsonReader.numeral)
		define("key", "iii:I", jsonReader.key)
		define("value", "iiii:I", jsonReader.value)
	}
	b.front("js_json_parse", func(f *function, p []expr) {
		f.refuse(f.argument(p[2], p[3], 1).HasTag(abi.TagObject))
		source := f.argument(p[2], p[3], 0)
		f.require(isString(source))
		f.Set(source, f.Call("JS_ToStringInternal", p[0], source, zero))
		f.ReturnIf(source.Eq(exception), source)
		t, runtime := f.textAt(source.Low()), runtimeOf(p[0])
		for width := range 2 {
			f.try(func() {
				f.require(t.wide.Is(int64(width)).And(t.length.Below(longestText)))
				r := jsonReader{f, width, f.Let(t.units), f.Let(t.at(t.length))}
				value := r.read("value", zero)
				r.next()
				f.If(r.at.Eq(r.end), func() {
					f.Free(runtime, source)
					f.Return(value)
				})
				f.Free(runtime, value)
			})
		}
		f.Free(runtime, source)
	})
}

// string starts after the opening quotation mark.
func (r jsonReader) string() {
	start, builder := r.Let(r.at), r.static(scratch)
	count := r.at.Sub(start).Right(r.width)
	r.skipPlain(r.at, r.end, r.width)
	r.If(r.peek().Is('"'), func() {
		value := r.Let(r.Call("copy_text", r.realm(), start, count, r.wide()))
		r.skip(1)
		r.succeed(value)
	})
	r.startBuilder(builder, r.realm(), r.Let(count.Plus(64)))
	r.try(func() {
		r.forever(func(_, _ label) {
			r.Do(r.Call("append_units", builder, start, count, r.wide()))
			unit := r.Let(r.peek())
			r.skip(1)
			r.If(unit.Is('"'), func() { r.succeed(r.Call("string_buffer_end", builder)) })
			r.require(unit.Is('\\'))
			r.Do(r.Call("string_buffer_putc16", builder, r.escaped()))
			r.Set(start, r.at)
			r.skipPlain(r.at, r.end, r.width)
		})
	})
	r.Do(r.Call("string_buffer_free", builder))
}

// escaped reads what follows a backslash.
func (r jsonReader) escaped() expr {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	letter, unit := r.Let(r.peek()), r.Let(zero)
	r.skip(1)
	r.IfElse(letter.Is('u'), func() {
		r.each(zero, asm.Int(4), 1, func(_ expr, _ label) {
			digit := r.Let(r.peek())
			lower := digit.Or(asm.Int(0x20))
			r.require(isDigit(digit).Or(between(lower, 'a', 'f')))
			r.Set(unit, unit.Left(4).Or(asm.Select(isDigit(digit), digit.Plus(-'0'), lower.Plus(10-'a'))))
			r.skip(1)
		})
	}, func() {
		for i := range len(letters) {
			r.Set(unit, asm.Select(letter.Is(int64(letters[i])), asm.Int(meanings[i]), unit))
		}
		r.require(unit)
	})
	return unit
}

func (r jsonReader) numeral() {
	const longest = 64
	start, step := r.Let(r.at), 1<<r.width
	r.If(r.peek().Is('-'), func() { r.skip(1) })
	r.If(r.peek().Is('0'), func() {
		r.skip(1)
		r.refuse(isDigit(r.peek()))
	})
	r.Set(r.at, start)
	value, digits := r.decimal(r.at, step, r.peek(), one)
	hasExponent := r.Let(r.peek().Or(asm.Int(0x20)).Is('e'))
	r.If(hasExponent.Not().And(digits.Le(asm.Int(exactDigits))), func() { r.succeed(value) })
	r.If(hasExponent, func() {
		r.skip(1)
		r.If(r.peek().Is('+').Or(r.peek().Is('-')), func() { r.skip(1) })
		r.require(isDigit(r.peek()))
		r.While(isDigit(r.peek()), func() { r.skip(1) })
	})
	r.require(r.at.Sub(start).Below(longest << r.width))
	to := r.Let(r.static(scratch))
	r.each(start, r.at, step, func(from expr, _ label) {
		r.Store16(to, 0, from.Load8(0))
		r.Set(to, to.Plus(1))
	})
	r.succeed(r.number(r.Call("strtod", r.static(scratch), zero)))
}

// key starts after the opening quotation mark, and returns a reference to an atom.
func (r jsonReader) key() {
	start, runtime := r.Let(r.at), r.Let(runtimeOf(r.realm()))
	r.try(func() {
		hash := r.Let(asm.Int(stringAtom))
		r.refuse(isDigit(r.peek()))
		r.forever(func(_, done label) {
			unit := r.Let(r.peek())
			r.BrIf(done, unit.Is('"'))
			r.refuse(unit.Below(' ').Or(unit.Is('\\')))
			r.Set(hash, hash.Mul(asm.Int(abi.HashFactor)).Add(unit))
			r.skip(1)
		})
		name := text{zero, start, r.Let(r.at.Sub(start).Right(r.width)), r.wide()}
		atom := r.findAtom(runtime, name, r.Let(hash.Mask(abi.StringHash)))
		r.retainAtom(runtime, atom)
		r.skip(1)
		r.succeed(atom.Widen())
	})
	r.Set(r.at, start)
	name := r.read("string")
	atom := r.Let(r.Call("JS_ValueToAtomInternal", r.realm(), name, zero))
	r.Free(runtime, name)
	r.succeed(atom.Widen())
}

func (r jsonReader) value() {
	realm, depth, first := r.realm(), r.Params[3], r.next()
	r.If(first.Is('"'), func() {
		r.Return(r.Call(jsonName("string", r.width), realm, r.at.Plus(1<<r.width), r.end))
	})
	r.ReturnIf(first.Le(asm.Int('9')), r.Call(jsonName("number", r.width), realm, r.at, r.end))
	r.require(depth.Below(deepestJSON))
	r.If(first.Is('['), func() {
		array := r.newArray(realm, zero)
		r.members(array.Box(abi.TagObject), ']', func() { r.push(realm, array, r.read("value", depth.Plus(1))) })
	})
	r.If(first.Is('{'), func() {
		object := r.Let(r.Call("JS_NewObject", realm))
		r.members(object, '}', func() { r.property(object, depth) })
	})
	for _, literal := range []struct {
		word  string
		value int64
	}{{"true", abi.ValueTrue}, {"false", abi.ValueFalse}, {"null", abi.ValueNull}} {
		r.If(first.Is(int64(literal.word[0])), func() {
			for _, letter := range literal.word[1:] {
				r.skip(1)
				r.require(r.peek().Is(int64(letter)))
			}
			r.skip(1)
			r.succeed(asm.Long(literal.value))
		})
	}
}

// members reads an array or an object from its opening bracket, and returns it or frees it.
func (r jsonReader) members(container expr, closing int64, member func()) {
	container = r.Let(container)
	r.skip(1)
	r.try(func() {
		unit := r.next()
		r.If(unit.IsNot(closing), func() {
			r.forever(func(_, done label) {
				member()
				r.Set(unit, r.next())
				r.BrIf(done, unit.IsNot(','))
				r.skip(1)
			})
		})
		r.require(unit.Is(closing))
		r.skip(1)
		r.succeed(container)
	})
	r.Free(runtimeOf(r.realm()), container)
	r.Return(exception)
}

func (r jsonReader) property(object, depth expr) {
	r.require(r.next().Is('"'))
	r.skip(1)
	atom, isDefined := r.Let(r.read("key").Low()), r.Let(zero)
	r.try(func() {
		r.require(r.next().Is(':'))
		r.skip(1)
		value := r.read("value", depth.Plus(1))
		r.Set(isDefined, r.Call("JS_DefinePropertyValue", r.realm(), object, atom, value, asm.Int(plainFlags)))
	})
	r.Do(r.Call("JS_FreeAtom", r.realm(), atom))
	r.require(isDefined)
}
