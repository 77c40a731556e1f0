package job

import (
	"fmt"
	"strings"
)

// Error is why a job failed, written for whoever must fix the script.
type Error struct {
	Code ErrorCode `json:"code"`
	// Name is the class of an uncaught exception, such as "TypeError". Otherwise it is empty.
	Name    string `json:"name,omitempty"`
	Message string `json:"message"`
	// Stack holds the frames in the script's own code, innermost first.
	Stack []Frame `json:"stack,omitempty"`
	// Hint is the remedy, where one is known.
	Hint string `json:"hint,omitempty"`
}

// Errorf returns an Error with a formatted message.
func Errorf(code ErrorCode, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns a copy of e with a remedy.
func (e *Error) WithHint(hint string) *Error {
	hinted := *e
	hinted.Hint = hint
	return &hinted
}

// Error returns the name and the message.
func (e *Error) Error() string {
	if e == nil {
		return "<nil>"
	}
	if e.Name == "" || e.Message == "" {
		return e.Name + e.Message
	}
	return e.Name + ": " + e.Message
}

// Backtrace returns the name and the message, then a line for each frame.
func (e *Error) Backtrace() string {
	if e == nil {
		return e.Error()
	}
	var text strings.Builder
	text.WriteString(e.Error())
	for _, frame := range e.Stack {
		text.WriteString("\n    at " + frame.String())
	}
	return text.String()
}

// Frame is a position in the code as it was sent. Line and Column count from 1.
type Frame struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
}

// String returns the frame as a stack trace shows it.
func (f Frame) String() string {
	position := fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column)
	if f.Function == "" {
		return position
	}
	return f.Function + " (" + position + ")"
}

// ErrorCode is the kind of an [Error].
type ErrorCode string

// The kinds of failure.
const (
	CodeSyntax            ErrorCode = "syntax"             // the script does not parse
	CodeException         ErrorCode = "exception"          // an uncaught exception or rejection
	CodeExit              ErrorCode = "exit"               // an exit status other than zero
	CodeTimeout           ErrorCode = "timeout"            // Limits.Timeout
	CodeFuel              ErrorCode = "fuel"               // Limits.Fuel
	CodeMemory            ErrorCode = "memory"             // Limits.Memory
	CodeLimit             ErrorCode = "limit"              // another limit, which the message names
	CodePermission        ErrorCode = "permission"         // an uncaught PermissionDenied
	CodeUnsupported       ErrorCode = "unsupported"        // needs Docker, and could not move there
	CodeInstall           ErrorCode = "install"            // the dependencies could not be installed
	CodeDockerUnavailable ErrorCode = "docker_unavailable" // needs Docker, which is not there
	CodeNotFound          ErrorCode = "not_found"          // an unknown session, image, server or tool
	CodeInvalidInput      ErrorCode = "invalid_input"      // the request is malformed
	CodeBusy              ErrorCode = "busy"               // overload: try again
	CodeCanceled          ErrorCode = "canceled"           // the caller gave up
	CodeInternal          ErrorCode = "internal"           // a bug in jsandbox, or a failure of its host
)
