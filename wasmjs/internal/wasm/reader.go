package wasm

import (
	"encoding/binary"
	"fmt"
)

// reader keeps its first error and then yields zeros, so that callers check once.
type reader struct {
	data []byte
	err  *error
}

func (r *reader) fail(format string, args ...any) {
	if *r.err == nil {
		*r.err = fmt.Errorf(format, args...)
	}
	r.data = nil
}

func (r *reader) more() bool { return len(r.data) > 0 && *r.err == nil }

func (r *reader) take(n uint32) []byte {
	if uint64(n) > uint64(len(r.data)) {
		r.fail("unexpected end")
		return make([]byte, min(n, 8))
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) byte() byte { return r.take(1)[0] }

func (r *reader) expect(want byte, what string) {
	if got := r.byte(); got != want {
		r.fail("unsupported %s %#x", what, got)
	}
}

func (r *reader) unsigned() uint32 {
	value, n := binary.Uvarint(r.data)
	if n <= 0 || value > 1<<32-1 {
		r.fail("bad number")
		return 0
	}
	r.data = r.data[n:]
	return uint32(value)
}

func (r *reader) signed() int64 {
	var value int64
	for shift := 0; shift < 70; shift += 7 {
		b := r.byte()
		value |= int64(b&0x7f) << shift
		if b&0x80 == 0 {
			if b&0x40 != 0 {
				value |= -1 << (shift + 7)
			}
			return value
		}
	}
	r.fail("bad number")
	return 0
}

func (r *reader) bytes() []byte { return r.take(r.unsigned()) }

func (r *reader) part() *reader { return &reader{data: r.bytes(), err: r.err} }

// each calls read for every item of a vector.
func (r *reader) each(read func()) {
	for n := r.unsigned(); n > 0 && *r.err == nil; n-- {
		read()
	}
}

func (r *reader) constant() int64 {
	first := r.instruction()
	if first.Op != I32Const && first.Op != I64Const {
		r.fail("unsupported constant expression")
	}
	r.expect(byte(End), "constant expression")
	return first.Value
}

func (r *reader) instruction() Instruction {
	in := Instruction{Op: Opcode(r.byte())}
	if in.Op == prefixed>>8 {
		in.Op = prefixed + Opcode(min(r.unsigned(), 0xff))
	}
	switch in.Op.immediate() {
	case none:
	case unsigned:
		in.Value = int64(r.unsigned())
	case signed:
		in.Value = r.signed()
	case labels:
		r.each(func() { in.Labels = append(in.Labels, r.unsigned()) })
		in.Labels = append(in.Labels, r.unsigned())
	case typeAndTable:
		in.Value = int64(r.unsigned())
		r.unsigned()
	case memoryArgument:
		r.unsigned() // The alignment is only a hint.
		in.Value = int64(r.unsigned())
	case twoMemories:
		r.take(2)
	case oneMemory:
		r.take(1)
	case fourBytes:
		in.Value = int64(binary.LittleEndian.Uint32(r.take(4)))
	case eightBytes:
		in.Value = int64(binary.LittleEndian.Uint64(r.take(8)))
	case unknown:
		r.fail("unsupported opcode %#x", uint16(in.Op))
	}
	return in
}
