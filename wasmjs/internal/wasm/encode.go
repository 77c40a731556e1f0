package wasm

import "slices"

// encoder holds the index that each function, global and table has in the binary.
type encoder struct {
	*Module
	functions, globals, tables numbering
	scratch                    []Instruction
}

// numbering puts the imports of a list first.
type numbering struct {
	imported, defined []uint32
	number            []uint32
}

func renumber(count int, classify func(index int) (kept, imported bool)) numbering {
	n := numbering{number: make([]uint32, count)}
	for index := range count {
		if kept, imported := classify(index); kept && imported {
			n.imported = append(n.imported, uint32(index))
		} else if kept {
			n.defined = append(n.defined, uint32(index))
		}
	}
	for number, index := range slices.Concat(n.imported, n.defined) {
		n.number[index] = uint32(number)
	}
	return n
}

// Encode writes the module. It leaves out the functions, imported ones too, that nothing can reach.
func (m *Module) Encode() []byte {
	e := &encoder{Module: m.spelledOut()}
	live := e.liveFunctions()
	e.functions = renumber(len(e.Functions), func(i int) (bool, bool) { return live[i], e.Functions[i].IsImported() })
	e.globals = renumber(len(e.Globals), func(i int) (bool, bool) { return true, e.Globals[i].Import != nil })
	e.tables = renumber(len(e.Tables), func(i int) (bool, bool) { return true, e.Tables[i].Import != nil })

	out := writer(header)
	section(&out, sectionType, e.Types, func(w *writer, t Type) {
		w.byte(functionType)
		w.bytes(t.Params)
		w.bytes(t.Results)
	})
	section(&out, sectionImport, e.imports(), e.importEntry)
	section(&out, sectionFunction, e.functions.defined, func(w *writer, i uint32) { w.unsigned(e.Functions[i].Type) })
	section(&out, sectionTable, e.tables.defined, e.table)
	if e.Memory != nil && e.Memory.Import == nil {
		section(&out, sectionMemory, []*Memory{e.Memory}, e.memory)
	}
	section(&out, sectionGlobal, e.globals.defined, e.global)
	isTag := func(export Export) bool { return export.Kind == ExportTag }
	section(&out, sectionExport, slices.DeleteFunc(slices.Clone(e.Exports), isTag), e.export)
	if e.Start != nil {
		out.numberSection(sectionStart, e.functions.number[*e.Start])
	}
	section(&out, sectionElement, e.Elements, e.element)
	if len(e.Data) > 0 {
		out.numberSection(sectionDataCount, uint32(len(e.Data)))
	}
	section(&out, sectionCode, e.functions.defined, e.body)
	section(&out, sectionData, e.Data, e.segment)
	e.names(&out)
	return out
}

// spelledOut returns a shallow copy in which Table is an element segment, and the memory and the table are declared.
func (m *Module) spelledOut() *Module {
	full := *m
	if m.Memory == nil && m.MemoryPages > 0 {
		full.Memory = &Memory{}
	}
	if len(m.Table) == 0 {
		return &full
	}
	if full.Tables = slices.Clone(m.Tables); len(m.Tables) == 0 {
		full.Tables = []Table{{Type: FuncRef, HasMax: true}}
	}
	first, size := &full.Tables[0], uint32(len(m.Table))+1
	first.Min, first.Max = max(first.Min, size), max(first.Max, size)
	element := Element{Type: FuncRef, Offset: []Instruction{With(I32Const, 1)}}
	for _, index := range m.Table {
		element.Items = append(element.Items, With(RefFunc, index))
	}
	full.Table, full.Elements = nil, append(slices.Clip(m.Elements), element)
	return &full
}

func (e *encoder) liveFunctions() []bool {
	live := make([]bool, len(e.Functions))
	var pending []uint32
	reach := func(index uint32) {
		if !live[index] {
			live[index], pending = true, append(pending, index)
		}
	}
	for _, index := range e.Referenced() {
		reach(index)
	}
	for _, export := range e.Exports {
		if export.Kind == ExportFunction {
			reach(export.Index)
		}
	}
	if e.Start != nil {
		reach(*e.Start)
	}
	for len(pending) > 0 {
		f := e.Functions[pending[len(pending)-1]]
		pending = pending[:len(pending)-1]
		for _, in := range f.instructions(&e.scratch) {
			if in.Op.namesFunction() {
				reach(uint32(in.Value))
			}
		}
	}
	return live
}

func (e *encoder) imports() (all []Import) {
	for _, i := range e.functions.imported {
		all = append(all, Import{Origin{e.Functions[i].ImportModule, e.Functions[i].Name}, ExportFunction, i})
	}
	for _, i := range e.tables.imported {
		all = append(all, Import{*e.Tables[i].Import, ExportTable, i})
	}
	if e.Memory != nil && e.Memory.Import != nil {
		all = append(all, Import{*e.Memory.Import, ExportMemory, 0})
	}
	for _, i := range e.globals.imported {
		all = append(all, Import{*e.Globals[i].Import, ExportGlobal, i})
	}
	return all
}

func (e *encoder) importEntry(w *writer, entry Import) {
	w.bytes([]byte(entry.Module))
	w.bytes([]byte(entry.Name))
	w.byte(entry.Kind)
	switch entry.Kind {
	case ExportFunction:
		w.unsigned(e.Functions[entry.Index].Type)
	case ExportTable:
		e.table(w, entry.Index)
	case ExportMemory:
		e.memory(w, e.Memory)
	case ExportGlobal:
		e.global(w, entry.Index)
	}
}

func (w *writer) limits(flags byte, least, most uint32, hasMax bool) {
	if hasMax {
		w.unsigned(uint32(flags|limitsMax), least, most)
	} else {
		w.unsigned(uint32(flags), least)
	}
}

func (w *writer) numberSection(id byte, n uint32) {
	var content writer
	content.unsigned(n)
	w.byte(id)
	w.bytes(content)
}

func (e *encoder) table(w *writer, index uint32) {
	t := e.Tables[index]
	w.byte(t.Type)
	w.limits(0, t.Min, t.Max, t.HasMax)
}

func (e *encoder) memory(w *writer, memory *Memory) {
	var flags byte
	if memory.Shared {
		flags = limitsShared
	}
	w.limits(flags, e.MemoryPages, memory.Max, memory.HasMax)
}

func (e *encoder) global(w *writer, index uint32) {
	g := e.Globals[index]
	w.byte(g.Type)
	w.flag(g.Mutable)
	if g.Import == nil {
		e.expression(w, g.Expression())
	}
}

// Expression returns the code that gives the first value of a global that is not imported.
func (g Global) Expression() []Instruction {
	if g.Computed != nil {
		return g.Computed
	}
	constant := Zero(g.Type)
	if !IsReference(g.Type) {
		constant.Value = g.Initial
	}
	return []Instruction{constant}
}

// Expression returns the code that gives the address of an active segment.
func (s Segment) Expression() []Instruction {
	if s.Computed != nil {
		return s.Computed
	}
	return []Instruction{With(I32Const, s.Offset)}
}

func (e *encoder) export(w *writer, export Export) {
	numbers := [][]uint32{e.functions.number, e.tables.number, {0}, e.globals.number}
	w.bytes([]byte(export.Name))
	w.byte(export.Kind)
	w.unsigned(numbers[export.Kind][export.Index])
}

func (e *encoder) element(w *writer, element Element) {
	flags := [...]byte{elementExplicit, elementInactive, elementInactive | elementExplicit}[element.Mode]
	var kind byte
	isNotFunction := func(in Instruction) bool { return in.Op != RefFunc }
	if element.Type != FuncRef || slices.ContainsFunc(element.Items, isNotFunction) {
		flags, kind = flags|elementExpressions, element.Type
	}
	w.byte(flags)
	if element.Mode == Active {
		w.unsigned(e.tables.number[element.Table])
		e.expression(w, element.Offset)
	}
	w.byte(kind)
	w.unsigned(uint32(len(element.Items)))
	for i, item := range element.Items {
		if flags&elementExpressions == 0 {
			w.unsigned(e.functions.number[item.Value])
		} else {
			e.expression(w, element.Items[i:i+1])
		}
	}
}

func (e *encoder) segment(w *writer, segment Segment) {
	w.flag(segment.Passive)
	if !segment.Passive {
		e.expression(w, segment.Expression())
	}
	w.bytes(segment.Bytes)
}

func (e *encoder) body(out *writer, index uint32) {
	f := e.Functions[index]
	var groups writer
	var count uint32
	for rest := f.Locals; len(rest) > 0; count++ {
		run := 1
		for run < len(rest) && rest[run] == rest[0] {
			run++
		}
		groups.unsigned(uint32(run))
		groups.byte(rest[0])
		rest = rest[run:]
	}
	w := make(writer, 0, len(f.packed)+len(groups)+64)
	w.unsigned(count)
	w.byte(groups...)
	e.expression(&w, f.instructions(&e.scratch))
	out.bytes(w)
}

// expression writes code with the binary's indexes, and an end after it.
func (e *encoder) expression(w *writer, code []Instruction) {
	for _, in := range code {
		switch {
		case in.Op.namesFunction():
			in.Value = int64(e.functions.number[in.Value])
		case in.Op == GlobalGet, in.Op == GlobalSet:
			in.Value = int64(e.globals.number[in.Value])
		case in.Op == TableCopy:
			in.Table, in.Value = e.tables.number[in.Table], int64(e.tables.number[in.Value])
		case in.Op.UsesTable():
			in.Table = e.tables.number[in.Table]
		}
		w.instruction(&in)
	}
	w.byte(byte(End))
}

// names keeps traps and profiles readable.
func (e *encoder) names(out *writer) {
	named := slices.Concat(e.functions.imported, e.functions.defined)
	named = slices.DeleteFunc(named, func(i uint32) bool { return e.Functions[i].Name == "" })
	if len(named) == 0 {
		return
	}
	var custom writer
	custom.bytes([]byte("name"))
	section(&custom, functionNames, named, func(w *writer, i uint32) {
		w.unsigned(e.functions.number[i])
		w.bytes([]byte(e.Functions[i].Name))
	})
	out.byte(sectionCustom)
	out.bytes(custom)
}
