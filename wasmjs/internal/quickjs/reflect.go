package quickjs

import "encoding/binary"

func (in *Instance) class(v Value) uint16 {
	if !v.IsObject() {
		return 0
	}
	return binary.LittleEndian.Uint16(in.view(v.address()+objectClass, 2))
}

// ClassName returns the name of the engine's own class of v, and "" for a primitive.
func (in *Instance) ClassName(v Value) Value {
	switch class := in.class(v); class {
	case 0:
		return in.NewString("")
	case classModule:
		return in.NewString("Module")
	case classProxy:
		return in.NewString("Proxy")
	default:
		// JS_GetClassName returns the class's number in this release, so the table is read instead.
		return in.js(cAtomToString, uint64(in.load32(in.load32(in.roots.Runtime+runtimeClasses)+uint32(class)*classSize+className)))
	}
}

// WithoutItems calls list on v while the items of a dense or typed array are hidden. The engine
// has no other way to give an array's named keys without making a string of every index.
func (in *Instance) WithoutItems(list, v Value) Value {
	if class := in.class(v); class == classArray || class >= classFirstTypedArray && class < classDataView {
		count := v.address() + objectArrayCount
		items := in.load32(count)
		in.store32(count, 0)
		keys := in.Call(list, in.Dup(v))
		in.store32(count, items)
		return keys
	}
	return in.Call(list, in.Dup(v))
}

// AllowNew lets an arrow function or a method be called with new, as a plain function can be.
func (in *Instance) AllowNew(function Value) { in.js(cSetConstructorBit, uint64(function), 1) }

// The states of a promise.
const (
	Pending = iota
	Fulfilled
	Rejected
)

// PromiseDetails returns the state of a promise, which is -1 for anything else, and its result.
func (in *Instance) PromiseDetails(v Value) (state int, result Value) {
	return int(int32(in.js(cPromiseState, uint64(v)))), in.js(cPromiseResult, uint64(v))
}

// ProxyDetails returns the target and the handler of a proxy, or nulls.
func (in *Instance) ProxyDetails(v Value) (target, handler Value) {
	if in.class(v) != classProxy {
		return Null, Null
	}
	proxy := in.load32(v.address() + objectOpaque)
	if in.view(proxy+proxyRevoked, 1)[0] != 0 {
		return Null, Null
	}
	return in.Dup(Value(in.load64(proxy + proxyTarget))), in.Dup(Value(in.load64(proxy + proxyHandler)))
}

// PreviewEntries returns an array of what a Map or Set iterator has still to give.
func (in *Instance) PreviewEntries(iterator Value) (entries Value, arePairs bool) {
	const keys, pairs = 0, 2
	entries, class := in.NewArray(), in.class(iterator)
	if class != classMapIterator && class != classSetIterator {
		return entries, false
	}
	state := in.load32(iterator.address() + objectOpaque)
	collection, kind := Value(in.load64(state+iteratorMap)), in.load32(state+iteratorKind)
	if !collection.IsObject() {
		return entries, kind == pairs
	}
	head := in.load32(collection.address()+objectOpaque) + mapRecords
	link := head
	if current := in.load32(state + iteratorRecord); current != 0 {
		link = current + recordLink
	}
	var count uint64
	for link = in.load32(link + listNext); link != head; link = in.load32(link + listNext) {
		record := link - recordLink
		var item Value
		key, value := Value(in.load64(record+recordKey)), Value(in.load64(record+recordValue))
		if class == classSetIterator {
			value = key
		}
		switch {
		case in.view(record+recordEmpty, 1)[0] != 0:
			in.host.Refuel() // Nothing else would stop a corrupted, circular list.
			continue
		case kind == pairs:
			item = in.NewArray(in.Dup(key), in.Dup(value))
		case kind == keys:
			item = in.Dup(key)
		default:
			item = in.Dup(value)
		}
		in.js(cSetIndex, uint64(entries), count, uint64(item))
		count++
	}
	return entries, kind == pairs
}
