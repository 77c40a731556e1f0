// Package abi holds the facts about the one build of QuickJS that go.mod pins: the layout of its values and
// structures, its opcodes, and its constants. No other package may spell them out.
//
// The build has no debug information for these, so they were read from its source and its machine code. [Check] finds
// each again in the module, to tell whoever upgrades the engine what has moved. docs/engine.md has the steps.
package abi

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Digest is the SHA-256 of the build that these facts were reviewed against. A witness can match by chance, and the
// fixes rely on behaviour too, so no other build is accepted even if [Check] finds nothing wrong with it.
const Digest = "718f30dac3b2b42f2ab18d622f8ca11139e193e40f941519165710e4a9b168a3"

// CheckDigest reports a binary that is not the reviewed build.
func CheckDigest(binary []byte) error {
	if found := fmt.Sprintf("%x", sha256.Sum256(binary)); found != Digest {
		return fmt.Errorf("the module's SHA-256 is %s, not abi.Digest", found)
	}
	return nil
}

// Check returns an error for each fact that the module contradicts. Memory is the module's initial memory.
func Check(module *wasm.Module, memory []byte) (moved []error) {
	for _, w := range slices.Concat(witnesses(), tierWitnesses(), builtInWitnesses()) {
		index, err := module.Find(w.function)
		if err != nil {
			moved = append(moved, fmt.Errorf("%s: %w", w.fact, err))
		} else if !w.holdsIn(module.Functions[index].Body) {
			moved = append(moved, fmt.Errorf("%s: %s no longer uses %d", w.fact, w.function, w.value))
		}
	}
	if len(bytes.Trim(memory[:min(reservedEnd, len(memory))], "\x00")) > 0 {
		moved = append(moved, fmt.Errorf("the first %d bytes of memory are no longer unused", reservedEnd))
	}
	if !bytes.Contains(memory, []byte(ElementShifts)) {
		moved = append(moved, fmt.Errorf("typed_array_size_log2 is no longer %q", ElementShifts))
	}
	return slices.Concat(moved, checkOpcodes(memory), checkAtoms(memory))
}

// checkOpcodes reads opcode_info, whose rows have a [Form] and then a byte that we do not use.
func checkOpcodes(memory []byte) (moved []error) {
	const rowSize = 4
	start := bytes.Index(memory, []byte{1, 0, 0, 0, 5, 0, 1})
	if start < 0 || start+rowSize*(int(OpCount)+temporaryOps) > len(memory) {
		return []error{fmt.Errorf("opcode_info does not start with %v and %v", OpInvalid.Form(), OpPushI32.Form())}
	}
	for op := range OpCount {
		row := int(op)
		if op > OpNop {
			row += temporaryOps
		}
		entry := memory[start+rowSize*row:]
		if found := (Form{entry[0], entry[1], entry[2]}); found != op.Form() {
			moved = append(moved, fmt.Errorf("opcode %d is %+v, not %+v", op, found, op.Form()))
		}
	}
	return moved
}

// checkAtoms reads js_atom_init, which lists the predefined atoms from number 1 on.
func checkAtoms(memory []byte) (moved []error) {
	const searched = 300
	start := bytes.Index(memory, []byte("null\x00false\x00true\x00if\x00"))
	names := bytes.SplitN(memory[max(start, 0):], []byte{0}, searched)
	for _, atom := range []struct {
		name   string
		number int
	}{
		{"return", AtomReturn}, {"length", AtomLength}, {"unicode", AtomUnicode}, {"function", AtomFunction},
		{"undefined", AtomUndefined}, {"number", AtomNumber}, {"boolean", AtomBoolean}, {"string", AtomString},
		{"object", AtomObject}, {"symbol", AtomSymbol}, {"bigint", AtomBigInt}, {"", AtomEmpty},
	} {
		found := 1 + slices.IndexFunc(names, func(name []byte) bool { return string(name) == atom.name })
		if found != atom.number {
			moved = append(moved, fmt.Errorf("the atom %q is %d, not %d", atom.name, found, atom.number))
		}
	}
	return moved
}
