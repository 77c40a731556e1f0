package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// eachNamed visits the enumerable properties of an ordinary object that have strings for keys. It requires that they
// are plain values, and that no key may be an index, since those are listed first. Body must not change the object.
func (f *function) eachNamed(runtime, object expr, body func(atom, name, property expr, next label)) {
	shape := f.Let(object.Load(abi.ObjectShape))
	f.each(zero, shape.Load(abi.ShapeCount).Left(3), 8, func(offset expr, next label) {
		entry := f.Let(shape.Add(offset))
		atom, flags := f.Let(atomAt(entry)), f.Let(flagsAt(entry))
		f.BrIf(next, atom.Not().Or(flags.Mask(abi.PropertyEnumerable).Not()))
		f.refuse(atom.IsNegative().Or(flags.Mask(abi.PropertyKind)))
		name := f.Let(atomText(runtime, atom))
		f.BrIf(next, atomType(name).IsNot(stringAtom))
		f.refuse(isDigit(name.Load8(abi.StringData)).And(lengthOf(name).Is(int64(len("2147483648")))))
		body(atom, name, object.Load(abi.ObjectProperties).Add(offset), next)
	})
}

func (b *builder) addListing() {
	// Object.keys, Object.values and Object.entries.
	b.front("JS_GetOwnPropertyNames2", func(f *function, p []expr) {
		realm, kind := p[0], p[3]
		f.require(p[2].Is(abi.ListEnumerableNames))
		object, runtime, count := f.object(p[1], abi.ClassObject), f.Let(runtimeOf(realm)), f.Let(zero)
		f.eachNamed(runtime, object, func(_, _, _ expr, _ label) { f.Set(count, count.Plus(1)) })
		list := f.newArray(realm, count)
		f.eachNamed(runtime, object, func(_, name, property expr, _ label) {
			value := f.Let(property.Load64(0))
			item := f.Let(asm.Select(kind.Is(abi.IterateValues), value, name.Box(abi.TagString)))
			f.Dup(item)
			f.If(kind.Is(abi.IteratePairs), func() {
				f.Dup(value)
				f.Set(item, f.newPair(realm, item, value))
			})
			f.push(realm, list, item)
		})
		f.Return(list.Box(abi.TagObject))
	})
	// A for...in loop lists its object and each of its prototypes.
	b.front("JS_GetOwnPropertyNamesInternal", func(f *function, p []expr) {
		const itemSize = 8 // An item has a flag that says that it is enumerable, and then an atom.
		listAddress, countAddress, object := p[1], p[2], p[3]
		f.require(p[4].Is(abi.ListEnumerableNames).And(isExotic(object).Not()))
		runtime, count := f.Let(runtimeOf(p[0])), f.Let(zero)
		f.eachNamed(runtime, object, func(_, _, _ expr, _ label) { f.Set(count, count.Plus(1)) })
		to := f.allocate(runtime, count.Plus(1).Mul(asm.Int(itemSize)))
		f.Store(listAddress, 0, to)
		f.Store(countAddress, 0, count)
		f.ReturnIf(count.Not(), zero)
		f.eachNamed(runtime, object, func(atom, _, _ expr, _ label) {
			f.retainAtom(runtime, atom)
			f.Store(to, 4, atom)
			f.Store(to, 0, one)
			f.Set(to, to.Plus(itemSize))
		})
		f.Return(zero)
	})
	b.front("JS_CopyDataProperties", func(f *function, p []expr) {
		f.try(func() { spread(f, p) })
		copyProperties(f, p)
	})
}

// copyProperties serves Object.assign, spreading, and the rest of a pattern. If it meets a setter or the like, the
// original starts again, and sets the same values before it.
func copyProperties(f *function, p []expr) {
	realm, assigns, runtime, excluded := p[0], p[4], f.Let(runtimeOf(p[0])), f.Let(zero)
	target, source := f.object(p[1], abi.ClassObject), f.object(p[2], abi.ClassObject)
	f.require(isExtensible(target).IsNot(0).And(target.Ne(source)))
	f.If(p[3].HasTag(abi.TagObject), func() { f.Set(excluded, f.object(p[3], abi.ClassObject)) })
	shape, named := f.Let(source.Load(abi.ObjectShape)), f.Let(zero)
	f.eachNamed(runtime, source, func(_, _, _ expr, _ label) { f.Set(named, named.Plus(1)) })
	f.require(named.Eq(shape.Load(abi.ShapeCount))) // Any other property may be a symbol.
	f.eachNamed(runtime, source, func(atom, _, from expr, next label) {
		f.If(excluded, func() {
			listed, _ := f.findOwn(excluded, atom)
			f.BrIf(next, listed)
		})
		value := f.Let(from.Load64(0))
		property, flags := f.findOwn(target, atom)
		f.IfElse(property, func() {
			f.require(flags.Is(plainFlags))
			old := f.Let(property.Load64(0))
			f.Dup(value)
			f.Store(property, 0, value)
			f.Free(runtime, old)
		}, func() {
			f.If(assigns, func() { f.lacks(prototypeOf(target), atom) })
			f.Dup(value)
			f.add(realm, target, atom, asm.Int(plainFlags), value)
		})
	})
	f.Return(zero)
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
