package abi

// The offsets of fields within QuickJS's structures. Each has a witness in witnesses.go, which also gives its C name.

// JSRuntime.
const (
	RuntimeMalloc           = 4
	RuntimeFree             = 8
	RuntimeUsableSize       = 16
	RuntimeAllocated        = 24
	RuntimeAtoms            = 60
	RuntimeClasses          = 76
	RuntimeCollectAt        = 116
	RuntimeStackLimit       = 128
	RuntimeFrame            = 148
	RuntimeRejectionTracker = 172
	RuntimeJobList          = 180

	ClassSize = 24
	ClassName = 4
	ListNext  = 4
)

// JSContext.
const (
	ContextRuntime = 16
	// ContextArrayFlags is negative while neither Array.prototype nor Object.prototype has an indexed property.
	ContextArrayFlags       = 32
	ContextPrototypes       = 56
	ContextGlobal           = 264
	ContextGlobalLexicals   = 272
	ContextRandom           = 288
	ContextInterruptCounter = 296
)

// JSObject. Like every counted value, it starts with its reference count.
const (
	ObjectFlags      = 4
	ObjectClass      = 6
	ObjectShape      = 16
	ObjectProperties = 20
	ObjectOpaque     = 32

	ArrayCapacity = 32
	ArrayData     = 36
	ArrayCount    = 40

	FunctionBody     = 32
	FunctionCaptured = 36
	FunctionHome     = 40

	BuiltInPointer = 36
	BuiltInMagic   = 42
)

// JSShape. Its hash table lies before it, and holds positions in ShapeEntries that count from 1.
const (
	ShapeIsHashed  = 16
	ShapeHashMask  = 24
	ShapeCapacity  = 28
	ShapeCount     = 32
	ShapePrototype = 44
	ShapeEntries   = 48

	// An entry starts with the position of the next in its chain, and the property's flags above that.
	EntryFlagsShift = 26
	EntryAtom       = 4
)

// JSArrayBuffer and JSTypedArray.
const (
	BufferLength = 0
	BufferData   = 12
	ViewBuffer   = 12
	ViewOffset   = 16
	ViewLength   = 20
)

// JSString. A rope has its length in the same place.
const (
	// StringLength has its top bit set if the code units take 16 bits.
	StringLength    = 4
	StringKind      = 8
	StringKindShift = 28
	StringData      = 20
	SliceStart      = 24
)

// JSProxyData, JSMapIteratorData, JSMapState, JSMapRecord and JSArrayIteratorData.
const (
	ProxyTarget  = 0
	ProxyHandler = 8
	ProxyRevoked = 17

	IteratorSource = 0
	IteratorKind   = 8
	// IteratorPosition is a map's record, or an array's index.
	IteratorPosition = 12
	MapRecords       = 4
	RecordEmpty      = 4
	RecordLink       = 12
	RecordKey        = 32
	RecordValue      = 40
)

// JSStackFrame, and the JSAsyncFunctionState that holds the frame of a generator or an async function.
const (
	FramePrevious      = 0
	FrameFunction      = 8
	FrameArguments     = 16
	FrameLocals        = 20
	FrameReferences    = 24
	FramePosition      = 28
	FrameReferenceSize = 32
	FrameArgumentCount = 34
	FrameIsStrict      = 36
	FrameStackTop      = 40

	SuspendedThrows = 12
	SuspendedFrame  = 16
)

// JSFunctionBytecode, with its JSVarDef and JSClosureVar, and JSVarRef.
const (
	BodyFlags          = 16
	BodyCode           = 20
	BodyCodeLength     = 24
	BodyVariables      = 32
	BodyCaptures       = 36
	BodyArgumentCount  = 40
	BodyLocalCount     = 42
	BodyStackSize      = 46
	BodyReferenceCount = 48
	BodyRealm          = 56
	BodyConstants      = 60
	BodyFile           = 64

	VariableSize  = 20
	VariableFlags = 12
	CaptureSize   = 8
	CaptureName   = 4
	CapturedValue = 16
)

// The state of Array.prototype.sort: array_sort_context and ValueSlot.
const (
	SortRealm         = 0
	SortFailed        = 4
	SortHasComparator = 8
	SortComparator    = 16
	SortSlotSize      = 24
	SortSlotString    = 8
	SortSlotPosition  = 16
)

// JSParseState, JSFunctionDef and BlockEnv, which describes a statement that `break` can leave.
const (
	ParserRealm         = 0
	ParserScannerLine   = 12
	ParserScannerColumn = 16
	ParserTokenLine     = 28
	ParserTokenStart    = 36
	ParserTextStart     = 64
	ParserFunction      = 84

	DefinitionFlags      = 36
	DefinitionScope      = 124
	DefinitionScopeCount = 136
	DefinitionInnermost  = 280
	DefinitionModule     = 388

	StatementFlags = 28
	StatementScope = 32
)

// TimeZoneOffset is the one field of the C library's struct tm that QuickJS reads.
const TimeZoneOffset = 36
