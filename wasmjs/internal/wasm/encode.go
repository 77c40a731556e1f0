package wasm

import "encoding/binary"

// Encode writes the module, leaving out the functions that no export or table slot reaches.
func (m *Module) Encode() []byte {
	imported, defined, number := m.numberFunctions()
	out := writer(header)
	section(&out, sectionType, m.Types, func(w *writer, t Type) {
		w.byte(0x60)
		w.bytes(t.Params)
		w.bytes(t.Results)
	})
	section(&out, sectionImport, imported, func(w *writer, f *Function) {
		w.bytes([]byte(f.ImportModule))
		w.bytes([]byte(f.Name))
		w.byte(ExportFunction)
		w.unsigned(f.Type)
	})
	section(&out, sectionFunction, defined, func(w *writer, f *Function) { w.unsigned(f.Type) })
	section(&out, sectionTable, []uint32{uint32(len(m.Table)) + 1}, func(w *writer, size uint32) {
		const functionReference, withMaximum = 0x70, 1
		w.byte(functionReference, withMaximum)
		w.unsigned(size)
		w.unsigned(size)
	})
	section(&out, sectionMemory, []uint32{m.MemoryPages}, func(w *writer, pages uint32) {
		w.byte(0)
		w.unsigned(pages)
	})
	section(&out, sectionGlobal, m.Globals, (*writer).global)
	section(&out, sectionExport, m.Exports, func(w *writer, export Export) {
		if export.Kind == ExportFunction {
			export.Index = number[export.Index]
		}
		w.bytes([]byte(export.Name))
		w.byte(export.Kind)
		w.unsigned(export.Index)
	})
	section(&out, sectionElement, [][]uint32{m.Table}, func(w *writer, slots []uint32) {
		w.byte(0, byte(I32Const), 1, byte(End))
		w.unsigned(uint32(len(slots)))
		for _, index := range slots {
			w.unsigned(number[index])
		}
	})
	section(&out, sectionCode, defined, func(w *writer, f *Function) { w.bytes(encodeBody(f, number)) })
	section(&out, sectionData, m.Data, func(w *writer, segment Segment) {
		w.byte(0, byte(I32Const))
		w.signed(int64(int32(segment.Offset)))
		w.byte(byte(End))
		w.bytes(segment.Bytes)
	})
	out.names(append(imported, defined...))
	return out
}

func (m *Module) numberFunctions() (imported, defined []*Function, number []uint32) {
	live := make([]bool, len(m.Functions))
	pending := append([]uint32(nil), m.Table...)
	for _, export := range m.Exports {
		if export.Kind == ExportFunction {
			pending = append(pending, export.Index)
		}
	}
	for len(pending) > 0 {
		index := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if live[index] {
			continue
		}
		live[index] = true
		for _, in := range m.Functions[index].Body {
			if in.Op == Call {
				pending = append(pending, uint32(in.Value))
			}
		}
	}
	number = make([]uint32, len(m.Functions))
	for index, f := range m.Functions {
		if live[index] && f.ImportModule != "" {
			number[index] = uint32(len(imported))
			imported = append(imported, f)
		}
	}
	for index, f := range m.Functions {
		if live[index] && f.ImportModule == "" {
			number[index] = uint32(len(imported) + len(defined))
			defined = append(defined, f)
		}
	}
	return imported, defined, number
}

func encodeBody(f *Function, number []uint32) []byte {
	var w writer
	w.unsigned(uint32(len(f.Locals)))
	for _, t := range f.Locals {
		w.byte(1, t)
	}
	for _, in := range f.Body {
		if in.Op == Call {
			in.Value = int64(number[in.Value])
		}
		w.instruction(in)
	}
	w.byte(byte(End))
	return w
}

func section[T any](out *writer, id byte, items []T, write func(*writer, T)) {
	var w writer
	w.unsigned(uint32(len(items)))
	for _, item := range items {
		write(&w, item)
	}
	out.byte(id)
	out.bytes(w)
}

type writer []byte

func (w *writer) byte(b ...byte) { *w = append(*w, b...) }

func (w *writer) unsigned(n uint32) { *w = binary.AppendUvarint(*w, uint64(n)) }

func (w *writer) signed(n int64) {
	for n < -0x40 || n >= 0x40 {
		w.byte(byte(n) | 0x80)
		n >>= 7
	}
	w.byte(byte(n) & 0x7f)
}

func (w *writer) bytes(b []byte) {
	w.unsigned(uint32(len(b)))
	w.byte(b...)
}

func (w *writer) global(g Global) {
	constant, mutable := I32Const, byte(0)
	if g.Type == I64 {
		constant = I64Const
	}
	if g.Mutable {
		mutable = 1
	}
	w.byte(g.Type, mutable)
	w.instruction(With(constant, g.Initial))
	w.byte(byte(End))
}

// names keeps traps and profiles readable.
func (w *writer) names(functions []*Function) {
	var custom writer
	custom.bytes([]byte("name"))
	index := uint32(0)
	section(&custom, 1, functions, func(w *writer, f *Function) {
		w.unsigned(index)
		w.bytes([]byte(f.Name))
		index++
	})
	w.byte(sectionCustom)
	w.bytes(custom)
}

func (w *writer) instruction(in Instruction) {
	if in.Op >= prefixed {
		w.byte(byte(prefixed >> 8))
	}
	w.byte(byte(in.Op))
	switch in.Op.immediate() {
	case unsigned:
		w.unsigned(uint32(in.Value))
	case signed:
		w.signed(in.Value)
	case labels:
		w.unsigned(uint32(len(in.Labels) - 1))
		for _, label := range in.Labels {
			w.unsigned(label)
		}
	case typeAndTable:
		w.unsigned(uint32(in.Value))
		w.byte(0)
	case memoryArgument:
		w.byte(0)
		w.unsigned(uint32(in.Value))
	case oneMemory:
		w.byte(0)
	case twoMemories:
		w.byte(0, 0)
	case fourBytes:
		*w = binary.LittleEndian.AppendUint32(*w, uint32(in.Value))
	case eightBytes:
		*w = binary.LittleEndian.AppendUint64(*w, uint64(in.Value))
	case none, unknown:
	}
}
