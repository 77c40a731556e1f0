// Package failure turns the way that a run ended into a job.Error, alike for every backend.
//
// A backend reports only what happened: an exception, an exit status or a limit. This package picks
// the error code, keeps the stack frames that lie in the script's own files, maps them back to the
// code as it was sent, and adds a hint where the cause is a common mistake.
package failure

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/capture"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// Script is what an error's text depends on.
type Script struct {
	// Program is nil for a shell command.
	Program *source.Program
	// Path is where the program lies in the workspace.
	Path string
	// Cells are those of a stateful session that ran before Program.
	Cells []*source.Program
	// TextLimit bounds the message, in bytes.
	TextLimit int
}

// Timeout reports that the time limit passed.
func Timeout(limit time.Duration) *job.Error {
	return &job.Error{
		Code: job.CodeTimeout,
		Message: "ETIMEDOUT: the script did not finish within the time limit of " +
			strconv.FormatInt(limit.Milliseconds(), 10) + " ms.",
		Hint: "Look for an endless loop, or for a timer or server that is never closed; " +
			"otherwise do less work, or raise " + option.Timeout.String() + ".",
	}
}

// Of returns why a script that ran to its end failed, or nil.
func Of(outcome backend.Outcome, script Script) *job.Error {
	const unsettledAwait = 13
	switch thrown := outcome.Thrown; {
	case thrown != nil:
		name := thrown.Name
		if codeOf(thrown) == job.CodeLimit && name == "Error" {
			name = "" // As in a container, where a limit ends the script without an exception.
		}
		return &job.Error{
			Code:    codeOf(thrown),
			Name:    capture.Cut(name, 200),
			Message: capture.Cut(thrown.Message, script.TextLimit),
			Stack:   frames(thrown, script),
			Hint:    hintFor(thrown),
		}
	case outcome.ExitCode == 0:
		return nil
	case script.Program == nil:
		return job.Errorf(job.CodeExit, "The command exited with status %d.", outcome.ExitCode)
	}
	err := job.Errorf(job.CodeExit, "Process exited with code %d", outcome.ExitCode)
	if outcome.ExitCode == unsettledAwait {
		err.Hint = "Node gives this code when a top-level await waits for a promise that nothing will ever settle."
	}
	return err
}

func codeOf(thrown *backend.Thrown) job.ErrorCode {
	switch {
	case thrown.Code == "ERR_SANDBOX_UNSUPPORTED":
		return job.CodeUnsupported
	case thrown.Syntax:
		return job.CodeSyntax
	case thrown.Name == "PermissionDenied":
		return job.CodePermission
	case thrown.Code == "ERR_SANDBOX_LIMIT":
		return job.CodeLimit
	}
	return job.CodeException
}

const stackOverflow = "Maximum call stack size exceeded"

// IsStackOverflow reports that a script died of the depth of its calls.
func IsStackOverflow(outcome backend.Outcome) bool {
	return outcome.Thrown != nil && outcome.Thrown.Name == "RangeError" && outcome.Thrown.Message == stackOverflow
}

var framePattern = regexp.MustCompile(
	`^\s+at (?:async )?(?:(.+?) \()?(?:file://)?(/workspace/.+?):(\d{1,9}):(\d{1,9})\)?$`)

// frames keeps those in the script's own files, at their positions in the code as sent.
func frames(thrown *backend.Thrown, script Script) (found []job.Frame) {
	const most, longestLine, searched = 10, 1000, 256 << 10
	// The guest chose both texts, and its deadline has passed, so only their starts are searched.
	stack, message := thrown.Stack, thrown.Message
	if at := strings.Index(head(stack, searched), head(message, longestLine)); at >= 0 &&
		strings.HasPrefix(stack[at:], message) {
		stack = stack[at+len(message):] // The message may quote another stack.
	}
	for line := range strings.SplitSeq(head(stack, searched), "\n") {
		if len(line) > longestLine {
			continue
		}
		match := framePattern.FindStringSubmatch(line)
		if match == nil || strings.HasPrefix(match[2], workspace.ModulesPath+"/") {
			continue
		}
		frame := job.Frame{Function: strings.TrimPrefix(match[1], "Object.<anonymous>"), File: match[2]}
		frame.Line, _ = strconv.Atoi(match[3])
		frame.Column, _ = strconv.Atoi(match[4])
		if program := script.programAt(frame.File); program != nil {
			frame.Line, frame.Column = program.Position(frame.Line, frame.Column)
		}
		if found = append(found, frame); len(found) == most {
			break
		}
	}
	return found
}

// programAt returns the program that runs under a file's name, or nil.
func (s Script) programAt(file string) *source.Program {
	if file == s.Path && s.Program != nil && s.Program.Cell == nil {
		return s.Program
	}
	for _, program := range append([]*source.Program{s.Program}, s.Cells...) {
		if program != nil && program.Cell != nil && file == program.Cell.File {
			return program
		}
	}
	return nil
}

func head(text string, length int) string { return text[:min(len(text), length)] }
