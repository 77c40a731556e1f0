package abi

// A JSValue has 64 bits. The high half is a tag and the low half is an integer or an address, unless the value is a
// float, whose bits are shifted down by [FloatOffset] so that they never look like a tag.
const (
	// TagBigInt is the lowest tag. The negative tags are those of values with a reference count.
	TagBigInt = -9
	TagSymbol = -8
	TagString = -7
	// TagRope marks a long string that was made by concatenation.
	TagRope   = -6
	TagModule = -3
	TagObject = -1
	TagInt    = 0
	TagBool   = 1
	TagNull   = 2
	// TagUndefined is the last tag whose low half says whether the value is truthy.
	TagUndefined     = 3
	TagUninitialized = 4
	TagCatchOffset   = 5
	TagException     = 6
	TagShortBigInt   = 7
	// TagFloat stands for every high half that is not one of the tags above.
	TagFloat = 8

	FloatOffset = (0x7ff80000 - TagBigInt + 1) << 32
)

// Whole values, as signed integers.
const (
	ValueFalse         = TagBool << 32
	ValueTrue          = TagBool<<32 | 1
	ValueNull          = TagNull << 32
	ValueUndefined     = TagUndefined << 32
	ValueUninitialized = TagUninitialized << 32
	ValueException     = TagException << 32
	// ValueNaN is the only NaN, since the others would read as tags.
	ValueNaN = 0x7ff8<<48 - FloatOffset
)

// Class numbers.
const (
	ClassObject            = 1
	ClassArray             = 2
	ClassString            = 5
	ClassModule            = 11
	ClassBuiltIn           = 12
	ClassFunction          = 13
	ClassGeneratorFunction = 17
	ClassArrayBuffer       = 20
	ClassSharedArrayBuffer = 21
	ClassMapIterator       = 44
	ClassSetIterator       = 45
	ClassArrayIterator     = 46
	ClassProxy             = 51
	ClassAsyncFunction     = 55
	ClassAsyncGenerator    = 59
)

// The classes of views on an ArrayBuffer.
const (
	ClassUint8ClampedArray = ClassSharedArrayBuffer + 1 + iota
	ClassInt8Array
	ClassUint8Array
	ClassInt16Array
	ClassUint16Array
	ClassInt32Array
	ClassUint32Array
	ClassBigInt64Array
	ClassBigUint64Array
	ClassFloat16Array
	ClassFloat32Array
	ClassFloat64Array
	ClassDataView

	ClassFirstTypedArray = ClassUint8ClampedArray
)

// ElementShifts has a byte for each class of typed array: the base 2 logarithm of the size of its elements.
const ElementShifts = "\x00\x00\x00\x01\x01\x02\x02\x03\x03\x01\x02\x03"

// The numbers of predefined atoms, which are QuickJS's interned strings.
const (
	AtomReturn    = 6
	AtomEmpty     = 48
	AtomLength    = 51
	AtomSymbol    = 78
	AtomBigInt    = 150
	AtomFunction  = 27
	AtomUndefined = 73
	AtomNumber    = 74
	AtomBoolean   = 75
	AtomString    = 76
	AtomObject    = 77
	AtomUnicode   = 119
)

// The flags of a property.
const (
	PropertyConfigurable = 1 << 0
	PropertyWritable     = 1 << 1
	PropertyEnumerable   = 1 << 2
	// PropertyIsLength marks an array's length, which cannot simply be overwritten.
	PropertyIsLength = 1 << 3
	// PropertyKind is zero for a plain value.
	PropertyKind     = 3 << 4
	PropertyAccessor = 1 << 4
	// PropertyHasWritable says that a descriptor mentions `writable`.
	PropertyHasWritable = 1 << 9
)

// The flags of a compiled regular expression.
const (
	RegExpUnicode     = 1 << 4
	RegExpUnicodeSets = 1 << 8
)

// The flags of JS_CallInternal.
const (
	CallConstructor = 1 << 0
	// CallCopyArguments says that the callee may not assign to the caller's array of arguments.
	CallCopyArguments = 1 << 1
	// CallResume says that the function is the address of a JSAsyncFunctionState.
	CallResume = 1 << 2
)

// Arguments of the public C functions.
const (
	EvalModule        = 1
	EvalCompileOnly   = 1 << 5
	ObjectHasBytecode = 1
	// FunctionWithMagic is the JSCFunctionEnum of a function that is also given a number of its creator's choice.
	FunctionWithMagic = 1
	// FunctionIteratorNext is that of an iterator's next method.
	FunctionIteratorNext = 12
)

// The values of JSIteratorKindEnum.
const (
	IterateKeys = iota
	IterateValues
	IteratePairs
)

// The values of JSPromiseStateEnum.
const (
	PromisePending = iota
	PromiseFulfilled
	PromiseRejected
)
