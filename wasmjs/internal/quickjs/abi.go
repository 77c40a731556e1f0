// Package quickjs binds QuickJS, rewritten and running under wazero.
//
// It reads some of QuickJS's structures directly, where a call would be slow or none exists. Their
// layout, in this file, is that of the one build that go.mod pins; the package's tests check it.
// The guest may have corrupted any of them, so every access is bounds-checked.
package quickjs

import "github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fixes"

// entry is a C function that the host calls.
type entry int

const (
	cInitialize entry = iota
	cMalloc
	cFree
	cRuntimeMalloc
	cRuntimeFree
	cNewRuntime
	cNewContext
	cSetModuleLoader
	cSetRejectionTracker
	cSetInterruptHandler
	cResetUncatchable
	cRunGC
	cFreeValue
	cNewString
	cNewLatin1
	cNewUTF16
	cToString
	cNewUint8Array
	cNewArray
	cNewObject
	cNewFunction
	cParseJSON
	cGetGlobal
	cGetProperty
	cSetProperty
	cSetIndex
	cCall
	cThrow
	cGetException
	cEval
	cEvalFunction
	cResolveModule
	cGetImportMeta
	cWriteObject
	cReadObject
	cExecutePendingJob
	cPromiseState
	cPromiseResult
	cPerformPromiseThen
	cEnqueueThenable
	cSetConstructorBit
	cAtomToString
	cToFloat
	cFunctionSource
	cCompileRegExp
	cThrowSyntaxError
	entryCount
)

func entryNames() []string {
	names := [entryCount]string{
		cInitialize:          "_initialize",
		cMalloc:              "malloc",
		cFree:                "free",
		cRuntimeMalloc:       "js_malloc",
		cRuntimeFree:         "js_free",
		cNewRuntime:          "JS_NewRuntime",
		cNewContext:          "JS_NewContext",
		cSetModuleLoader:     "JS_SetModuleLoaderFunc2",
		cSetRejectionTracker: "JS_SetHostPromiseRejectionTracker",
		cSetInterruptHandler: "JS_SetInterruptHandler",
		cResetUncatchable:    "JS_ResetUncatchableError",
		cRunGC:               "JS_RunGC",
		cFreeValue:           "JS_FreeValue",
		cNewString:           "JS_NewStringLen",
		cNewLatin1:           "js_new_string8_len",
		cNewUTF16:            "JS_NewStringUTF16",
		cToString:            "JS_ToString",
		cNewUint8Array:       "JS_NewUint8ArrayCopy",
		cNewArray:            "JS_NewArray",
		cNewObject:           "JS_NewObject",
		cNewFunction:         "JS_NewCFunction2",
		cParseJSON:           "JS_ParseJSON",
		cGetGlobal:           "JS_GetGlobalObject",
		cGetProperty:         "JS_GetPropertyStr",
		cSetProperty:         "JS_SetPropertyStr",
		cSetIndex:            "JS_SetPropertyUint32",
		cCall:                "JS_Call",
		cThrow:               "JS_Throw",
		cGetException:        "JS_GetException",
		cEval:                "JS_Eval",
		cEvalFunction:        "JS_EvalFunction",
		cResolveModule:       "JS_ResolveModule",
		cGetImportMeta:       "JS_GetImportMeta",
		cWriteObject:         "JS_WriteObject",
		cReadObject:          "JS_ReadObject",
		cExecutePendingJob:   "JS_ExecutePendingJob",
		cPromiseState:        "JS_PromiseState",
		cPromiseResult:       "JS_PromiseResult",
		cPerformPromiseThen:  importPromiseThen,
		cEnqueueThenable:     fixes.EnqueueThenable,
		cSetConstructorBit:   "JS_SetConstructorBit",
		cAtomToString:        "JS_AtomToString",
		cFunctionSource:      "js_function_toString",
		cToFloat:             "JS_ToFloat64",
		cCompileRegExp:       "lre_compile",
		cThrowSyntaxError:    "JS_ThrowSyntaxError",
	}
	return names[:]
}

const importPromiseThen = "perform_promise_then"

// The callbacks, in the order of their table slots.
const (
	slotNative = iota
	slotNormalize
	slotLoad
	slotRejection
	slotInterrupt
)

const (
	// stackSize holds 7,300 of the smallest frames. Each takes 6.7 KB of wazero's own stack, which
	// must not end first, since that cannot be caught, and which is sure to hold only 50 MB.
	stackSize = 2880 << 10
	// stackReserve lies between QuickJS's catchable limit and the hard one.
	stackReserve = 128 << 10
)

func plan(unmetered bool) fixes.Plan {
	p := fixes.Plan{Entries: entryNames(), Intercepts: []string{importPromiseThen, fixes.EnqueueThenable}, StackSize: stackSize, Unmetered: unmetered}
	for _, f := range callbacks() {
		p.Callbacks = append(p.Callbacks, f.Callback)
	}
	return p
}

// Offsets within QuickJS's structures.
const (
	runtimeAllocated  = 24
	runtimeClasses    = 76
	runtimeCollectAt  = 116
	runtimeStackLimit = 128
	runtimeJobList    = 180
	contextRandom     = 288

	classSize = 24
	className = 4

	objectClass      = 6
	objectOpaque     = 32
	objectArrayData  = 36
	objectArrayCount = 40

	bufferLength = 0
	bufferData   = 12
	viewBuffer   = 12
	viewOffset   = 16
	viewLength   = 20

	stringLength = 4 // The top bit marks 16-bit code units.
	stringKind   = 8 // Bits 28 and 29.
	stringData   = 20
	sliceStart   = 24

	proxyTarget  = 0
	proxyHandler = 8
	proxyRevoked = 17

	iteratorMap    = 0
	iteratorKind   = 8
	iteratorRecord = 12
	mapRecords     = 4
	listNext       = 4
	recordLink     = 12
	recordEmpty    = 4
	recordKey      = 32
	recordValue    = 40
)

// Class numbers.
const (
	classArray             = 2
	classModule            = 11
	classArrayBuffer       = 20
	classSharedArrayBuffer = 21
	classFirstTypedArray   = 22
	classDataView          = 34
	classMapIterator       = 44
	classSetIterator       = 45
	classProxy             = 51
)

// elementSizes has a byte for each class of typed array, from Uint8ClampedArray to Float64Array.
const elementSizes = "\x01\x01\x01\x02\x02\x04\x04\x08\x08\x02\x04\x08"
