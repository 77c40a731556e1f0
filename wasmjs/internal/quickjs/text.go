package quickjs

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// NewString returns a string of UTF-8 text.
func (in *Instance) NewString(text string) Value {
	data := place(in, text)
	value := in.js(cNewString, data.pointer(), uint64(len(text)))
	in.release(data)
	return value
}

// NewLatin1 returns a string with one code unit for each byte.
func (in *Instance) NewLatin1(bytes []byte) Value {
	if len(bytes) == 0 {
		return in.NewString("")
	}
	return in.fromBytes(cNewLatin1, bytes)
}

// NewBytes returns a Uint8Array that holds a copy of bytes.
func (in *Instance) NewBytes(bytes []byte) Value { return in.fromBytes(cNewUint8Array, bytes) }

func (in *Instance) fromBytes(constructor entry, bytes []byte) Value {
	data := place(in, bytes)
	value := in.js(constructor, data.pointer(), uint64(len(bytes)))
	in.release(data)
	return value
}

// NewUTF16 returns a string of these code units.
func (in *Instance) NewUTF16(units []uint16) Value {
	data := in.reserve(2 * len(units))
	target := in.view(data.address, uint32(2*len(units)))
	for i, unit := range units {
		binary.LittleEndian.PutUint16(target[2*i:], unit)
	}
	value := in.js(cNewUTF16, data.pointer(), uint64(len(units)))
	in.release(data)
	return value
}

// withUnits shows read the code units of a string, which take two bytes each if wide.
func (in *Instance) withUnits(v Value, read func(units []byte, wide bool)) bool {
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
	read(in.view(data, length&(1<<31-1)<<wide), wide == 1)
	in.Free(v)
	return true
}

// textPiece is how many bytes of a string are converted in a few milliseconds.
const textPiece = 1 << 20

// AsString returns a string as UTF-8, with U+FFFD for each lone surrogate. It gives up on a long
// one when the job is ending.
func (in *Instance) AsString(v Value) (text string, ok bool) {
	ending := false
	ok = in.withUnits(v, func(units []byte, wide bool) {
		convert := latin1ToUTF8
		if wide {
			convert = wideToUTF8
		}
		var pieces []string
		for len(units) > textPiece {
			if ending = in.host.Ending(); ending {
				return
			}
			size := textPiece
			if wide && units[size-1]&0xfc == 0xd8 {
				size -= 2 // A pair of surrogates stays together.
			}
			pieces, units = append(pieces, convert(units[:size])), units[size:]
		}
		if text = convert(units); pieces != nil {
			text = strings.Join(append(pieces, text), "")
		}
	})
	return text, ok && !ending
}

func latin1ToUTF8(units []byte) string {
	plain := 0
	for plain < len(units) && units[plain] < utf8.RuneSelf {
		plain++
	}
	if plain == len(units) {
		return string(units)
	}
	text := append(make([]byte, 0, len(units)+len(units)/8), units[:plain]...)
	for _, unit := range units[plain:] {
		text = utf8.AppendRune(text, rune(unit))
	}
	return string(text)
}

func wideToUTF8(units []byte) string {
	text := make([]byte, 0, len(units))
	for ; len(units) >= 2; units = units[2:] {
		char := rune(binary.LittleEndian.Uint16(units))
		if utf16.IsSurrogate(char) && len(units) >= 4 {
			if pair := utf16.DecodeRune(char, rune(binary.LittleEndian.Uint16(units[2:]))); pair != utf8.RuneError {
				char, units = pair, units[2:]
			}
		}
		text = utf8.AppendRune(text, char)
	}
	return string(text)
}

// AsUTF16 returns the code units of a string.
func (in *Instance) AsUTF16(v Value) (text []uint16, ok bool) {
	ok = in.withUnits(v, func(units []byte, wide bool) {
		if wide {
			text = make([]uint16, len(units)/2)
			for i := range text {
				text[i] = binary.LittleEndian.Uint16(units[2*i:])
			}
			return
		}
		text = make([]uint16, len(units))
		for i, unit := range units {
			text[i] = uint16(unit)
		}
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
