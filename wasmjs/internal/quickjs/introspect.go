package quickjs

import (
	"bytes"
	"encoding/binary"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

func (in *Instance) class(v Value) uint16 {
	if !v.IsObject() {
		return 0
	}
	return binary.LittleEndian.Uint16(in.view(v.address()+abi.ObjectClass, 2))
}

// AddNatives gives an object the functions of package fastpath that serve the Node layer.
func (in *Instance) AddNatives(object Value) {
	for _, native := range in.runtime.layout.Natives {
		name := place(in, native.Name)
		function := in.js(cNewFunction, uint64(native.Slot), name.pointer(), uint64(native.Length))
		in.release(name)
		in.Set(object, native.Name, function)
	}
}

// WithoutItems calls list on v while the items of a dense or typed array are hidden. The engine
// has no other way to give an array's named keys without making a string of every index.
func (in *Instance) WithoutItems(list, v Value) Value {
	if class := in.class(v); class == abi.ClassArray || class >= abi.ClassFirstTypedArray && class < abi.ClassDataView {
		count := v.address() + abi.ArrayCount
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
	Pending   = abi.PromisePending
	Fulfilled = abi.PromiseFulfilled
	Rejected  = abi.PromiseRejected
)

// PromiseDetails returns the state of a promise, which is -1 for anything else, and its result.
func (in *Instance) PromiseDetails(v Value) (state int, result Value) {
	return int(int32(in.js(cPromiseState, uint64(v)))), in.js(cPromiseResult, uint64(v))
}

// ProxyDetails returns the target and the handler of a proxy, or nulls.
func (in *Instance) ProxyDetails(v Value) (target, handler Value) {
	if in.class(v) != abi.ClassProxy {
		return Null, Null
	}
	proxy := in.load32(v.address() + abi.ObjectOpaque)
	if in.view(proxy+abi.ProxyRevoked, 1)[0] != 0 {
		return Null, Null
	}
	return in.Dup(Value(in.load64(proxy + abi.ProxyTarget))), in.Dup(Value(in.load64(proxy + abi.ProxyHandler)))
}

// PreviewEntries returns an array of what a Map or Set iterator has still to give.
func (in *Instance) PreviewEntries(iterator Value) (entries Value, arePairs bool) {
	entries, class := in.NewArray(), in.class(iterator)
	if class != abi.ClassMapIterator && class != abi.ClassSetIterator {
		return entries, false
	}
	state := in.load32(iterator.address() + abi.ObjectOpaque)
	collection, kind := Value(in.load64(state+abi.IteratorSource)), in.load32(state+abi.IteratorKind)
	if !collection.IsObject() {
		return entries, kind == abi.IteratePairs
	}
	head := in.load32(collection.address()+abi.ObjectOpaque) + abi.MapRecords
	link := head
	if current := in.load32(state + abi.IteratorPosition); current != 0 {
		link = current + abi.RecordLink
	}
	var count uint64
	for link = in.load32(link + abi.ListNext); link != head; link = in.load32(link + abi.ListNext) {
		record := link - abi.RecordLink
		var item Value
		key, value := Value(in.load64(record+abi.RecordKey)), Value(in.load64(record+abi.RecordValue))
		if class == abi.ClassSetIterator {
			value = key
		}
		switch {
		case in.view(record+abi.RecordEmpty, 1)[0] != 0:
			in.host.Refuel() // Nothing else would stop a corrupted, circular list.
			continue
		case kind == abi.IteratePairs:
			item = in.NewArray(in.Dup(key), in.Dup(value))
		case kind == abi.IterateKeys:
			item = in.Dup(key)
		default:
			item = in.Dup(value)
		}
		in.js(cSetIndex, uint64(entries), count, uint64(item))
		count++
	}
	return entries, kind == abi.IteratePairs
}

// LastMatch returns the regular expression, the text and the index of the last successful match. The first two are
// zeros if there has been none.
func (in *Instance) LastMatch() (regexp, input, index Value) {
	regexp, input = Value(in.load64(abi.LastMatchRegExp)), Value(in.load64(abi.LastMatchInput))
	return in.Dup(regexp), in.Dup(input), Number(float64(in.load32(abi.LastMatchIndex)))
}

// forgetLastMatch keeps a match that was made while booting out of the snapshot.
func (in *Instance) forgetLastMatch() {
	for _, address := range [...]uint32{abi.LastMatchRegExp, abi.LastMatchInput} {
		in.Free(Value(in.load64(address)))
		in.store64(address, 0)
	}
}

// HasText reports whether a text, such as a message, is among the constants of the engine's build.
func (in *Instance) HasText(text string) bool {
	return bytes.Contains(in.runtime.layout.Data, []byte(text))
}
