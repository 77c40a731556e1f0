// Package tier adds to the engine what its second tier needs, and defines the structures that the engine, the host and
// compiled code share. Package compiler writes that code, and docs/engine.md gives the whole picture.
//
// Nothing here implements an opcode. Each opcode's code is cut out of QuickJS's interpreter and made a function of its
// own, its handler. The stepper is a second, slower interpreter that calls the handlers and notes what they are given.
// Compiled code does inline what those notes say is usual, calls a handler for what is complex, and leaves for the
// stepper when it meets the unusual. All three keep a call's variables in the same frame in memory, so a call can move
// between them at any instruction, and errors, closures, generators and the collector notice nothing.
package tier

import (
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// The imports that the tier needs of the host.
const (
	// ImportRefuel is called when the fuel is negative.
	ImportRefuel = "refuel"
	// ImportSample is given the JSFunctionBytecode that the interpreter was running when the fuel ran out. It refuels,
	// and may give the function a record.
	ImportSample = "sample"
	// ImportCompile is given a record whose budget is spent, and its JSFunctionBytecode.
	ImportCompile = "compile"
	// ImportCallee is given a short JSFunctionBytecode that the stepper is about to call, and may give it a record.
	ImportCallee = "callee"
)

// The exports that compiled code imports, besides the helpers.
const (
	ExportMemory       = "memory"
	ExportTable        = "table"
	ExportFuel         = "fuel"
	ExportInterrupting = "interrupting"
	// ExportEpoch changes whenever a prototype or a global object gains, loses or redefines a property, which makes
	// every cache stale. It is odd, so that it never matches an empty cache.
	ExportEpoch = "epoch"
)

// Engine is what compiled code must know of the rewritten module.
type Engine struct {
	// Types are the module's signatures, in order.
	Types []wasm.Type
	// BuiltIns names the C functions that compiled code may do inline, by their slots in the table.
	BuiltIns map[uint32]string
}

// CodeSignature is that of compiled code. It takes an activation and its data; the addresses of the call's locals, of
// its arguments and of its closure's variables; the position to start at, or [Fresh]; and `this`. The double is not
// used. It makes the signature unlike any of C's, so that a corrupted function pointer cannot enter compiled code past
// the limits.
//
// The code either frees the locals and returns the call's result, or stores a position and returns [Unfinished].
const CodeSignature = "iiiiiiIF:I"

const (
	// Fresh stands for the position of a new call, whose locals are still to be set to undefined.
	Fresh = -1
	// Unfinished says that the call is to go on from its position.
	Unfinished = abi.ValueException
)

// An activation is the interpreter's fixed C frame, enlarged by the state that the interpreter keeps in its locals.
const (
	ActivationThis      = abi.InterpreterFrameSize
	activationNewTarget = ActivationThis + 8
	ActivationResult    = ActivationThis + 16
	activationCaller    = ActivationThis + 24
	activationCount     = ActivationThis + 28
	activationPassed    = ActivationThis + 32
	ActivationFrame     = ActivationThis + 36
	// activationOwned is the first of the values that the call must free when it ends.
	activationOwned    = ActivationThis + 40
	ActivationPosition = ActivationThis + 44
	activationCode     = ActivationThis + 48
	// ActivationStack is the bottom of the operand stack, which follows the local variables.
	ActivationStack = ActivationThis + 52
	activationRealm = ActivationThis + 56
	activationBody  = ActivationThis + 60
	ActivationSize  = ActivationThis + 64
)

// A position says where a call stands. It holds an offset in the bytecode and the depth of the operand stack, and is
// negative once the call has stopped.
const (
	// MaxCode and MaxDepth bound the functions that a position can describe.
	MaxCode  = 1<<depthShift - 1
	MaxDepth = 1<<(statusShift-depthShift) - 1

	depthShift  = 17
	statusShift = 29
	thrown      = -4 << statusShift
	// Returned is added to the position of a call whose ActivationResult is set.
	Returned  = -3 << statusShift
	suspended = -2 << statusShift
)

// Position returns that of a running call.
func Position(offset, depth int) int { return offset | depth<<depthShift }

// A record is what the tier knows of one function. The host allocates it, and it is never freed.
const (
	// RecordSlot is the table slot of the function's compiled code, or zero.
	RecordSlot = 0
	// RecordData is the address of that code's data.
	RecordData = 4
	// RecordBudget counts down the instructions that the stepper runs.
	RecordBudget = 8
	// RecordIsResting is [Resting] or [Dozing] while calls are to stay in the interpreter, and otherwise zero.
	RecordIsResting = 12

	// The next fields save a call the work of finding them in the JSFunctionBytecode.
	RecordRealm   = 16
	RecordBody    = 20
	RecordRuntime = 24
	RecordCode    = 28
	// RecordLocalsSize is the bytes of the locals. RecordValuesSize adds the operand stack, and RecordFrameSize the
	// references that closures have to the frame.
	RecordLocalsSize = 32
	RecordValuesSize = 36
	RecordFrameSize  = 40
	// RecordPlainFrom is the fewest arguments that the function can use where they lie. It is [WritesArguments] if the
	// function or a closure may assign to a parameter.
	RecordPlainFrom = 44
	// RecordReferenceCount has 64 bits, which are those at abi.FrameReferenceSize in a call with no arguments.
	RecordReferenceCount = 48
	RecordArgumentCount  = 56
	// RecordDetail is what the feedback notes for a call of the function.
	RecordDetail = 60

	// RecordFeedback starts the feedback, which has [FeedbackSize] bytes for each byte of the bytecode.
	RecordFeedback = 64
)

// WritesArguments is more arguments than any call has.
const WritesArguments = 1 << 20

const (
	// Resting is for a function whose first code is not ready, or that will have none.
	Resting = 1
	// Dozing is for a function that is not hot. It wakes when the stepper calls it.
	Dozing = 2
)

// The data of compiled code is an array of entries. They hold its constants and its caches.
const (
	// EntryValue is a borrowed constant. The other fields make up a cache instead.
	EntryValue = 0
	// EntryShape is a counted reference to the shape that the cache is for, or [StringShape].
	EntryShape = 0
	EntryEpoch = 4
	// EntryTarget is the address of the property's value, or the shape that has the property added.
	EntryTarget = 8
	// entryHeader is the class and the flags of the objects that the property is added to.
	entryHeader = 12
	// EntryKey is what a shape's entry for the property must hold: some flags, and then EntryAtom.
	EntryKey  = 16
	EntryAtom = 20
	// entryMisses counts, in 16 bits, how often a fresh cache has been for another shape.
	entryMisses = 24
	// EntryFurther is, in 16 bits, how many more properties the object is expected to get.
	EntryFurther = 26
	EntrySize    = 32

	// StringShape stands for the shape of a primitive string.
	StringShape = 1
)

// Miss is what a helper without effects returns when the work needs the opcode's handler.
const Miss = abi.ValueException

const helperPrefix = "tier_"

// These helpers have no effects that a script could notice, and the values that they return are borrowed.
const (
	// GetField takes an activation, a value and a cache.
	GetField = helperPrefix + "get_field"
	// GetGlobal takes an activation and a cache.
	GetGlobal = helperPrefix + "get_global"
	// GetLength takes an activation, a value and a cache.
	GetLength = helperPrefix + "get_length"
	// GetElement takes an activation, a value and a key.
	GetElement = helperPrefix + "get_element"
	// GetPrivate and In take an activation and the instruction's two operands, and InstanceOf also a cache.
	GetPrivate = helperPrefix + "get_private"
	In         = helperPrefix + "in"
	InstanceOf = helperPrefix + "instanceof"
	// LastItem takes an activation and an array, and returns what pop would.
	LastItem = helperPrefix + "last_item"
	// Unary and Binary take the slot of a function of Math, and its arguments.
	Unary  = helperPrefix + "unary"
	Binary = helperPrefix + "binary"
	// TypeOf takes an activation and a value.
	TypeOf      = helperPrefix + "typeof"
	IsTruthy    = helperPrefix + "is_truthy"
	StrictEqual = helperPrefix + "strict_equal"
	Remainder   = helperPrefix + "remainder"
	// Order takes the addresses of two flat strings, and returns a number whose sign says which comes first.
	Order = helperPrefix + "order"
)

// These helpers return the address of a value that compiled code is then to overwrite, or zero if the work needs the
// opcode's handler. They may add a property or an element that is undefined.
const (
	// FieldSlot and DefinedSlot take an activation, the address of an object and a cache.
	FieldSlot   = helperPrefix + "field_slot"
	DefinedSlot = helperPrefix + "defined_slot"
	// ElementSlot takes an activation, a value and a key.
	ElementSlot = helperPrefix + "element_slot"
	// PushSlot takes an activation and a value.
	PushSlot = helperPrefix + "push_slot"
)

const (
	// Release gives up a reference to a value that has a count.
	Release = helperPrefix + "release"
	// Free takes a value whose count has fallen to zero.
	Free = helperPrefix + "free"
	// ReleaseValues takes the start and the end of some values.
	ReleaseValues = helperPrefix + "release_values"
	// StartCall takes the activation of a [Fresh] call, and brings it to position zero.
	StartCall = helperPrefix + "start_call"
)

// These helpers run one instruction, as a handler does. They take an activation, the instruction's position and more,
// and return zero unless the call has stopped.
const (
	// ForOfStart takes a cache for Symbol.iterator, which one for `next` follows.
	ForOfStart = helperPrefix + "for_of_start"
	// Concatenate is for an addition that may be of strings. It takes the address of its operands.
	Concatenate = helperPrefix + "concatenate"
	// ForOfNext takes the address of the iterator on the stack, and that of the stack's top.
	ForOfNext = helperPrefix + "for_of_next"
)

// Call takes an activation; a position with the offset of the next instruction; the address of the arguments on the
// stack; a [Site]; the function; and `this`. It returns the result, or stores the position and returns an exception.
// CallFromHeap is for a generator or an async function, whose frame does not lie in its activation.
const (
	Call         = helperPrefix + "call"
	CallFromHeap = helperPrefix + "call_from_heap"
)

// MostArguments is the most that a [Site] can describe.
const MostArguments = 12

const (
	siteCountMask = 15
	// Two sets of bits follow the count. In each, the receiver and the function come before the arguments.
	siteOwned, siteLent  = 4, 18
	siteThis, siteCallee = 1, 2
	siteArguments        = 2
)

// Site describes the operands of a call. Owned has a bit for each that is to be released afterwards, and lent for each
// that lies on the stack without a reference of its own. Bit 0 is the receiver, and bit 1 the function. A function
// that is both is given its reference by the call, which is less code than the caller would need.
func Site(arguments int, owned, lent uint32) uint32 {
	return uint32(arguments) | owned<<siteOwned | lent<<siteLent
}

// Handler names the function that runs an opcode. It takes an activation and the instruction's position, stores the
// next position, and returns zero unless the call has stopped.
func Handler(op abi.Op) string { return helperPrefix + "op_" + strconv.Itoa(int(op)) }

// IsHelper reports whether compiled code may call the function of this name.
func IsHelper(name string) bool { return strings.HasPrefix(name, helperPrefix) }

// Callers are the functions through which every call of a JavaScript function passes.
var Callers = [...]string{dispatch, Call}
