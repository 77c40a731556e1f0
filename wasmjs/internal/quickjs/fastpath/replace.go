package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// replacement is a call of RegExp.prototype[Symbol.replace] that has found its first match.
type replacement struct {
	search
	// with is a flat string or a function. Copied is the index up to which the input has been dealt with.
	with, builder, copied, failed expr
}

func (b *builder) addReplace() {
	b.front("js_regexp_Symbol_replace", func(f *function, p []expr) {
		const spareRoom = 16
		realm, with, s := p[0], f.argument(p[2], p[3], 1), f.newSearch(abi.RegExpSticky|abi.RegExpNamed)
		isFunction := f.Call("JS_IsFunction", realm, with)
		f.require(asm.Choose(with.HasTag(abi.TagObject), isFunction, with.HasTag(abi.TagString)))
		s.requirePlain()
		f.If(s.flags.Mask(abi.RegExpGlobal), func() { f.Store(s.lastIndex, 0, zero) })
		f.If(s.from(zero, s.throw).Not(), func() { f.returnCopy(s.input.value()) })
		// Cutting off a prefix leaves a slice, so that a loop which eats a long text this way does not copy it.
		f.If(with.HasTag(abi.TagString).And(s.flags.Mask(abi.RegExpGlobal).Not()), func() {
			f.If(lengthOf(with.Low()).Or(s.bound(f.static(captures), 0)).Not(), func() {
				f.Return(f.substring(realm, s.input, s.bound(f.static(captures), 1), s.input.length))
			})
		})
		result := f.Let(exception)
		// Behind the builder is room for a function's arguments.
		f.onStack(s.groups.Left(3).Plus(abi.BuilderSize+16), func(builder expr) {
			r := replacement{s, with, builder, f.Let(zero), f.Let(zero)}
			f.startBuilder(builder, realm, f.least(s.input.length.Plus(spareRoom), asm.Int(abi.LongestCopied)))
			f.IfElse(with.HasTag(abi.TagString), r.byTemplate, r.byFunction)
			f.IfElse(r.failed, func() { f.Do(f.Call("string_buffer_free", builder)) }, func() {
				f.appendPart(builder, s.input, r.copied, s.input.length)
				f.Set(result, f.Call("string_buffer_end", builder))
			})
		})
		f.Return(result)
	})
}

// eachMatch runs body while each match is in the captures.
func (r replacement) eachMatch(body func(done label)) {
	r.forever(func(_, done label) {
		body(done)
		r.BrIf(done, r.flags.Mask(abi.RegExpGlobal).Not())
		r.BrIf(done, r.from(r.resume(), func() { r.fail(done) }).Not())
	})
}

func (r replacement) fail(done label) {
	r.Set(r.failed, one)
	r.Br(done)
}

// copyUpTo appends the input before a match, and skips the match.
func (r replacement) copyUpTo(match expr) {
	r.appendPart(r.builder, r.input, r.copied, r.bound(match, 0))
	r.Set(r.copied, r.bound(match, 1))
}

func (r replacement) byTemplate() {
	template, match := r.textAt(r.with.Low()), r.static(captures)
	firstDollar := r.findUnit(template, asm.Int('$'), zero, template.length)
	r.eachMatch(func(done label) {
		r.copyUpTo(match)
		written, dollar := r.Let(zero), r.Let(firstDollar)
		r.While(dollar.Ge(zero), func() {
			r.appendPart(r.builder, template, written, dollar)
			r.Set(written, dollar.Add(r.expand(template, dollar)))
			r.Set(dollar, r.findUnit(template, asm.Int('$'), written, template.length))
		})
		r.appendPart(r.builder, template, written, template.length)
		r.BrIf(done, r.builder.Load(abi.BuilderFailed))
	})
}

// expand appends what a dollar sign and the characters after it stand for, and returns how many they are.
func (r replacement) expand(template text, dollar expr) expr {
	unit := func(offset int) expr {
		return r.Let(asm.Select(dollar.Plus(offset).LtU(template.length), template.unit(dollar.Plus(offset)), zero))
	}
	first, second, used, match := unit(1), unit(2), r.Let(asm.Int(2)), r.static(captures)
	r.Block(func(done label) {
		part := func(letter int64, from, to expr) {
			r.If(first.Is(letter), func() {
				r.appendPart(r.builder, r.input, from, to)
				r.Br(done)
			})
		}
		part('&', r.bound(match, 0), r.bound(match, 1))
		part('`', zero, r.bound(match, 0))
		part('\'', r.bound(match, 1), r.input.length)
		r.try(func() {
			r.require(isDigit(first))
			group := r.Let(first.Plus(-'0'))
			both := r.Let(group.Mul(asm.Int(10)).Add(second).Plus(-'0'))
			takesBoth := r.Let(isDigit(second).And(both.LtU(r.groups)))
			r.Set(group, asm.Select(takesBoth, both, group))
			r.require(group.IsNot(0).And(group.LtU(r.groups)))
			r.Set(used, used.Add(takesBoth))
			capture := r.Let(match.Item(group))
			r.If(capture.Load(0).IsNot(0).And(capture.Load(0).LtU(capture.Load(4))), func() {
				r.appendPart(r.builder, r.input, r.bound(capture, 0), r.bound(capture, 1))
			})
			r.Br(done)
		})
		r.appendPart(r.builder, template, dollar, dollar.Plus(1))
		r.Set(used, first.Is('$').Plus(1))
	})
	return used
}

// byFunction finds all the matches before it calls the function, which may use the pattern itself.
func (r replacement) byFunction() {
	realm, runtime, size := r.realm(), r.Let(runtimeOf(r.realm())), r.Let(r.groups.Left(3))
	list, used := r.allocate(runtime, size.Left(2)), r.Let(zero)
	r.eachMatch(func(done label) {
		r.If(roomIn(list).LtU(used.Add(size)), func() {
			grown := r.Let(r.Call("js_realloc", realm, list, used.Add(used.Right(1))))
			r.If(grown.Not(), func() { r.fail(done) })
			r.Set(list, grown)
		})
		r.Copy(list.Add(used), r.static(captures), size)
		r.Set(used, used.Add(size))
	})
	match, arguments := r.Let(list), r.Let(r.builder.Plus(abi.BuilderSize))
	r.forever(func(_, done label) {
		r.BrIf(done, r.failed.Or(match.GeU(list.Add(used))))
		r.each(zero, size, 8, func(offset expr, _ label) {
			value := r.captured(match.Add(offset))
			r.Store(arguments.Add(offset), 0, value)
		})
		r.Store(arguments.Add(size), 0, r.bound(match, 0).Widen())
		r.Store(arguments.Add(size), 8, r.input.value())
		result := r.Let(r.Call("JS_Call", realm, r.with, undefined, r.groups.Plus(2), arguments))
		r.freeValues(runtime, arguments, arguments.Add(size))
		r.If(result.Ne(exception), func() { r.Set(result, r.Call("JS_ToStringFree", realm, result)) })
		r.If(result.Eq(exception), func() { r.fail(done) })
		r.copyUpTo(match)
		r.appendOwned(r.builder, result)
		r.BrIf(done, r.builder.Load(abi.BuilderFailed))
		r.Set(match, match.Add(size))
	})
	r.release(runtime, list)
}
