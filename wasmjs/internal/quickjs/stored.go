package quickjs

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fastpath"
)

// Stored code is a header, the text that its functions share, and QuickJS's bytecode. The header has the name of that
// text and its length, which is zero if each function has its own source. See fastpath/sources.go.
const storedName, storedLength, storedHeader = 0, 8, 12

type sharedText struct {
	name uint64
	text string
}

// PrepareToStore says that what the instance compiles is not to be run, but given at once to [Instance.WriteBytecode].
func (in *Instance) PrepareToStore() { in.isStoring = true }

// shareText comes before the text at an address is parsed.
func (in *Instance) shareText(text string, address uint32) (parsed func()) {
	const worthSharing = 32 << 10 // That also keeps the list of texts short.
	if in.shared = (sharedText{}); len(text) >= worthSharing {
		sum := sha256.Sum256(in.view(address, uint32(len(text))))
		in.shared = sharedText{binary.LittleEndian.Uint64(sum[:]), text}
	}
	in.store32(abi.SharedText, address)
	in.store32(abi.SharedTextLength, uint32(len(in.shared.text)))
	in.store64(abi.SharedTextName, in.shared.name)
	return func() { in.store32(abi.SharedTextLength, 0) }
}

// WriteBytecode serialises compiled code. It returns nil with an exception thrown.
func (in *Instance) WriteBytecode(compiled Value) []byte {
	size := in.reserve(4)
	address := uint32(in.js(cWriteObject, size.pointer(), uint64(compiled), abi.ObjectHasBytecode))
	length := in.load32(size.address)
	in.release(size)
	if address == 0 {
		return nil
	}
	stored := slices.Grow(make([]byte, storedHeader), len(in.shared.text)+int(length))
	binary.LittleEndian.PutUint64(stored[storedName:], in.shared.name)
	binary.LittleEndian.PutUint32(stored[storedLength:], uint32(len(in.shared.text)))
	stored = append(append(stored, in.shared.text...), in.view(address, length)...)
	in.js(cRuntimeFree, uint64(address))
	return stored
}

// ReadBytecode is like [Instance.Compile], for what WriteBytecode returned.
func (in *Instance) ReadBytecode(stored []byte) Value {
	textEnd := storedHeader + binary.LittleEndian.Uint32(stored[storedLength:])
	if textEnd > storedHeader {
		in.keepText(binary.LittleEndian.Uint64(stored[storedName:]), stored[storedHeader:textEnd])
	}
	bytecode := stored[textEnd:]
	data := place(in, bytecode)
	in.reading++
	compiled := in.js(cReadObject, data.pointer(), uint64(len(bytecode)), abi.ObjectHasBytecode)
	in.reading--
	in.release(data)
	// QuickJS loads a module's imports in the middle of reading it. In a cycle, resolving one of
	// them would reach the half-read importer, so only the outermost read resolves, for them all.
	if in.reading == 0 && compiled.tag() == abi.TagModule && int32(in.js(cResolveModule, uint64(compiled))) < 0 {
		return Exception
	}
	return compiled
}

// keepText puts a text in the guest's list for good, unless it is there already.
func (in *Instance) keepText(name uint64, text []byte) {
	const mostSearched = 1 << 16 // More do not fit in the memory, but the guest can make a cycle.
	kept := in.load32(abi.KeptTexts)
	for searched := 0; kept != 0 && searched < mostSearched; searched++ {
		if in.load64(kept+fastpath.KeptName) == name {
			return
		}
		kept = in.load32(kept + fastpath.KeptNext)
	}
	kept = in.malloc(fastpath.KeptBytes + len(text))
	in.store32(kept+fastpath.KeptNext, in.load32(abi.KeptTexts))
	in.store64(kept+fastpath.KeptName, name)
	copy(in.view(kept+fastpath.KeptBytes, uint32(len(text))), text)
	in.store32(abi.KeptTexts, kept)
}
