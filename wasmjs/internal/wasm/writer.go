package wasm

import "encoding/binary"

type writer []byte

func (w *writer) byte(b ...byte) { *w = append(*w, b...) }

func (w *writer) unsigned(numbers ...uint32) {
	for _, n := range numbers {
		*w = binary.AppendUvarint(*w, uint64(n))
	}
}

func (w *writer) signed(n int64) {
	for n < -0x40 || n >= 0x40 {
		w.byte(byte(n) | 0x80)
		n >>= 7
	}
	w.byte(byte(n) & 0x7f)
}

func (w *writer) fixed(bits int64, size int) {
	*w = binary.LittleEndian.AppendUint64(*w, uint64(bits))[:len(*w)+size]
}

func (w *writer) flag(set bool) {
	if set {
		w.byte(1)
	} else {
		w.byte(0)
	}
}

func (w *writer) bytes(b []byte) {
	w.unsigned(uint32(len(b)))
	w.byte(b...)
}

// section writes a vector as a section, unless it is empty.
func section[T any](out *writer, id byte, items []T, write func(*writer, T)) {
	if len(items) == 0 {
		return
	}
	var w writer
	w.unsigned(uint32(len(items)))
	for _, item := range items {
		write(&w, item)
	}
	out.byte(id)
	out.bytes(w)
}
