package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
)

// mix spreads all the bits of a word over the low bits, which pick a bucket.
func (f *function) mix(word expr) expr {
	word = f.Let(word)
	f.Set(word, word.Xor(word.Right(32)).Mul(asm.Long(0x61c8864680b583eb)))
	return word.Xor(word.Right(20)).Right(32).Low()
}

func (b *builder) addMaps() {
	// QuickJS's hash of a number or an address has its low bits mostly zero, so such keys share a few buckets.
	b.front("map_hash_key", func(f *function, p []expr) {
		key := p[0]
		f.If(key.IsFloat(), func() { f.Set(key, f.number(key.UnboxFloat().Add(asm.Float(0)))) })
		f.If(isString(key), func() {
			f.try(func() { f.Return(f.mix(f.hashOf(f.Let(f.flat(key))).Widen())) })
			f.Set(key, f.Call("hash_string_rope", key, asm.Int(stringAtom)).Mask(abi.StringHash).Widen())
		})
		f.If(key.HasTag(abi.TagBigInt), func() { f.Set(key, f.Call(general("map_hash_key"), key).Widen()) })
		f.Return(f.mix(key))
	})
	b.define("find_record", "iI:i", func(f *function, p []expr) {
		state, key := p[0], p[1]
		// An integer may equal a double, but nothing else has two forms unless it is counted.
		hasOneForm := f.Let(key.HasTag(abi.TagObject))
		hash := f.Let(zero)
		f.IfElse(hasOneForm.Or(key.HasTag(abi.TagInt)), func() { f.Set(hash, f.mix(key)) },
			func() { f.Set(hash, f.Call("map_hash_key", key)) })
		bucket := f.Let(state.Load(abi.MapBuckets).Item(hash.And(state.Load(abi.MapBucketCount).Plus(-1))))
		link := f.Let(bucket)
		f.forever(func(again, _ label) {
			const sameValueZero = 2
			f.Set(link, link.Load(abi.ListNext))
			f.ReturnIf(link.Eq(bucket), zero)
			other, record := f.Let(link.Load64(abi.RecordKey-abi.RecordChain)), link.Plus(-abi.RecordChain)
			f.ReturnIf(other.Eq(key), record)
			f.BrIf(again, hasOneForm.Or(key.Or(other).HasTag(abi.TagInt)))
			f.If(key.HasTag(abi.TagString).And(other.HasTag(abi.TagString)), func() {
				// Both have been hashed, and keep their hashes unless they have become symbols.
				x, y := f.Let(key.Low().Load(abi.StringKind)), f.Let(other.Low().Load(abi.StringKind))
				f.BrIf(again, x.Xor(y).Mask(abi.StringHash).IsNot(0).And(x.Or(y).Ge(zero)))
			})
			f.ReturnIf(f.Call("js_strict_eq2", other, key, asm.Int(sameValueZero)), record)
		})
	})
	// QuickJS lets two records share a bucket on average, and each one that is passed may miss the processor's cache.
	b.front("map_add_record", func(f *function, p []expr) {
		const fewest = 16
		buckets := f.Let(p[1].Load(abi.MapBucketCount))
		f.If(buckets.Ge(asm.Int(fewest)), func() { f.Store(p[1], abi.MapRecordsToResize, buckets) })
	})
	// These methods take one reference too many to the keys that they copy.
	b.define("add_owned_key", "iiI:i", func(f *function, p []expr) {
		record := f.Let(f.Call("map_add_record", p...))
		f.If(record, func() { f.Free(runtimeOf(p[0]), p[2]) })
		f.Return(record)
	})
	for _, name := range []string{"js_set_union", "js_set_symmetricDifference"} {
		b.redirect(name, "map_add_record", "add_owned_key")
	}
	method := func(name string, body func(f *function, state, key, record expr)) {
		b.front(name, func(f *function, p []expr) {
			f.require(p[1].HasTag(abi.TagObject))
			object, key := f.Let(p[1].Low()), f.Let(p[3].Load64(0))
			state := f.Let(object.Load(abi.ObjectOpaque))
			f.require(object.Load16(abi.ObjectClass).Eq(f.magic().Plus(abi.ClassMap)).And(state.IsNot(0)))
			body(f, state, key, f.Let(f.Call("find_record", state, key)))
		})
	}
	method("js_map_has", func(f *function, _, _, record expr) { f.Return(record.IsNot(0).Box(abi.TagBool)) })
	method("js_map_get", func(f *function, _, _, record expr) {
		f.ReturnIf(record.Not(), undefined)
		f.returnCopy(record.Load64(abi.RecordValue))
	})
	method("js_map_set", func(f *function, state, key, record expr) {
		old := f.Let(undefined)
		f.IfElse(record, func() { f.Set(old, record.Load64(abi.RecordValue)) }, func() {
			// The original turns -0 into 0, and checks that a key can be held weakly.
			f.refuse(key.IsFloat().Or(f.magic().Mask(abi.MagicWeak).IsNot(0).And(key.HasTag(abi.TagObject).Not())))
			f.Set(record, f.Call("map_add_record", f.realm(), state, key))
			f.ReturnIf(record.Not(), exception)
		})
		value := f.Let(asm.Select(f.magic().Mask(abi.MagicSet), undefined, f.Params[3].Load64(8)))
		f.Dup(value)
		f.Store(record, abi.RecordValue, value)
		f.Free(runtimeOf(f.realm()), old)
		f.returnCopy(f.Params[1])
	})
}
