package abi

// Bits within the fields of layout.go.
const (
	// Of the 16 bits at ObjectFlags.
	ObjectIsPrototype  = 1 << 7
	ObjectIsExtensible = 1 << 8
	// ObjectIsExotic marks an object with properties that its shape does not list.
	ObjectIsExotic      = 1 << 10
	ObjectIsFastArray   = 1 << 11
	ObjectIsConstructor = 1 << 12

	// Of the byte at BodyFlags.
	BodyIsStrict  = 1 << 0
	BodyIsDerived = 1 << 3
	// BodyKind is zero unless the function is async or a generator.
	BodyKind = 3 << 5

	// Of the byte at VariableFlags.
	VariableIsCaptured = 1 << 2

	// Of the word at DefinitionFlags.
	DefinitionKind           = 0xff << 21
	DefinitionAsyncGenerator = 3 << 21

	// Of the byte at StatementFlags.
	StatementHasIterator = 1
)

// The two bits at [StringKindShift] say where a string's code units are.
const (
	StringInline = iota
	// StringSlice has the address of another string at [StringData].
	StringSlice
	// StringIndirect has the address of its code units there.
	StringIndirect
)

// A block of the C library's allocator follows a header that holds its size and three flags.
const (
	BlockHeader = 4
	BlockFlags  = 7
	BlockStep   = 16
)

// StackPointer is the global that clang keeps the C stack's pointer in.
const StackPointer = 0
