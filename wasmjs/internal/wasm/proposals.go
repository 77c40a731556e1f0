package wasm

// UnsupportedError reports a module that may well be valid, but uses a proposal that this package does not read.
type UnsupportedError struct {
	// Proposal is a name such as "garbage collection".
	Proposal string
}

func (e *UnsupportedError) Error() string { return "the module uses the proposal for " + e.Proposal }

const (
	garbageCollection  = "garbage collection"
	functionReferences = "typed function references"
	relaxedSIMD        = "relaxed SIMD"
	multipleMemories   = "multiple memories"
	memory64           = "64-bit memories"
)

func proposalOfOpcode(op Opcode) string {
	switch byte(min(op, 0xff)) {
	case 0x14, 0x15, 0xd4, 0xd5, 0xd6:
		return functionReferences
	case 0xd3, 0xfb:
		return garbageCollection
	}
	return ""
}

// proposalOfType knows the bytes that start a value type or the definition of a type.
func proposalOfType(t byte) string {
	switch t {
	case 0x63, 0x64:
		return functionReferences
	case 0x4e, 0x4f, 0x50, 0x5e, 0x5f, 0x6a, 0x6b, 0x6c, 0x6d, 0x6e, 0x71, 0x72, 0x73, 0x74:
		return garbageCollection
	}
	return ""
}
