package quickjs

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// Long strings and buffers cross between the guest and the host in pieces, with a visit to the host's
// Refuel after each. They are also written straight into the value that will hold them, so that the
// guest needs no room for a second copy.

// afterPiece charges for a piece, and so applies the deadline.
func (in *Instance) afterPiece() {
	const bytesPerFuel = 32
	in.SetFuel(in.Fuel() - units.PieceSize/bytesPerFuel)
	in.host.Refuel()
}

// NewString returns a string of UTF-8 text.
func (in *Instance) NewString(text string) Value {
	if len(text) <= units.PieceSize {
		return newShort(in, cNewString, text, len(text))
	}
	length, wide := 0, false
	for piece, rest := units.CutUTF8(text); piece != ""; piece, rest = units.CutUTF8(rest) {
		more, wider := units.Measure(piece)
		length, wide = length+more, wide || wider
		in.afterPiece()
	}
	return in.newLongString(length, wide, func(into []byte) {
		into = into[:0:len(into)]
		for piece, rest := units.CutUTF8(text); piece != ""; piece, rest = units.CutUTF8(rest) {
			into = units.AppendUnits(into, piece, wide)
			in.afterPiece()
		}
	})
}

// NewLatin1 returns a string with one code unit for each byte.
func (in *Instance) NewLatin1(bytes []byte) Value {
	switch {
	case len(bytes) == 0:
		return in.NewString("")
	case len(bytes) <= units.PieceSize:
		return newShort(in, cNewLatin1, bytes, len(bytes))
	}
	return in.newLongString(len(bytes), false, func(into []byte) { in.copyInPieces(into, bytes) })
}

// NewUTF16 returns a string with one code unit for each two bytes, low byte first.
func (in *Instance) NewUTF16(bytes []byte) Value {
	if len(bytes) <= units.PieceSize {
		return newShort(in, cNewUTF16, bytes, len(bytes)/2)
	}
	return in.newLongString(len(bytes)/2, true, func(into []byte) { in.copyInPieces(into, bytes) })
}

// NewBytes returns a Uint8Array that holds a copy of bytes.
func (in *Instance) NewBytes(bytes []byte) Value {
	if len(bytes) <= units.PieceSize {
		return newShort(in, cNewUint8Array, bytes, len(bytes))
	}
	if len(bytes) > MaxGrowth {
		in.Abort(ErrMemory)
	}
	array := in.js(cNewUint8Array, 0, uint64(len(bytes))) // Given no source, it copies nothing.
	if into, ok := in.AsBytes(array); ok {
		in.copyInPieces(into, bytes)
	}
	return array
}

func newShort[T string | []byte](in *Instance, constructor entry, data T, length int) Value {
	placed := place(in, data)
	value := in.js(constructor, placed.pointer(), uint64(length))
	in.release(placed)
	return value
}

// newLongString makes a string and lets fill write its units. The build has no function that only
// allocates one, so it starts as a copy of the start of the guest's own memory.
func (in *Instance) newLongString(length int, wide bool, fill func(into []byte)) Value {
	const anywhere = 8
	constructor := cNewLatin1
	if wide {
		constructor = cNewUTF16
	}
	text := in.js(constructor, anywhere, uint64(min(length, MaxGrowth)))
	in.WithUnits(text, func(made units.String) { fill(made.Bytes) })
	return text
}

func (in *Instance) copyInPieces(into, from []byte) {
	for at := 0; at < len(into); at += units.PieceSize {
		copy(into[at:min(at+units.PieceSize, len(into))], from[at:])
		in.afterPiece()
	}
}

// WithUnits shows read the code units of a string, and reports whether v is one.
func (in *Instance) WithUnits(v Value, read func(units.String)) bool {
	if v.tag() == abi.TagRope {
		v = in.js(cToString, uint64(v))
	} else if v.tag() == abi.TagString {
		in.Dup(v)
	} else {
		return false
	}
	if v.tag() != abi.TagString {
		return false
	}
	at := v.address()
	length, data := in.load32(at+abi.StringLength), at+abi.StringData
	switch in.load32(at+abi.StringKind) >> abi.StringKindShift & 3 {
	case abi.StringSlice:
		data = in.load32(data) + abi.StringData + in.load32(at+abi.SliceStart)
	case abi.StringIndirect:
		data = in.load32(data)
	}
	wide := length >> 31
	read(units.String{Bytes: in.view(data, length&(1<<31-1)<<wide), Wide: wide == 1})
	in.Free(v)
	return true
}

// AsString returns a string as UTF-8, with U+FFFD for each lone surrogate.
func (in *Instance) AsString(v Value) (text string, ok bool) {
	ok = in.WithUnits(v, func(whole units.String) {
		if len(whole.Bytes) <= units.PieceSize {
			text = units.TextOf(whole.AppendUTF8(make([]byte, 0, whole.UTF8Len())))
			return
		}
		length := 0
		for piece, rest := whole.Cut(); piece.Len() > 0; piece, rest = rest.Cut() {
			length += piece.UTF8Len()
			in.afterPiece()
		}
		in.host.Copying(int64(length))
		converted := units.NewBuffer(length)
		for piece, rest := whole.Cut(); piece.Len() > 0; piece, rest = rest.Cut() {
			converted = piece.AppendUTF8(converted)
			in.afterPiece()
		}
		text = units.TextOf(converted)
	})
	return text, ok
}

// AsBytes returns the guest's own memory behind a typed array, a DataView or an ArrayBuffer.
func (in *Instance) AsBytes(v Value) (bytes []byte, ok bool) {
	switch class := in.class(v); {
	case class == abi.ClassArrayBuffer, class == abi.ClassSharedArrayBuffer:
		return in.bufferBytes(v.address()), true
	case class >= abi.ClassFirstTypedArray && class < abi.ClassDataView:
		size := uint32(1) << abi.ElementShifts[class-abi.ClassFirstTypedArray]
		return in.view(in.load32(v.address()+abi.ArrayData), in.load32(v.address()+abi.ArrayCount)*size), true
	case class == abi.ClassDataView:
		view := in.load32(v.address() + abi.ObjectOpaque)
		whole := in.bufferBytes(in.load32(view + abi.ViewBuffer))
		rest := whole[min(uint32(len(whole)), in.load32(view+abi.ViewOffset)):]
		length := min(uint32(len(rest)), in.load32(view+abi.ViewLength))
		return rest[:length:length], true
	}
	return nil, false
}

func (in *Instance) bufferBytes(object uint32) []byte {
	buffer := in.load32(object + abi.ObjectOpaque)
	return in.view(in.load32(buffer+abi.BufferData), in.load32(buffer+abi.BufferLength))
}

// Length is that of a string in code units, and zero for anything else.
func (in *Instance) Length(v Value) int64 {
	if v.tag() != abi.TagString && v.tag() != abi.TagRope {
		return 0
	}
	return int64(in.load32(v.address()+abi.StringLength) & (1<<31 - 1))
}

// Weight is about how many bytes the strings and buffers among values hold.
func (in *Instance) Weight(values []Value) (bytes int64) {
	for _, v := range values {
		content, _ := in.AsBytes(v)
		bytes += in.Length(v) + int64(len(content))
	}
	return bytes
}
