package wasm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionCustom   = 0
	sectionType     = 1
	sectionImport   = 2
	sectionFunction = 3
	sectionTable    = 4
	sectionMemory   = 5
	sectionGlobal   = 6
	sectionExport   = 7
	sectionElement  = 9
	sectionCode     = 10
	sectionData     = 11
)

const maxLocals = 50_000

// Decode reads a module. Of the custom sections it keeps only the names of functions. It checks
// indexes and the nesting of blocks, and leaves the checking of types to the runtime.
func Decode(binary []byte) (*Module, error) {
	rest, ok := bytes.CutPrefix(binary, []byte(header))
	if !ok {
		return nil, errors.New("not a WebAssembly module")
	}
	var err error
	m, r := &Module{}, &reader{data: rest, err: &err}
	for r.more() {
		m.readSection(r.byte(), r.part())
	}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("decoding WebAssembly: %w", err)
	}
	return m, nil
}

func (m *Module) readSection(id byte, r *reader) {
	switch id {
	case sectionCustom:
		if string(r.bytes()) == "name" {
			m.readNames(r)
		}
	case sectionType:
		r.each(func() {
			r.expect(0x60, "type")
			m.Types = append(m.Types, Type{Params: r.bytes(), Results: r.bytes()})
		})
	case sectionImport:
		r.each(func() {
			f := &Function{ImportModule: string(r.bytes()), Name: string(r.bytes())}
			r.expect(ExportFunction, "import")
			f.Type = r.unsigned()
			m.Add(f)
		})
	case sectionFunction:
		r.each(func() { m.Add(&Function{Type: r.unsigned()}) })
	case sectionTable: // Its size follows from the elements.
	case sectionMemory:
		r.expect(1, "number of memories")
		r.byte()
		m.MemoryPages = r.unsigned()
	case sectionGlobal:
		r.each(func() {
			m.Globals = append(m.Globals, Global{Type: r.byte(), Mutable: r.byte() == 1, Initial: r.constant()})
		})
	case sectionExport:
		r.each(func() {
			m.Exports = append(m.Exports, Export{Name: string(r.bytes()), Kind: r.byte(), Index: r.unsigned()})
		})
	case sectionElement:
		r.expect(1, "number of element segments")
		r.expect(0, "element segment")
		if r.constant() != 1 {
			r.fail("the table does not start at slot 1")
		}
		r.each(func() { m.Table = append(m.Table, r.unsigned()) })
	case sectionCode:
		m.readCode(r)
	case sectionData:
		r.each(func() {
			r.expect(0, "data segment")
			m.Data = append(m.Data, Segment{Offset: uint32(r.constant()), Bytes: r.bytes()})
		})
	default:
		r.fail("unsupported section %d", id)
	}
}

func (m *Module) readNames(r *reader) {
	for r.more() {
		const functionNames = 1
		if kind, names := r.byte(), r.part(); kind == functionNames {
			names.each(func() {
				index, name := names.unsigned(), names.bytes()
				if int64(index) < int64(len(m.Functions)) && m.Functions[index].ImportModule == "" {
					m.Functions[index].Name = string(name)
				}
			})
		}
	}
}

func (m *Module) readCode(r *reader) {
	defined := slices.DeleteFunc(slices.Clone(m.Functions), func(f *Function) bool { return f.ImportModule != "" })
	if int64(r.unsigned()) != int64(len(defined)) {
		r.fail("the numbers of functions and of bodies differ")
		return
	}
	var body []Instruction
	for _, f := range defined {
		code := r.part()
		code.each(func() {
			count, t := code.unsigned(), code.byte()
			if int64(len(f.Locals))+int64(count) > maxLocals {
				code.fail("too many locals")
				return
			}
			f.Locals = append(f.Locals, bytes.Repeat([]byte{t}, int(count))...)
		})
		for body = body[:0]; code.more(); {
			body = append(body, code.instruction())
		}
		if len(body) == 0 || body[len(body)-1].Op != End {
			r.fail("a function does not end")
			return
		}
		f.Body = slices.Clone(body[:len(body)-1])
	}
}

func (m *Module) check() error {
	used := slices.Clone(m.Table)
	for _, export := range m.Exports {
		if export.Kind == ExportFunction {
			used = append(used, export.Index)
		}
	}
	for _, index := range used {
		if int64(index) >= int64(len(m.Functions)) {
			return fmt.Errorf("no function %d", index)
		}
	}
	for _, f := range m.Functions {
		if !m.isSound(f) {
			return fmt.Errorf("function %q has a bad index or unbalanced blocks", f.Name)
		}
	}
	return nil
}

func (m *Module) isSound(f *Function) bool {
	if int64(f.Type) >= int64(len(m.Types)) {
		return false
	}
	locals, depth := len(m.Types[f.Type].Params)+len(f.Locals), 0
	for _, in := range f.Body {
		index := in.Value
		var count int
		switch in.Op {
		case Block, Loop, If:
			depth++
			continue
		case End:
			index, count = 0, depth
			depth--
		case Br, BrIf:
			count = depth + 1
		case BrTable:
			index, count = int64(slices.Max(in.Labels)), depth+1
		case Call:
			count = len(m.Functions)
		case CallIndirect:
			count = len(m.Types)
		case LocalGet, LocalSet, LocalTee:
			count = locals
		case GlobalGet, GlobalSet:
			count = len(m.Globals)
		default:
			continue
		}
		if index >= int64(count) {
			return false
		}
	}
	return depth == 0
}
