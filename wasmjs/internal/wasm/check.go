package wasm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

var errBodyCount = errors.New("the numbers of functions and of bodies differ")

// check makes sure that every index names something that exists, and that blocks nest.
func (d *decoder) check() error {
	if len(d.defined) > 0 {
		return errBodyCount
	}
	if d.dataCount >= 0 && d.dataCount != int64(len(d.Data)) {
		return errors.New("the data count differs from the number of data segments")
	}
	for index, f := range d.Functions {
		if err := exists("type", int64(f.Type), len(d.Types)); err != nil {
			return fmt.Errorf("function %d: %w", index, err)
		}
	}
	if err := errors.Join(d.checkExports(), d.checkExpressions()); err != nil {
		return err
	}
	for index, f := range d.Functions {
		if err := d.checkBody(f); err != nil {
			return fmt.Errorf("function %d: %w", index, err)
		}
	}
	return nil
}

func exists(what string, index int64, count int) error {
	if index >= int64(count) {
		return fmt.Errorf("there is no %s %d", what, index)
	}
	return nil
}

func (d *decoder) memories() int {
	if d.Memory == nil {
		return 0
	}
	return 1
}

func (d *decoder) checkExports() error {
	kinds := []string{"function", "table", "memory", "global", "tag"}
	counts := []int{len(d.Functions), len(d.Tables), d.memories(), len(d.Globals), len(d.Tags)}
	for _, export := range d.Exports {
		if int(export.Kind) >= len(kinds) {
			return fmt.Errorf("invalid kind of export %d", export.Kind)
		}
		if err := exists(kinds[export.Kind], int64(export.Index), counts[export.Kind]); err != nil {
			return err
		}
	}
	if d.Start != nil {
		return exists("function", int64(*d.Start), len(d.Functions))
	}
	return nil
}

func (d *decoder) checkExpressions() (err error) {
	check := func(code []Instruction) {
		for i := 0; i < len(code) && err == nil; i++ {
			err = d.checkIndexes(&code[i])
		}
	}
	for _, global := range d.Globals {
		check(global.Computed)
	}
	for _, element := range d.Elements {
		if element.Mode == Active && err == nil {
			err = exists("table", int64(element.Table), len(d.Tables))
		}
		check(element.Offset)
		check(element.Items)
	}
	for _, segment := range d.Data {
		if !segment.Passive && err == nil {
			err = exists("memory", 0, d.memories())
		}
		check(segment.Computed)
	}
	return err
}

func (d *decoder) checkBody(f *Function) (err error) {
	locals := len(d.Types[f.Type].Params) + len(f.Locals)
	var open []Opcode
	r := reader{data: f.packed, progress: &progress{}}
	for r.more() && err == nil {
		in := r.instruction()
		if r.err != nil {
			return r.err
		}
		switch in.Op {
		case Block, Loop, If:
			open, err = append(open, in.Op), exists("type", in.Value, len(d.Types))
		case Else:
			if len(open) == 0 || open[len(open)-1] != If {
				return errors.New("an else has no if")
			}
			open[len(open)-1] = Else
		case End:
			if len(open) == 0 {
				return errors.New("code follows the end of the function")
			}
			open = open[:len(open)-1]
		case try, tryTable, catch, catchAll, delegate, throw, rethrow, throwRef:
			d.Rewritten = true
			open, err = d.checkExceptional(&in, open)
		case Br, BrIf:
			err = exists("label", in.Value, len(open)+1)
		case BrTable:
			err = exists("label", int64(slices.Max(in.Labels)), len(open)+1)
		case LocalGet, LocalSet, LocalTee:
			err = exists("local", in.Value, locals)
		default:
			err = d.checkIndexes(&in)
		}
	}
	if d.Rewritten = d.Rewritten || r.usesExceptions; err == nil && len(open) > 0 {
		return errors.New("a block does not end")
	}
	return err
}

// checkExceptional checks an instruction of exception handling, and returns the constructs that are then open.
func (d *decoder) checkExceptional(in *Instruction, open []Opcode) (_ []Opcode, err error) {
	last := len(open) - 1
	isWithin := func(label int64, kinds ...Opcode) bool {
		return label <= int64(last) && slices.Contains(kinds, open[int64(last)-label])
	}
	switch {
	case in.Op == try, in.Op == tryTable:
		err = exists("type", in.Value, len(d.Types))
		for clause := range slices.Chunk(in.Labels, clauseSize) {
			if err = cmp.Or(err, exists("label", int64(clause[2]), len(open)+1)); clause[0]&clauseCatchesAll == 0 {
				err = cmp.Or(err, exists("tag", int64(clause[1]), len(d.Tags)))
			}
		}
		return append(open, in.Op), err
	case in.Op == delegate && isWithin(0, try):
		return open[:last], exists("label", in.Value, len(open))
	case (in.Op == catch || in.Op == catchAll) && isWithin(0, try, catch):
		open[last] = in.Op
	case in.Op == throw, in.Op == throwRef, in.Op == rethrow && isWithin(in.Value, catch, catchAll):
	default:
		return nil, fmt.Errorf("opcode %#x has no try that it could belong to", uint16(in.Op))
	}
	if in.Op == catch || in.Op == throw {
		err = exists("tag", in.Value, len(d.Tags))
	}
	return open, err
}

// checkIndexes checks the indexes that refer to the module's lists.
func (d *decoder) checkIndexes(in *Instruction) error {
	if in.Op.UsesTable() && int64(in.Table) >= int64(len(d.Tables)) {
		return exists("table", int64(in.Table), len(d.Tables))
	}
	switch in.Op {
	case Call, ReturnCall, RefFunc:
		return exists("function", in.Value, len(d.Functions))
	case CallIndirect, ReturnCallIndirect:
		return exists("type", in.Value, len(d.Types))
	case GlobalGet, GlobalSet:
		return exists("global", in.Value, len(d.Globals))
	case TableCopy:
		return exists("table", in.Value, len(d.Tables))
	case TableInit, ElemDrop:
		return exists("element segment", in.Value, len(d.Elements))
	case MemoryInit, DataDrop:
		return exists("data segment", in.Value, int(d.dataCount))
	default:
		return nil
	}
}
