package webassembly

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Error is an exception for the script. Its message is V8's, without the name of the function that failed.
type Error struct {
	// Class is "CompileError", "LinkError", "RuntimeError", "RangeError" or "TypeError".
	Class, Message string
}

func (e *Error) Error() string { return e.Message }

func errorOf(class, format string, args ...any) *Error {
	return &Error{class, fmt.Sprintf(format, args...)}
}

var (
	// ErrThrown is how [Script.CallImport] says that the function threw. The calls that it unwinds return it too.
	ErrThrown = errors.New("an imported function threw an exception")
	// ErrIncompatible reports a call whose signature has a vector, for which JavaScript has no value.
	ErrIncompatible = &Error{"TypeError", "type incompatibility when transforming from/to JS"}
	// ErrImmutable reports an assignment to a constant.
	ErrImmutable = &Error{"TypeError", "Can't set the value of an immutable global."}

	errOverflow      = &Error{"RangeError", "Maximum call stack size exceeded"}
	errUnknownObject = &Error{
		"TypeError", "the WebAssembly object was lost when the session was restored; compile and instantiate it " +
			"again. If a package keeps it, start a new session",
	}
)

// compileError describes a module that the decoder or the validator refused.
func compileError(err error) error {
	if _, ok := errors.AsType[*wasm.UnsupportedError](err); ok {
		return err
	}
	return &Error{"CompileError", err.Error()}
}

// wazero has one error for several traps that V8 tells apart. Before an instruction that can raise one of them, the
// rewritten code stores which kind it is in a global. Before an indirect call it stores the slot instead.
const (
	siteDivision = -1 - iota
	siteRemainder
	siteConversion
	siteTable
)

// trap returns the exception for an error of wazero's, which has no types for them, or nil if the error is no trap.
func trap(err error, site int32, tableSize uint32) error {
	text, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "wasm error: "), "\n")
	switch {
	case text == "stack overflow":
		return errOverflow
	case text == "unreachable":
	case strings.HasSuffix(text, "out of bounds memory access"):
		text = "memory access out of bounds"
	case text == "integer divide by zero" && site == siteRemainder:
		text = "remainder by zero"
	case text == "integer divide by zero":
		text = "divide by zero"
	case text == "integer overflow" && site == siteDivision:
		text = "divide result unrepresentable"
	case text == "integer overflow", text == "invalid conversion to integer":
		text = "float unrepresentable in integer range"
	case text == "invalid table access" && uint32(site) >= tableSize:
		text = "table index is out of bounds"
	case text == "invalid table access", text == "indirect call type mismatch":
		text = "null function or function signature mismatch"
	case text == "unaligned atomic":
		text = "operation does not support unaligned accesses"
	default:
		return nil
	}
	return &Error{"RuntimeError", text}
}
