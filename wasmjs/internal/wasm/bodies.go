package wasm

import "iter"

// Bodies yields the index and the instructions of each function that the module defines. The instructions are for
// reading only, and are valid until the next function's are yielded.
func (m *Module) Bodies() iter.Seq2[uint32, []Instruction] {
	return func(yield func(uint32, []Instruction) bool) {
		var scratch []Instruction
		for index, f := range m.Functions {
			if !f.IsImported() && !yield(uint32(index), f.instructions(&scratch)) {
				return
			}
		}
	}
}

// SetBody gives f a copy of body. A function that was packed stays packed.
func (f *Function) SetBody(body []Instruction) {
	if f.packed == nil {
		f.Body = append([]Instruction(nil), body...)
		return
	}
	w := make(writer, 0, len(f.packed)+len(f.packed)/4)
	for i := range body {
		w.instruction(&body[i])
	}
	f.packed = w
}

// instructions unpacks the body into scratch if that is necessary.
func (f *Function) instructions(scratch *[]Instruction) []Instruction {
	if f.packed == nil {
		return f.Body
	}
	body := (*scratch)[:0]
	for r := (reader{data: f.packed, progress: &progress{}}); r.more(); {
		body = append(body, r.instruction())
	}
	*scratch = body
	return body
}
