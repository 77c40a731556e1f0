package jsandbox

import (
	"context"

	"github.com/jsandbox/jsandbox/internal/router"
)

// Session is a workspace whose files and dependencies last from one run to the next. It stays in
// the embedded engine until something needs Docker, and from then on lives in one container.
//
// It is safe for concurrent use: calls take turns. It ends with [Session.Close], with its sandbox,
// or after Options.SessionTTL without a call or traffic.
type Session router.Session

// OpenSession opens a session. Unless the sandbox is closed, its errors are of type *[Error].
func (s *Sandbox) OpenSession(ctx context.Context, options SessionOptions) (*Session, error) {
	session, err := s.ready().OpenSession(ctx, options)
	return (*Session)(session), err
}

// Session finds an open session. Its error is an *[Error] of code not_found.
func (s *Sandbox) Session(id string) (*Session, error) {
	session, err := s.ready().Session(id)
	return (*Session)(session), err
}

// ID returns the session's name, which cannot be guessed.
func (s *Session) ID() string { return (*router.Session)(s).ID() }

// Stateful reports whether the session's runs are cells. See SessionOptions.Stateful.
func (s *Session) Stateful() bool { return (*router.Session)(s).Stateful() }

// Notes says what a fork does not share with its original, in sentences for a model or a person.
func (s *Session) Notes() []string { return (*router.Session)(s).Notes() }

// Run is like [Sandbox.Run], in the session's workspace. The job's dependencies are added to those
// of earlier jobs. Its image, FilesDir and permissions are the session's, and Result.Files holds
// only the changes under ./files.
func (s *Session) Run(ctx context.Context, j Job) (*Result, error) {
	return (*router.Session)(s).Run(ctx, j)
}

// Exec runs a shell command. The session moves to Docker if the embedded shell lacks something that the command
// needs. Errors are as for [Sandbox.Run].
func (s *Session) Exec(ctx context.Context, command Command) (*Result, error) {
	return (*router.Session)(s).Exec(ctx, command)
}

// Close stops what is running, saves the last changes to ./files, and removes the container.
func (s *Session) Close() error { return (*router.Session)(s).Close() }
