package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// eachNamed visits the enumerable properties of an ordinary object that have strings for keys. It requires that they
// are plain values, and that no key may be an index, since those are listed first. Body must not change the object.
func (f *function) eachNamed(runtime, object expr, body func(name, property expr, next label)) {
	shape := f.Let(object.Load(abi.ObjectShape))
	f.each(zero, shape.Load(abi.ShapeCount).Left(3), 8, func(offset expr, next label) {
		entry := f.Let(shape.Add(offset))
		atom, flags := f.Let(atomAt(entry)), f.Let(flagsAt(entry))
		f.BrIf(next, atom.Not().Or(flags.Mask(abi.PropertyEnumerable).Not()))
		f.refuse(atom.IsNegative().Or(flags.Mask(abi.PropertyKind)))
		name := f.Let(atomText(runtime, atom))
		f.BrIf(next, atomType(name).IsNot(stringAtom))
		f.refuse(isDigit(name.Load8(abi.StringData)).And(lengthOf(name).Is(int64(len("2147483648")))))
		body(name, object.Load(abi.ObjectProperties).Add(offset), next)
	})
}

func (b *builder) addListing() {
	// Object.keys, Object.values and Object.entries.
	b.front("JS_GetOwnPropertyNames2", func(f *function, p []expr) {
		realm, kind := p[0], p[3]
		f.require(p[2].Is(abi.ListEnumerableNames))
		object, runtime, count := f.object(p[1], abi.ClassObject), f.Let(runtimeOf(realm)), f.Let(zero)
		f.eachNamed(runtime, object, func(_, _ expr, _ label) { f.Set(count, count.Plus(1)) })
		list := f.newArray(realm, count)
		f.eachNamed(runtime, object, func(name, property expr, _ label) {
			value := f.Let(property.Load64(0))
			item := f.Let(asm.Select(kind.Is(abi.IterateValues), value, name.Box(abi.TagString)))
			f.Dup(item)
			f.If(kind.Is(abi.IteratePairs), func() {
				pair := f.newArray(realm, asm.Int(2))
				f.Dup(value)
				f.push(realm, pair, item)
				f.push(realm, pair, value)
				f.Set(item, pair.Box(abi.TagObject))
			})
			f.push(realm, list, item)
		})
		f.Return(list.Box(abi.TagObject))
	})
	b.front("JS_CopyDataProperties", spread)
}

// spread gives an empty object the shape of the one that is spread into it.
func spread(f *function, p []expr) {
	realm, excluded, assigns := p[0], p[3], p[4]
	f.refuse(assigns.Or(excluded.HasTag(abi.TagObject)))
	target, source := f.object(p[1], abi.ClassObject), f.object(p[2], abi.ClassObject)
	runtime := f.Let(runtimeOf(realm))
	empty, shape := f.Let(target.Load(abi.ObjectShape)), f.Let(source.Load(abi.ObjectShape))
	f.refuse(empty.Load(abi.ShapeCount).Or(prototypeOf(target).Ne(prototypeOf(source))))
	f.require(shape.Load8(abi.ShapeIsHashed))
	size := f.Let(shape.Load(abi.ShapeCount).Left(3))
	f.each(shape, shape.Add(size), 8, func(entry expr, next label) {
		atom := f.Let(atomAt(entry))
		f.require(flagsAt(entry).Is(plainFlags))
		f.BrIf(next, atom.IsNegative())
		f.require(atomType(atomText(runtime, atom)).Is(stringAtom)) // A private field must not be copied.
	})
	f.copyValues(f.changeShape(runtime, target, shape, zero), source.Load(abi.ObjectProperties), size.Right(3))
	f.dropShape(runtime, empty)
	f.Return(zero)
}
