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

// CodeSignature is that of compiled code, which takes an activation and its data. The double is not used. It makes the
// signature unlike any of C's, so that a corrupted function pointer cannot enter compiled code past the limits.
const CodeSignature = "iiF:"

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
	// RecordFeedback starts the feedback, which has [FeedbackSize] bytes for each byte of the bytecode.
	RecordFeedback = 16
)

// The data of compiled code is an array of entries. They hold all that differs from job to job, so the code need not.
const (
	// EntryValue is a borrowed constant. The other fields make up a cache instead.
	EntryValue = 0
	// EntryShape is a counted reference to the shape that the cache is for, or [StringShape].
	EntryShape = 0
	EntryEpoch = 4
	// EntryTarget is the address of the property's value, or the shape that has the property added.
	EntryTarget = 8
	EntryAtom   = 12
	EntrySize   = 16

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
	// CodeUnit takes the address of a string and an index within it.
	CodeUnit = helperPrefix + "code_unit"
	// TypeOf takes an activation and a value.
	TypeOf      = helperPrefix + "typeof"
	IsTruthy    = helperPrefix + "is_truthy"
	StrictEqual = helperPrefix + "strict_equal"
	Remainder   = helperPrefix + "remainder"
	Round       = helperPrefix + "round"
)

// Release takes an activation and a value that has a reference count, and gives up a reference.
const Release = helperPrefix + "release"

// These helpers run one instruction, as a handler does. They take an activation, the instruction's position and one
// more argument, and return zero unless the call has stopped.
const (
	// Call and CallMethod take the number of arguments, and the position has the offset of the next instruction.
	Call       = helperPrefix + "call"
	CallMethod = helperPrefix + "call_method"
	// PutField and DefineField take a cache.
	PutField    = helperPrefix + "put_field"
	DefineField = helperPrefix + "define_field"
	// ForOfNext takes the instruction's operand.
	ForOfNext = helperPrefix + "for_of_next"
)

// Handler names the function that runs an opcode. It takes an activation and the instruction's position, stores the
// next position, and returns zero unless the call has stopped.
func Handler(op abi.Op) string { return helperPrefix + "op_" + strconv.Itoa(int(op)) }

// IsHelper reports whether compiled code may call the function of this name.
func IsHelper(name string) bool { return strings.HasPrefix(name, helperPrefix) }

// Callers are the functions through which every call of a JavaScript function passes.
var Callers = [...]string{dispatch, Call, CallMethod}
