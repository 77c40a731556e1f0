package abi

// Interpreter is the name of the function that runs bytecode.
const Interpreter = "JS_CallInternal"

// The interpreter takes a frame of fixed size from the C stack, and then room for the function's variables below it.
const (
	InterpreterFrameSize = 368
	// InterpreterStackFrame is the offset of the JSStackFrame within the fixed frame.
	InterpreterStackFrame = 240
)

// The WebAssembly locals that hold the interpreter's state from one opcode to the next, with their names in C.
const (
	LocalCallerRealm   = 0  // caller_ctx
	LocalFunction      = 1  // func_obj
	LocalThis          = 2  // this_obj
	LocalNewTarget     = 3  // new_target
	LocalArgumentCount = 4  // argc
	LocalPassed        = 5  // argv
	LocalPC            = 6  // pc, at the opcode
	LocalOperands      = 7  // pc, after the opcode
	LocalCFrame        = 8  // The stack pointer after the fixed frame was taken.
	LocalStackTop      = 9  // sp
	LocalRuntime       = 10 // rt
	LocalResult        = 11 // ret_val
	LocalObject        = 12 // p
	LocalCaptured      = 13 // var_refs
	LocalBody          = 14 // b
	LocalFrame         = 15 // sf
	LocalLocals        = 16 // var_buf
	LocalStack         = 17 // stack_buf
	LocalRealm         = 18 // ctx
	LocalArguments     = 19 // arg_buf
	LocalOwned         = 20 // local_buf
)

// The labels by which an opcode's code ends, counted from within the interpreter's loop.
const (
	LabelNext = 0
	// LabelThrowAtOperands first copies LocalOperands to LocalPC.
	LabelThrowAtOperands = 1
	LabelThrow           = 2
	// LabelCaught is taken by the code that unwinds the operand stack, which stands just before LabelThrow's block.
	LabelCaught  = 3
	LabelReturn  = 5
	LabelSuspend = 6
)

// JSFunctionBytecode has two unused 16-bit fields, which the allocator zeroes. They hold the halves of the address of
// the function's record in the second tier.
const (
	BodyRecordHigh = 6
	BodyRecordLow  = 18
)
