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
	cCompileRegExp
	cCanonicalize
	cThrowSyntaxError
	cNewArrayBuffer
	cDetachArrayBuffer
	cNewBigInt64
	cToBigInt64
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
		cToFloat:             "JS_ToFloat64",
		cCompileRegExp:       "lre_compile",
		cCanonicalize:        "lre_canonicalize",
		cThrowSyntaxError:    "JS_ThrowSyntaxError",
		cNewArrayBuffer:      "JS_NewArrayBuffer",
		cDetachArrayBuffer:   "JS_DetachArrayBuffer",
		cNewBigInt64:         "JS_NewBigInt64",
		cToBigInt64:          "JS_ToBigInt64",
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
	// stackSize holds 7,300 of the smallest frames. Each also takes 6.7 KB of wazero's own stack, which is sure to
	// hold only 50 MB. That stack must not overflow first, since a script cannot catch that.
	stackSize = 3328 << 10
	// stackReserve lies between QuickJS's catchable limit and the hard one.
	stackReserve = 128 << 10
)

func plan(unmetered bool) fixes.Plan {
	p := fixes.Plan{Entries: entryNames(), Intercepts: []string{importPromiseThen, fixes.EnqueueThenable},
		StackSize: stackSize, Unmetered: unmetered}
	for _, f := range callbacks() {
		p.Callbacks = append(p.Callbacks, f.Callback)
	}
	return p
}
