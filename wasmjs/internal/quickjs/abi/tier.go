package abi

// The second tier's part of the reserved memory. See reserved.go.
const (
	// FunctionShapes holds the shapes of a new arrow function and of a new constructor, once there has been one.
	FunctionShapes = 176
	// SharedCaches points to a table of caches for inherited properties.
	SharedCaches = 184
	// UncountedSlot takes the place of the reference count of a value that has none.
	UncountedSlot = 188
	// TheRuntime is the address of the one JSRuntime, once a function has a record.
	TheRuntime = 192
	// AtomHints points to a table of the atoms that some strings were last found to be equal to.
	AtomHints = 196
)

// The fields that only the second tier uses.
const (
	RuntimeAtomHashSize = 40
	RuntimeAtomHash     = 56

	// The two bits at StringAtomShift in StringKind are zero unless the string is an atom.
	StringAtomShift = 30
	StringIsAtom    = 1
	StringIsSymbol  = 3
	// StringNextAtom continues an atom's hash chain. For a unique symbol it is the atom itself.
	StringNextAtom = 12

	// FunctionRecord is padding in a function's object, where we keep a copy of its record's address, or zero.
	FunctionRecord = 44

	BuiltInRealm = 32
	// BuiltInLength is a byte, and so is BuiltInKind, which is a JSCFunctionEnum.
	BuiltInLength = 40
	BuiltInKind   = 41
	// A call of a built-in takes BuiltInFrameSize bytes of the stack, with its JSStackFrame at BuiltInStackFrame.
	BuiltInFrameSize  = 64
	BuiltInStackFrame = 16

	BodyName = 28
	// BodyLength is the value of the function's `length`.
	BodyLength       = 44
	BodyHasPrototype = 1 << 1

	// PropertyReference is the kind of a module's export, whose value is the address of a JSVarRef.
	PropertyReference = 2 << 4

	ClassNumber    = 4
	ClassBoolean   = 6
	ClassArguments = 8
)

// The atoms that only the second tier uses.
const (
	AtomName        = 58
	AtomPrototype   = 63
	AtomNext        = 114
	AtomIterator    = 228
	AtomHasInstance = 236
	// PredefinedAtoms is the first atom that has a reference count which matters.
	PredefinedAtoms = 242
)

// The flags with which the interpreter defines a literal's property, and a function's name.
const (
	DefineField = 0x6707
	DefineName  = 0x2701
)

func tierWitnesses() []witness {
	return []witness{
		{"JSRuntime.atom_hash_size", RuntimeAtomHashSize, "JS_FreeAtomStruct"},
		{"JSRuntime.atom_hash", RuntimeAtomHash, "JS_FreeAtomStruct"},
		{"JSString.hash_next", StringNextAtom, "JS_FreeAtomStruct"},
		{"JS_ATOM_TYPE_STRING", StringIsAtom << StringAtomShift, "js_closure"},
		{"JSObject.u.cfunc.realm", BuiltInRealm, "js_call_c_function"},
		{"JSObject.u.cfunc.length", BuiltInLength, "js_call_c_function"},
		{"JSObject.u.cfunc.cproto", BuiltInKind, "js_call_c_function"},
		{"the frame of js_call_c_function", BuiltInFrameSize, "js_call_c_function"},
		{"JS_CLASS_NUMBER", ClassNumber, "js_number_constructor"},
		{"JS_CLASS_BOOLEAN", ClassBoolean, "js_boolean_constructor"},
		{"JSFunctionBytecode.func_name", BodyName, "js_closure"},
		{"JSFunctionBytecode.defined_arg_count", BodyLength, "js_closure"},
		{"JS_CLASS_ARGUMENTS", ClassArguments, Interpreter},
		{"JS_ATOM_name", AtomName, "js_closure"},
		{"JS_ATOM_prototype", AtomPrototype, "js_closure"},
		{"JS_ATOM_next", AtomNext, "JS_GetIterator"},
		{"JS_ATOM_Symbol_iterator", AtomIterator, "JS_GetIterator"},
		{"JS_ATOM_Symbol_hasInstance", AtomHasInstance, "JS_IsInstanceOf"},
		{"JS_ATOM_END", PredefinedAtoms, "JS_FreeAtom"},
		{"the flags of define_field", DefineField, Interpreter},
		{"the flags of set_name", DefineName, "js_closure"},
	}
}
