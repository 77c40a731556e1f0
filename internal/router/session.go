package router

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/mask"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// Session is a workspace whose files and dependencies last from one run to the next. It stays in
// the embedded engine until something needs Docker, and from then on lives in one container.
//
// It is safe for concurrent use: calls take turns. It ends with [Session.Close], with its router,
// or after Config.SessionTTL without a call or traffic.
type Session struct {
	router    *Router
	id        string
	options   job.SessionOptions
	workspace *workspace.Workspace

	alive    context.Context
	end      context.CancelCauseFunc
	lastUsed atomic.Int64
	expiry   *time.Timer
	closing  sync.Once

	// cutoff closes the session's networks once it has read the user's files.
	cutoff *netpolicy.Cutoff
	// loopback lets each call reach the servers that earlier ones have left in the embedded engine.
	loopback netpolicy.Loopback

	// projects are those that npm has installed in the embedded engine.
	projects projects

	// notebook is nil unless the session is stateful. notes are those of a fork.
	notebook *notebook
	notes    []string

	// turn is held by the call in progress, which alone may use the fields below.
	turn chan struct{}
	// resident is nil until the first call that runs, and is then an instance of backend.
	resident     backend.Resident
	backend      int
	dependencies []job.Dependency
	secrets      *mask.Masker
	// background holds the attempts whose processes may still be running: of each server by its
	// port, and at zero the first shell command, whose network the later ones share.
	background map[int]*attempt
}

const sessionPrefix = "js-sbx-"

// OpenSession opens a session. Unless the sandbox is closed, its errors are of type *[Error].
func (r *Router) OpenSession(ctx context.Context, options job.SessionOptions) (*Session, error) {
	ctx, leave, err := r.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	if options.From != "" {
		return r.fork(ctx, options)
	}
	image, special, refusal := r.config.imageFor(options.Image)
	if refusal = cmp.Or(refusal, validateLimits(options.Limits)); refusal != nil {
		return nil, refusal
	}
	if options.Port < 0 || options.Port > 65535 {
		return nil, invalid("The port %d is not between 1 and 65535.", options.Port)
	}
	session := r.newSession(options)
	limits := r.config.limitsFor(options.Limits, image)
	session.workspace, err = r.newWorkspace(
		workspace.Config{FilesDir: options.FilesDir, Limits: limits}, options.Permissions)
	if err != nil {
		return nil, err
	}
	if err := r.register(session); err != nil {
		session.workspace.Close()
		return nil, err
	}
	if special || options.Port != 0 {
		if err := session.start(ctx); err != nil {
			_ = session.Close()
			return nil, failure.AsError(ctx, err)
		}
	}
	return session, nil
}

func (r *Router) newSession(options job.SessionOptions) *Session {
	s := &Session{
		router: r, id: r.newSessionID(), options: options, cutoff: newCutoff(options.Permissions),
		turn: make(chan struct{}, 1), background: map[int]*attempt{},
	}
	if options.Stateful {
		s.notebook = &notebook{memory: r.budget.Open()}
	}
	return s
}

func (r *Router) newSessionID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	id := fmt.Sprintf("%s%x-%x-%x-%x-%x", sessionPrefix, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	return strings.TrimSuffix(id+"."+r.config.Replica, ".")
}

func (r *Router) register(session *Session) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.sessions) >= r.config.MaxSessions {
		return job.Errorf(job.CodeBusy, "The limit of %d sessions is reached.", r.config.MaxSessions).
			WithHint(fmt.Sprintf("Stop a sandbox that you no longer need, run the script on its own, or raise %s.",
				option.MaxSessions))
	}
	r.sessions[session.id] = session
	session.alive, session.end = context.WithCancelCause(context.Background())
	session.touch()
	session.expiry = time.AfterFunc(r.config.SessionTTL, session.expireIfIdle)
	return nil
}

// Session finds an open session. Its error is an *[Error] of code not_found.
func (r *Router) Session(id string) (*Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if session := r.sessions[id]; session != nil {
		return session, nil
	}
	_, replica, named := strings.Cut(id, ".")
	if named && strings.HasPrefix(id, sessionPrefix) && replica != r.config.Replica {
		const message = "The sandbox %.200s belongs to the replica %.100s, which is gone or is not a peer of this one."
		return nil, job.Errorf(job.CodeNotFound, message, id, replica).
			WithHint("Start a new sandbox, or run the script on its own.")
	}
	return nil, unknownSession(id)
}

func unknownSession(id string) *job.Error {
	const message = "This server has no sandbox %.200s: it was stopped, has expired, or never existed."
	return job.Errorf(job.CodeNotFound, message, id).
		WithHint(failure.NewSessionHint)
}

func (r *Router) closeSessions() error {
	r.mu.Lock()
	sessions := slices.Collect(maps.Values(r.sessions))
	r.mu.Unlock()
	failures := make([]error, len(sessions))
	var closing sync.WaitGroup
	for i, session := range sessions {
		closing.Go(func() { failures[i] = session.Close() })
	}
	closing.Wait()
	return errors.Join(failures...)
}

// ID returns the session's name, which cannot be guessed.
func (s *Session) ID() string { return s.id }

// sharedLoopback is nil for a job on its own.
func (s *Session) sharedLoopback() *netpolicy.Loopback {
	if s == nil {
		return nil
	}
	return &s.loopback
}

func (s *Session) touch() { s.lastUsed.Store(time.Now().UnixNano()) }

func (s *Session) expireIfIdle() {
	if len(s.turn) > 0 {
		s.touch()
	}
	left := s.router.config.SessionTTL - time.Since(time.Unix(0, s.lastUsed.Load()))
	if left <= 0 {
		if err := s.Close(); err != nil {
			s.router.config.Logger.Warn("an idle session did not close cleanly", "error", err)
		}
		return
	}
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	if s.alive.Err() == nil {
		s.expiry.Reset(left)
	}
}

// Close stops what is running, saves the last changes to ./files, and removes the container.
func (s *Session) Close() (err error) {
	s.closing.Do(func() {
		s.router.mu.Lock()
		delete(s.router.sessions, s.id)
		s.end(job.Errorf(job.CodeCanceled, "The sandbox was stopped."))
		s.expiry.Stop()
		s.router.mu.Unlock()

		s.turn <- struct{}{} // It is never given back.
		err = s.release()
	})
	return err
}

func (s *Session) release() (err error) {
	if s.resident != nil {
		err = errors.Join(s.saveFiles(), s.resident.Close())
	}
	s.releaseBackground()
	s.notebook.close()
	s.workspace.Close()
	return err
}

func (s *Session) saveFiles() error {
	if s.options.FilesDir == "" || s.backend == embedded || s.resident.Lost() {
		return nil
	}
	files, err := s.workspace.Begin(workspace.Run{})
	if err != nil {
		return err
	}
	defer files.Discard()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if err = s.resident.Sync(ctx, files); err == nil {
		_, err = files.Commit(workspace.CommitOptions{})
	}
	return err
}
