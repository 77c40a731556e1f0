package wasm

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"
	"unsafe"
)

// reader keeps its first error and then yields zeros, so that its callers check only once.
type reader struct {
	data []byte
	*progress
}

// progress is what the readers of all the parts of one module share.
type progress struct {
	err error
	// room is how many more bytes the decoded module may take.
	room int64
	// usesExceptions is set by any part of that proposal.
	usesExceptions bool
}

func (r *reader) stop(err error) {
	if r.err == nil {
		r.err = err
	}
	r.data = nil
}

func (r *reader) fail(format string, args ...any) { r.stop(fmt.Errorf(format, args...)) }

func (r *reader) lack(proposal string) { r.stop(&UnsupportedError{proposal}) }

func (r *reader) more() bool { return len(r.data) > 0 && r.err == nil }

// allocate reports whether the decoded module may take so many more bytes.
func (r *reader) allocate(bytes int64) bool {
	if r.room -= bytes; r.room < 0 {
		r.stop(ErrTooLarge)
	}
	return r.err == nil
}

func (r *reader) take(n uint32) []byte {
	if uint64(n) > uint64(len(r.data)) {
		r.fail("unexpected end")
		return nil
	}
	taken := r.data[:n:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) byte() byte {
	if len(r.data) == 0 {
		r.fail("unexpected end")
		return 0
	}
	b := r.data[0]
	r.data = r.data[1:]
	return b
}

func (r *reader) fixed(size uint32) int64 {
	var whole [8]byte
	copy(whole[:], r.take(size))
	return int64(binary.LittleEndian.Uint64(whole[:]))
}

func (r *reader) unsigned() uint32 {
	value, n := binary.Uvarint(r.data)
	if n <= 0 || n > binary.MaxVarintLen32 || value > 1<<32-1 {
		r.fail("invalid number")
		return 0
	}
	r.data = r.data[n:]
	return uint32(value)
}

// signed reads a number that must fit in so many bits.
func (r *reader) signed(bits int) int64 {
	var value int64
	for shift := 0; shift < bits; shift += 7 {
		b := r.byte()
		value |= int64(b&0x7f) << shift
		if b&0x80 != 0 {
			continue
		}
		if b&0x40 != 0 {
			value |= -1 << (shift + 7)
		}
		if sign := int8(b<<1) >> 1 >> min(bits-shift-1, 7); sign != 0 && sign != -1 {
			break
		}
		return value
	}
	r.fail("invalid number")
	return 0
}

func (r *reader) bytes() []byte { return r.take(r.unsigned()) }

func (r *reader) name() string {
	name := r.bytes()
	if !utf8.Valid(name) {
		r.fail("a name is not UTF-8")
	}
	if !r.allocate(int64(len(name))) {
		return ""
	}
	return string(name)
}

func (r *reader) part() *reader { return &reader{data: r.bytes(), progress: r.progress} }

// count reads the length of a vector. Every item takes a byte at least, so a false length cannot cause an allocation.
func (r *reader) count(what string, limit uint32) int {
	n := r.unsigned()
	if n > limit {
		r.fail("%d %s are more than the limit of %d", n, what, limit)
	} else if uint64(n) > uint64(len(r.data)) {
		r.fail("unexpected end")
	}
	if r.err != nil {
		return 0
	}
	return int(n)
}

// vector reads a length and then so many items.
func vector[T any](r *reader, what string, limit uint32, read func() T) []T {
	var item T
	n := r.count(what, limit)
	if n == 0 || !r.allocate(int64(n)*int64(unsafe.Sizeof(item))) {
		return nil
	}
	items := make([]T, 0, n)
	for len(items) < n && r.err == nil {
		items = append(items, read())
	}
	return items
}

func (r *reader) flag(what string) bool {
	b := r.byte()
	if b > 1 {
		r.fail("invalid %s %#x", what, b)
	}
	return b == 1
}

func (r *reader) valueType() ValueType { return r.checkValueType(r.byte()) }

// plainType returns the type that stands for t once exceptions have been rewritten.
func (r *reader) plainType(t byte) ValueType {
	const exceptionReference = 0x69
	if t != exceptionReference {
		return t
	}
	r.usesExceptions = true
	return ExternRef
}

func (r *reader) checkValueType(t byte) ValueType {
	if t = r.plainType(t); (t < V128 || t > I32) && !IsReference(t) {
		r.refuseType(t)
	}
	return t
}

func (r *reader) referenceType() ValueType {
	t := r.plainType(r.byte())
	if !IsReference(t) {
		r.refuseType(t)
	}
	return t
}

// heapType reads the immediate of ref.null, which unlike a reference type may be the index of a type.
func (r *reader) heapType() ValueType {
	if r.more() && r.data[0]&0xc0 != 0x40 {
		r.lack(functionReferences)
	}
	return r.referenceType()
}

func (r *reader) refuseType(t byte) {
	if proposal := proposalOfType(t); proposal != "" {
		r.lack(proposal)
	}
	r.fail("invalid type %#x", t)
}

// memoryIndex allows only the first memory. A module that has several is refused before its code is read.
func (r *reader) memoryIndex() {
	if index := r.unsigned(); index != 0 {
		r.fail("there is no memory %d", index)
	}
}

func (r *reader) alignment() uint8 {
	const largest, withMemoryIndex = 4, 0x40
	align := r.unsigned()
	if align&withMemoryIndex != 0 {
		r.memoryIndex()
		align &^= withMemoryIndex
	}
	if align > largest {
		r.fail("invalid alignment %d", align)
	}
	return uint8(align)
}

// expression reads a constant expression, and leaves out its end.
func (r *reader) expression() (code []Instruction) {
	for r.allocate(instructionSize) {
		in := r.instruction()
		switch in.Op {
		case End:
			if len(code) == 0 {
				r.fail("a constant expression is empty")
			}
			return code
		case I32Const, I64Const, F32Const, F64Const, V128Const, RefNull, RefFunc, GlobalGet,
			I32Add, I32Sub, I32Mul, I64Add, I64Sub, I64Mul:
			code = append(code, in)
		default:
			r.fail("opcode %#x is not allowed in a constant expression", uint16(in.Op))
		}
	}
	return nil
}
