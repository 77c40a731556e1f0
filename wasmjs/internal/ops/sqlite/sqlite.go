// Package sqlite is the host's side of node:sqlite.
//
// It runs the real SQLite, compiled to WebAssembly and from there to Go, so all of SQLite's memory is one slice
// whose bounds are checked. This package supplies every function that the build imports, rather than use the
// driver that comes with it. That driver's default file system is the host's, which any ATTACH can name, and it
// has no way to count memory. Here the only files are the workspace's, each page is charged to the job, and
// nothing can load an extension.
//
// The guest checks arguments and shapes results as Node does. An op whose work calls a script's function returns
// a request for that call, and goes on when the guest gives the answer to "sqlite.resume".
package sqlite

import (
	"regexp"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// Ops returns the ops of this area.
func Ops() map[string]hostcall.Op {
	return map[string]hostcall.Op{
		"sqlite.open":          open,
		"sqlite.close":         closeIfOpen,
		"sqlite.exec":          onConnection(exec),
		"sqlite.configure":     onConnection(configure),
		"sqlite.limit":         onConnection(limit),
		"sqlite.location":      onConnection(location),
		"sqlite.inTransaction": onConnection(inTransaction),
		"sqlite.define":        onConnection(defineOp),
		"sqlite.authorize":     onConnection(authorize),
		"sqlite.prepare":       onConnection(prepare),
		"sqlite.startBackup":   onConnection(startBackup),
		"sqlite.stepBackup":    stepBackup,
		"sqlite.run":           onStatement(run),
		"sqlite.bind":          onStatement(bindOp),
		"sqlite.rows":          onStatement(rows),
		"sqlite.reset":         onStatement(reset),
		"sqlite.columns":       onStatement(columns),
		"sqlite.expand":        onStatement(expand),
		"sqlite.resume":        resume,
	}
}

// These are SQLite's result codes.
const (
	codeOK       = 0
	codeError    = 1
	codeBusy     = 5
	codeLocked   = 6
	codeReadOnly = 8
	codeIO       = 10
	codeNotFound = 12
	codeFull     = 13
	codeCantOpen = 14
	codeRow      = 100
	codeDone     = 101
)

// absent matches the errors for what Node's SQLite has and this build lacks.
var absent = regexp.MustCompile(
	`(?i)^no such (?:module|table|vfs): (fts3|fts4|fts4aux|fts3tokenize|dbstat|memdb|unix(?:-\w+)?)$`)

// failure returns a connection's last error as Node throws it. If the sandbox refused a file, it says that instead.
func (m *machine) failure(db int32) error {
	code, refusal := m.c.Xsqlite3_extended_errcode(db), m.files.refusal
	m.files.refusal = nil
	primary := code & 0xff
	if refusal != nil && (primary == codeCantOpen || primary == codeIO || primary == codeFull) {
		return refusal
	}
	message := m.text(m.c.Xsqlite3_errmsg(db))
	if primary == codeBusy || primary == codeReadOnly {
		if err := m.explainSharedWAL(primary); err != nil {
			return err
		}
	}
	if found := absent.FindStringSubmatch(message); found != nil {
		return job.Errorf(job.CodeUnsupported, "%s in node:sqlite", found[1])
	}
	return m.describe(code, message)
}

func (m *machine) describe(code int32, message string) error {
	return &hostcall.Error{
		Code: "ERR_SQLITE_ERROR", Message: message,
		Props: map[string]any{"errcode": code, "errstr": m.text(m.c.Xsqlite3_errstr(code))},
	}
}

// check returns the failure of a call that gave this result code, if it is one.
func (m *machine) check(db, code int32) error {
	if code == codeOK {
		return nil
	}
	return m.failure(db)
}

func invalidState(message string) error {
	return &hostcall.Error{Code: "ERR_INVALID_STATE", Message: message}
}
