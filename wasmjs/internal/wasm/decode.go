package wasm

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"unsafe"
)

const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

// sectionOrder lists the sections in the order that a module must have them.
const sectionOrder = "\x01\x02\x03\x04\x05\x0d\x06\x07\x08\x09\x0c\x0a\x0b"

const functionType = 0x60

// The limits of WebAssembly's JavaScript interface, and V8's on a br_table.
const (
	// MaxPages is the size of the largest memory.
	MaxPages = 1 << 16
	// MaxTableSize is the size of the largest table.
	MaxTableSize = 10_000_000

	maxDefinitions   = 1_000_000
	maxSegments      = 100_000
	maxTables        = 100_000
	maxValues        = 1_000
	maxLocals        = 50_000
	maxBodySize      = 7_654_321
	maxBranchTargets = 65_520
)

const (
	instructionSize = int64(unsafe.Sizeof(Instruction{}))
	functionSize    = int64(unsafe.Sizeof(Function{}))
)

// ErrTooLarge reports a module that needs more memory to decode than was allowed.
var ErrTooLarge = errors.New("the module is too large")

// Decode reads a module, with the Body of every function. That takes some 25 times the module's size, so it suits
// modules that the program itself chose.
func Decode(binary []byte) (*Module, error) {
	m, err := DecodePacked(binary, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	for index, body := range m.Bodies() {
		f := m.Functions[index]
		f.Body, f.packed = slices.Clone(body), nil
	}
	for _, custom := range m.Customs {
		if custom.Name == "name" {
			m.readNames(&reader{data: custom.Bytes, progress: &progress{}})
		}
	}
	m.liftTable()
	return m, nil
}

// DecodePacked reads a module that may be hostile, in time linear in its size, and gives [ErrTooLarge] rather than
// hold more than about room bytes. Bodies stay encoded until [Module.Bodies] yields them, and functions get no names.
func DecodePacked(binary []byte, room int64) (*Module, error) {
	rest, ok := bytes.CutPrefix(binary, []byte(header))
	if !ok {
		return nil, errors.New("the bytes do not start with WebAssembly's magic word and version")
	}
	d := &decoder{Module: &Module{}, dataCount: -1}
	r := &reader{data: rest, progress: &progress{room: room}}
	for last := -1; r.more(); {
		id, content := r.byte(), r.part()
		if position := bytes.IndexByte([]byte(sectionOrder), id); position > last {
			last = position
		} else if id != sectionCustom {
			r.fail("unexpected section %d", id)
			break
		}
		if d.readSection(id, content); content.more() {
			r.fail("section %d is longer than its content", id)
		}
	}
	if r.err == nil {
		r.err = d.check()
	}
	if d.Rewritten = d.Rewritten || r.usesExceptions || len(d.Tags) > 0; r.err == nil && d.Rewritten {
		r.err = d.rewriteExceptions(r.room)
	}
	if r.err != nil {
		return nil, r.err
	}
	return d.Module, nil
}

type decoder struct {
	*Module
	// defined holds the functions whose bodies have not been read yet.
	defined []*Function
	// dataCount is what the data count section says, or -1 if there is none.
	dataCount int64
}

func (d *decoder) readSection(id byte, r *reader) {
	switch id {
	case sectionCustom:
		if r.allocate(2 * int64(unsafe.Sizeof(Custom{}))) {
			d.Customs = append(d.Customs, Custom{Name: r.name(), Bytes: r.take(uint32(len(r.data)))})
		}
	case sectionType:
		d.Types = vector(r, "types", maxDefinitions, r.signature)
	case sectionImport:
		d.Imports = vector(r, "imports", maxDefinitions, func() Import { return d.readImport(r) })
	case sectionFunction:
		d.defined = vector(r, "functions", maxDefinitions, func() *Function {
			r.allocate(functionSize)
			return &Function{Type: r.unsigned()}
		})
		d.Functions = append(d.Functions, d.defined...)
	case sectionTable:
		d.Tables = append(d.Tables, vector(r, "tables", maxTables, r.table)...)
	case sectionMemory:
		for range r.count("memories", maxTables) {
			d.readMemory(r, nil)
		}
	case sectionTag:
		for range r.count("tags", maxDefinitions) {
			d.readTag(r)
		}
	case sectionGlobal:
		d.Globals = append(d.Globals, vector(r, "globals", maxDefinitions, r.global)...)
	case sectionExport:
		d.Exports = vector(r, "exports", maxDefinitions, func() Export {
			return Export{Name: r.name(), Kind: r.byte(), Index: r.unsigned()}
		})
	case sectionStart:
		d.Start = new(r.unsigned())
	case sectionElement:
		d.Elements = vector(r, "element segments", MaxTableSize, r.element)
	case sectionDataCount:
		d.dataCount = int64(r.unsigned())
	case sectionCode:
		d.readCode(r)
	case sectionData:
		d.Data = vector(r, "data segments", maxSegments, r.segment)
	}
}

func (r *reader) signature() Type {
	if form := r.byte(); form != functionType {
		r.refuseType(form)
	}
	return Type{vector(r, "parameters", maxValues, r.valueType), vector(r, "results", maxValues, r.valueType)}
}

func (d *decoder) readImport(r *reader) Import {
	origin := Origin{Module: r.name(), Name: r.name()}
	entry := Import{Origin: origin, Kind: r.byte()}
	r.allocate(functionSize)
	switch entry.Kind {
	case ExportFunction:
		f := &Function{ImportModule: origin.Module, Name: origin.Name, fromUnnamedModule: origin.Module == ""}
		f.Type, entry.Index = r.unsigned(), d.Add(f)
	case ExportTable:
		table := r.table()
		table.Import, entry.Index = &origin, uint32(len(d.Tables))
		d.Tables = append(d.Tables, table)
	case ExportMemory:
		d.readMemory(r, &origin)
	case ExportGlobal:
		entry.Index = d.AddGlobal(Global{Type: r.valueType(), Mutable: r.flag("mutability"), Import: &origin})
	case ExportTag:
		entry.Index = uint32(len(d.Tags))
		d.readTag(r)
	default:
		r.fail("invalid kind of import %d", entry.Kind)
	}
	return entry
}

func (d *decoder) readTag(r *reader) {
	attribute, index := r.byte(), int64(r.unsigned())
	if attribute != 0 || index >= int64(len(d.Types)) || len(d.Types[index].Results) > 0 {
		r.fail("invalid type of tag %d", len(d.Tags))
	} else if params := d.Types[index].Params; r.allocate(functionSize + 8*int64(len(params))) {
		d.Tags = append(d.Tags, params)
	}
}

// The bits of the byte that starts a table's or a memory's limits.
const (
	limitsMax = 1 << iota
	limitsShared
	limits64
)

func (r *reader) limits() (least, most uint32, flags byte) {
	if flags = r.byte(); flags > limitsMax|limitsShared|limits64 {
		r.fail("invalid limits %#x", flags)
	} else if flags&limits64 != 0 {
		r.lack(memory64)
	}
	if least = r.unsigned(); flags&limitsMax != 0 {
		if most = r.unsigned(); most < least {
			r.fail("the maximum size %d is less than the initial size %d", most, least)
		}
	}
	return least, most, flags
}

func (r *reader) table() Table {
	const withInitialValue = 0x40
	if r.more() && r.data[0] == withInitialValue {
		r.lack(functionReferences)
	}
	t := r.referenceType()
	least, most, flags := r.limits()
	if flags&limitsShared != 0 {
		r.fail("a table cannot be shared")
	}
	return Table{Type: t, Min: least, Max: most, HasMax: flags&limitsMax != 0}
}

func (d *decoder) readMemory(r *reader, origin *Origin) {
	if d.Memory != nil {
		r.lack(multipleMemories)
		return
	}
	least, most, flags := r.limits()
	if max(least, most) > MaxPages {
		r.fail("a memory of %d pages is larger than the limit of %d", max(least, most), MaxPages)
	} else if flags == limitsShared {
		r.fail("a shared memory must have a maximum")
	}
	d.MemoryPages = least
	d.Memory = &Memory{Max: most, HasMax: flags&limitsMax != 0, Shared: flags&limitsShared != 0, Import: origin}
}

func (r *reader) global() Global {
	g := Global{Type: r.valueType(), Mutable: r.flag("mutability"), Computed: r.expression()}
	if len(g.Computed) == 1 && g.Type >= F64 && g.Computed[0].Op == Zero(g.Type).Op {
		g.Initial, g.Computed = g.Computed[0].Value, nil
	}
	return g
}

// The bits of the number that starts an element segment.
const (
	elementInactive = 1 << iota
	// elementExplicit marks an active segment that names its table, or an inactive one that is declarative.
	elementExplicit
	elementExpressions
)

func (r *reader) element() Element {
	e := Element{Type: FuncRef}
	flags := r.unsigned()
	switch flags &^ elementExpressions {
	case 0:
		e.Offset = r.expression()
	case elementExplicit:
		e.Table, e.Offset = r.unsigned(), r.expression()
	case elementInactive:
		e.Mode = Passive
	case elementInactive | elementExplicit:
		e.Mode = Declarative
	default:
		r.fail("invalid kind of element segment %d", flags)
	}
	if flags > elementExpressions {
		e.Type = r.referenceType()
	} else if flags&^elementExpressions != 0 && r.byte() != 0 {
		r.fail("an element segment does not hold functions")
	}
	e.Items = vector(r, "elements", MaxTableSize, func() Instruction {
		if flags&elementExpressions == 0 {
			return With(RefFunc, r.unsigned())
		}
		item := r.instruction()
		if item.Op != RefFunc && item.Op != RefNull && item.Op != GlobalGet || r.opcode() != End {
			r.fail("an element is not a reference")
		}
		return item
	})
	return e
}

func (r *reader) segment() (s Segment) {
	const active, passive, activeWithIndex = 0, 1, 2
	switch kind := r.unsigned(); kind {
	case activeWithIndex:
		r.memoryIndex()
		fallthrough
	case active:
		if s.Computed = r.expression(); len(s.Computed) == 1 && s.Computed[0].Op == I32Const {
			s.Offset, s.Computed = uint32(s.Computed[0].Value), nil
		}
	case passive:
		s.Passive = true
	default:
		r.fail("invalid kind of data segment %d", kind)
	}
	s.Bytes = r.bytes()
	return s
}

func (d *decoder) readCode(r *reader) {
	if r.count("bodies", maxDefinitions) != len(d.defined) {
		r.stop(errBodyCount)
	}
	largest := 0
	for ; len(d.defined) > 0 && r.err == nil; d.defined = d.defined[1:] {
		f, code := d.defined[0], r.part()
		if len(code.data) > maxBodySize {
			r.fail("a function of %d bytes is larger than the limit of %d", len(code.data), maxBodySize)
		}
		for range code.count("groups of locals", maxBodySize) {
			count, t := int64(code.unsigned()), code.valueType()
			if int64(len(f.Locals))+count > maxLocals {
				code.fail("a function has more than %d locals", maxLocals)
			}
			if !code.allocate(count) {
				return
			}
			f.Locals = append(f.Locals, bytes.Repeat([]byte{t}, int(count))...)
		}
		body, ends := bytes.CutSuffix(code.data, []byte{byte(End)})
		if !ends {
			r.fail("a function does not end")
		}
		// Bodies are unpacked one at a time, so only the largest counts.
		r.allocate(int64(max(0, len(body)-largest)) * instructionSize)
		f.packed, largest = body, max(largest, len(body))
	}
}

// readNames ignores errors, as it must in a custom section.
func (m *Module) readNames(r *reader) {
	for r.more() {
		if kind, names := r.byte(), r.part(); kind == functionNames {
			for range names.count("names", maxDefinitions) {
				index, name := names.unsigned(), names.bytes()
				if int64(index) < int64(len(m.Functions)) && !m.Functions[index].IsImported() {
					m.Functions[index].Name = string(name)
				}
			}
		}
	}
}

// functionNames is the part of the name section that names functions.
const functionNames = 1

// liftTable fills Table, if the first segment has the form that it stands for.
func (m *Module) liftTable() {
	if len(m.Elements) == 0 {
		return
	}
	first := m.Elements[0]
	atSlotOne := len(first.Offset) == 1 && first.Offset[0].Op == I32Const && first.Offset[0].Value == 1
	if len(m.Elements) > 1 || !atSlotOne || first.Table != 0 || first.Type != FuncRef || len(first.Items) == 0 ||
		int64(len(first.Items)) >= int64(m.Tables[0].Min) ||
		slices.ContainsFunc(first.Items, func(in Instruction) bool { return in.Op != RefFunc }) {
		return
	}
	for _, item := range first.Items {
		m.Table = append(m.Table, uint32(item.Value))
	}
	m.Elements = nil
}
