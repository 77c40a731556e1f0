package abi

// These are the facts that package fastpath needs, besides those of layout.go and tier.go.

// JSRuntime and JSContext.
const (
	RuntimeAtomsToResize = 52
	// RuntimeObjects is the head of the list of all that the collector knows.
	RuntimeObjects = 88
	// RuntimeDying is the head of the list of the objects that are to be freed before PhaseFreeing ends.
	RuntimeDying = 96
	RuntimePhase = 112
	// PhaseRemovingCycles is the phase in which freed objects must keep their blocks.
	PhaseFreeing        = 1
	PhaseRemovingCycles = 2
	// BlockOverhead is what QuickJS adds to the usable size of a block when it counts memory.
	BlockOverhead  = 8
	ClassFinalizer = 8
	ClassExotic    = 20

	ContextArrayShape        = 36
	ContextMatchShape        = 52
	ContextArrayConstructor  = 80
	ContextRegExpConstructor = 88
	ContextModules           = 300
)

// JSModuleDef, BCWriterState and JSArrayBuffer.
const (
	ModuleName = 4
	ModuleLink = 8

	WriterFirstAtom  = 36
	WriterIndexes    = 40
	WriterIndexCount = 44

	BufferIsImmutable = 9
)

// The source of a function, in JSFunctionBytecode and in JSFunctionDef.
const (
	BodySource             = 88
	BodySourceLength       = 76
	DefinitionSource       = 380
	DefinitionSourceLength = 384
)

// JSPromiseData, JSPromiseFunctionData and the JSPromiseFunctionDataResolved that two of those share.
const (
	ContextFunctionPrototype  = 64
	ContextPromiseConstructor = 96
	// ClassResolve is followed by the class of the functions that reject.
	ClassPromise = 52
	ClassResolve = 53

	// PromiseReactions is the first of two lists.
	PromiseState         = 0
	PromiseReactions     = 4
	PromiseIsHandled     = 20
	PromiseResult        = 24
	PromiseSize          = 32
	ResolverPromise      = 0
	ResolverShared       = 8
	ResolverSize         = 16
	SharedResolutionSize = 8
)

// JSObject and JSShape.
const (
	ObjectSize           = 48
	ObjectLink           = 8
	ObjectWeakReferences = 24
	// ObjectKind picks the bits of ObjectFlags that are zero unless the header is that of a shape or the like.
	ObjectKind         = 15
	ObjectIsBeingFreed = 1 << 9
	RegExpBytecode     = 36
	ShapeHash          = 20
)

// JSString, JSStringRope and StringBuffer.
const (
	// StringHash picks the bits of the word at StringKind that hold an atom's hash. Other strings do not use them.
	StringHash = 1<<28 - 1
	HashFactor = 263
	SliceSize  = 28
	// LongestCopied is the most bytes of a substring that QuickJS copies. A longer one is a slice.
	LongestCopied = 1024

	RopeLeft  = 16
	RopeRight = 24

	BuilderRealm  = 0
	BuilderString = 4
	BuilderLength = 8
	BuilderRoom   = 12
	BuilderIsWide = 16
	BuilderFailed = 20
	BuilderSize   = 24
)

// JSMapState and JSMapRecord.
const (
	MapBuckets         = 16
	MapBucketCount     = 20
	MapRecordsToResize = 24
	RecordChain        = 20
	// MagicSet and MagicWeak are added to ClassMap to give the other three classes.
	MagicSet  = 1
	MagicWeak = 2
)

// More classes, atoms and flags.
const (
	ClassForInIterator  = 18
	ClassRegExp         = 19
	ClassMap            = 36
	ClassStringIterator = 47

	AtomConstructor        = 64
	AtomThen               = 137
	AtomExec               = 144
	AtomToJSON             = 154
	AtomToStringTag        = 234
	AtomIsConcatSpreadable = 235
	AtomSpecies            = 237

	// DefineValue are the flags of JS_DefineProperty which say that a descriptor is whole and has a value.
	DefineValue = 0x2700
	// DefineThrows are those which say how to fail.
	DefineThrows = 3 << 14
	// ListEnumerableNames are the flags with which Object.keys lists properties.
	ListEnumerableNames = 17
	// The flags with which Number and parseInt call js_atof. Those of parseFloat are zero.
	ParseNumber  = 4
	ParseInteger = 1025
	// BlockInUse is among the flags in a block's header, and BlockFollowsUsed says that the previous block is in use.
	BlockInUse       = 2
	BlockFollowsUsed = 1
)

func builtInWitnesses() []witness {
	return []witness{
		{"JSRuntime.atom_count_resize", RuntimeAtomsToResize, "JS_ResizeAtomHash"},
		{"JSFunctionBytecode.source", BodySource, "js_function_toString"},
		{"JSFunctionBytecode.source_len", BodySourceLength, "js_function_toString"},
		{"JSFunctionDef.source", DefinitionSource, "js_parse_class"},
		{"JSFunctionDef.source_len", DefinitionSourceLength, "js_parse_class"},
		{"JSRuntime.gc_zero_ref_count_list", RuntimeDying, "js_free_value_rt"},
		{"JS_ATOM_Symbol_toStringTag", AtomToStringTag, "js_object_toString"},
		{"JSContext.function_proto", ContextFunctionPrototype, "js_create_resolving_functions"},
		{"JSContext.promise_ctor", ContextPromiseConstructor, "js_new_promise_capability"},
		{"JS_CLASS_PROMISE", ClassPromise, "js_promise_new"},
		{"JS_CLASS_PROMISE_RESOLVE_FUNCTION", ClassResolve, "js_create_resolving_functions"},
		{"JSPromiseData.is_handled", PromiseIsHandled, "js_promise_new"},
		{"JSPromiseData.promise_result", PromiseResult, "js_promise_new"},
		{"sizeof(JSPromiseData)", PromiseSize, "js_promise_new"},
		{"sizeof(JSPromiseFunctionData)", ResolverSize, "js_create_resolving_functions"},
		{"JS_ATOM_then", AtomThen, "js_promise_resolve_function_call"},
		{"JSClass.exotic", ClassExotic, "JS_NewObjectFromShape"},
		{"JSContext.loaded_modules", ContextModules, "js_new_module_def"},
		{"JSModuleDef.module_name", ModuleName, "js_free_module_def"},
		{"JSModuleDef.link", ModuleLink, "js_new_module_def"},
		{"BCWriterState.first_atom", WriterFirstAtom, "bc_atom_to_idx"},
		{"BCWriterState.atom_to_idx", WriterIndexes, "bc_atom_to_idx"},
		{"BCWriterState.atom_to_idx_size", WriterIndexCount, "bc_atom_to_idx"},
		{"JSArrayBuffer.immutable", BufferIsImmutable, "js_typed_array_set"},
		{"JSMapState.record_count_threshold", MapRecordsToResize, "map_add_record"},
		{"JS_CLASS_FOR_IN_ITERATOR", ClassForInIterator, Interpreter},
		{"JS_CLASS_STRING_ITERATOR", ClassStringIterator, "js_string_iterator_next"},
		{"JS_ATOM_Symbol_isConcatSpreadable", AtomIsConcatSpreadable, "js_array_concat"},
		{"JSRuntime.gc_obj_list", RuntimeObjects, "js_clone_shape"},
		{"JSRuntime.gc_phase", RuntimePhase, "js_free_value_rt"},
		{"MALLOC_OVERHEAD", BlockOverhead, "js_malloc_rt"},
		{"JSClass.finalizer", ClassFinalizer, "free_gc_object"},
		{"JSContext.array_shape", ContextArrayShape, "JS_NewArray"},
		{"JSContext.regexp_result_shape", ContextMatchShape, "js_regexp_exec"},
		{"JSContext.array_ctor", ContextArrayConstructor, "JS_ArraySpeciesCreate"},
		{"JSContext.regexp_ctor", ContextRegExpConstructor, "js_is_standard_regexp"},
		{"sizeof(JSObject)", ObjectSize, "JS_NewObjectFromShape"},
		{"JSGCObjectHeader.link", ObjectLink, "js_clone_shape"},
		{"JSObject.first_weak_ref", ObjectWeakReferences, "delete_map_weak_ref"},
		{"JSGCObjectHeader.gc_obj_type", ObjectKind, "free_gc_object"},
		{"JSObject.free_mark", ObjectIsBeingFreed, "free_gc_object"},
		{"JSObject.u.regexp.bytecode", RegExpBytecode, "js_regexp_get_flag"},
		{"JSShape.hash", ShapeHash, "js_free_shape0"},
		{"JS_ATOM_HASH_MASK", StringHash, "__JS_FindAtom"},
		{"JSString.atom_type", StringAtomShift, "__JS_NewAtom"},
		{"the factor of a string's hash", HashFactor, "hash_string"},
		{"the size of a slice", SliceSize, "js_sub_string"},
		{"JS_STRING_SLICE_LEN_MAX", LongestCopied, "js_sub_string"},
		{"JSStringRope.left", RopeLeft, "hash_string_rope"},
		{"JSStringRope.right", RopeRight, "hash_string_rope"},
		{"StringBuffer.str", BuilderString, "string_buffer_end"},
		{"StringBuffer.len", BuilderLength, "string_buffer_end"},
		{"StringBuffer.size", BuilderRoom, "string_buffer_end"},
		{"StringBuffer.is_wide_char", BuilderIsWide, "string_buffer_end"},
		{"StringBuffer.error_status", BuilderFailed, "string_buffer_end"},
		{"JSMapState.hash_table", MapBuckets, "js_map_has"},
		{"JSMapState.hash_size", MapBucketCount, "js_map_has"},
		{"JSMapRecord.hash_link", RecordChain, "map_delete_record"},
		{"JS_CLASS_REGEXP", ClassRegExp, "JS_IsRegExp"},
		{"JS_CLASS_MAP", ClassMap, "JS_IsMap"},
		{"JS_ATOM_constructor", AtomConstructor, "js_is_standard_regexp"},
		{"JS_ATOM_exec", AtomExec, "js_is_standard_regexp"},
		{"JS_ATOM_toJSON", AtomToJSON, "js_json_check"},
		{"JS_ATOM_Symbol_species", AtomSpecies, "JS_ArraySpeciesCreate"},
		{"the flags of a whole descriptor", DefineValue, "JS_DefinePropertyValue"},
		{"the flags of Object.keys", ListEnumerableNames, "js_object_keys"},
		{"the flags of parseInt", ParseInteger, "js_parseInt"},
	}
}
