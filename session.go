package jsandbox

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
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// SessionOptions describe a [Session]. The zero value is an empty workspace with no permissions.
type SessionOptions struct {
	// Image, if it is not the sandbox's default, starts a container at once.
	Image string
	// Port starts a container at once, and makes that port of it reachable on the host's loopback.
	Port int
	// FilesDir is a host folder that scripts see as ./files.
	FilesDir string
	// Limits override the sandbox's.
	Limits Limits
	// Permissions hold for all that runs in the session.
	Permissions Permissions
	// Progress is told of an image pull.
	Progress func(Progress)
}

// Session is a workspace whose files and dependencies last from one run to the next. It stays in
// the embedded engine until something needs Docker, and from then on lives in one container.
//
// It is safe for concurrent use: calls take turns. It ends with [Session.Close], with its sandbox,
// or after Options.SessionTTL without a call or traffic.
type Session struct {
	sandbox   *Sandbox
	id        string
	options   SessionOptions
	workspace *workspace.Workspace

	alive    context.Context
	end      context.CancelCauseFunc
	lastUsed atomic.Int64
	expiry   *time.Timer
	closing  sync.Once

	// turn is held by the call in progress, which alone may use the fields below.
	turn         chan struct{}
	container    backend.Container
	dependencies []Dependency
	// networks are those of what may be running in the background: of each server by its port, and
	// at zero the one that all shell commands share.
	networks map[int]*netpolicy.Network
}

const sessionPrefix = "js-sbx-"

// OpenSession opens a session. Unless the sandbox is closed, its errors are of type *[Error].
func (s *Sandbox) OpenSession(ctx context.Context, options SessionOptions) (*Session, error) {
	ctx, leave, err := s.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	image, special, refusal := s.options.imageFor(options.Image)
	if refusal = cmp.Or(refusal, validateLimits(options.Limits)); refusal != nil {
		return nil, refusal
	}
	if options.Port < 0 || options.Port > 65535 {
		return nil, invalid("The port %d is not between 1 and 65535.", options.Port)
	}
	session := &Session{sandbox: s, id: s.newSessionID(), options: options, turn: make(chan struct{}, 1), networks: map[int]*netpolicy.Network{}}
	session.workspace, err = s.newWorkspace(options.FilesDir, s.options.limitsFor(options.Limits, image), options.Permissions, nil)
	if err != nil {
		return nil, err
	}
	if err := s.register(session); err != nil {
		session.workspace.Close()
		return nil, err
	}
	if special || options.Port != 0 {
		if err := session.startContainer(ctx, image); err != nil {
			_ = session.Close()
			return nil, asError(ctx, err)
		}
	}
	return session, nil
}

func (s *Sandbox) newSessionID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	id := fmt.Sprintf("%s%x-%x-%x-%x-%x", sessionPrefix, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	return strings.TrimSuffix(id+"."+s.options.Replica, ".")
}

func (s *Sandbox) register(session *Session) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) >= s.options.MaxSessions {
		return job.Errorf(job.CodeBusy, "The limit of %d sessions is reached.", s.options.MaxSessions).
			WithHint("Stop a sandbox that you no longer need, run the script on its own, or raise --max-sessions.")
	}
	s.sessions[session.id] = session
	session.alive, session.end = context.WithCancelCause(context.Background())
	session.touch()
	session.expiry = time.AfterFunc(s.options.SessionTTL, session.expireIfIdle)
	return nil
}

// Session finds an open session. Its error is an *[Error] of code not_found.
func (s *Sandbox) Session(id string) (*Session, error) {
	s.init()
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.sessions[id]; session != nil {
		return session, nil
	}
	if _, replica, named := strings.Cut(id, "."); named && strings.HasPrefix(id, sessionPrefix) && replica != s.options.Replica {
		return nil, job.Errorf(job.CodeNotFound, "The sandbox %.200s belongs to another replica, %.100s.", id, replica).
			WithHint("Send a session's calls to the replica that opened it, or run the script on its own.")
	}
	return nil, unknownSession(id)
}

func unknownSession(id string) *Error {
	return job.Errorf(job.CodeNotFound, "This server has no sandbox %.200s: it was stopped, has expired, or never existed.", id).
		WithHint("Start a new one.")
}

func (s *Sandbox) closeSessions() error {
	s.mu.Lock()
	sessions := slices.Collect(maps.Values(s.sessions))
	s.mu.Unlock()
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

func (s *Session) touch() { s.lastUsed.Store(time.Now().UnixNano()) }

func (s *Session) expireIfIdle() {
	if len(s.turn) > 0 {
		s.touch()
	}
	left := s.sandbox.options.SessionTTL - time.Since(time.Unix(0, s.lastUsed.Load()))
	if left <= 0 {
		if err := s.Close(); err != nil {
			s.sandbox.options.Logger.Warn("an idle session did not close cleanly", "error", err)
		}
		return
	}
	s.sandbox.mu.Lock()
	defer s.sandbox.mu.Unlock()
	if s.alive.Err() == nil {
		s.expiry.Reset(left)
	}
}

// Close stops what is running, saves the last changes to ./files, and removes the container.
func (s *Session) Close() (err error) {
	s.closing.Do(func() {
		s.sandbox.mu.Lock()
		delete(s.sandbox.sessions, s.id)
		s.end(job.Errorf(job.CodeCanceled, "The sandbox was stopped."))
		s.expiry.Stop()
		s.sandbox.mu.Unlock()

		s.turn <- struct{}{} // It is never given back.
		if s.container != nil {
			err = errors.Join(s.saveFiles(), s.container.Close())
		}
		for _, network := range s.networks {
			_ = network.Close()
		}
		s.workspace.Close()
	})
	return err
}

func (s *Session) saveFiles() error {
	if s.options.FilesDir == "" || s.container.Lost() {
		return nil
	}
	files, err := s.workspace.Begin(workspace.Run{})
	if err != nil {
		return err
	}
	defer files.Discard()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if err = s.container.Sync(ctx, files); err == nil {
		_, err = files.Commit(workspace.CommitOptions{})
	}
	return err
}
