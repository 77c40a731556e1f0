package jsandbox_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

func wantRefusal(t *testing.T, err error, code job.ErrorCode, part string) {
	t.Helper()
	if refusal, ok := errors.AsType[*jsandbox.Error](err); !ok || refusal.Code != code ||
		!strings.Contains(refusal.Message, part) {
		t.Errorf("got %v, want %s with %q", err, code, part)
	}
}

func TestSessionsWithoutDocker(t *testing.T) {
	s := newSandbox(t, jsandbox.Options{MaxSessions: 1, Replica: "a", AllowImages: []string{"library/*"}})
	session, err := s.OpenSession(t.Context(), jsandbox.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if found, err := s.Session(session.ID()); found != session {
		t.Error(err)
	}
	_, err = s.OpenSession(t.Context(), jsandbox.SessionOptions{})
	wantRefusal(t, err, job.CodeBusy, "1 sessions")
	_, err = s.Session(strings.TrimSuffix(session.ID(), "a") + "b")
	wantRefusal(t, err, job.CodeNotFound, "belongs to the replica b")

	result, _ := session.Exec(t.Context(), jsandbox.Command{Text: "ls"})
	wantOutput(t, result, "files\n")

	// Closing stops the script that is running.
	result, _ = session.Run(t.Context(),
		jsandbox.Job{Code: `await stop(); for (;;) {}`, Functions: map[string]jsandbox.Function{
			"stop": notify(func() { go session.Close() }),
		}})
	wantCode(t, result, job.CodeCanceled, "stopped")
	result, _ = session.Run(t.Context(), jsandbox.Job{Code: "1"})
	wantCode(t, result, job.CodeNotFound)

	_, err = s.OpenSession(t.Context(), jsandbox.SessionOptions{Image: "other/x"})
	wantRefusal(t, err, job.CodePermission, "Options.AllowImages")
	_, err = s.OpenSession(t.Context(), jsandbox.SessionOptions{Image: "library/a/b:1"})
	wantRefusal(t, err, job.CodeDockerUnavailable, "the image library/a/b:1")
	if open := s.Stats().Sessions; open != 0 {
		t.Errorf("%d sessions are left", open)
	}
}

func TestIdleSessionExpires(t *testing.T) {
	s := newSandbox(t, jsandbox.Options{SessionTTL: 20 * time.Millisecond})
	session, err := s.OpenSession(t.Context(), jsandbox.SessionOptions{})
	for err == nil {
		time.Sleep(5 * time.Millisecond)
		_, err = s.Session(session.ID())
	}
	wantRefusal(t, err, job.CodeNotFound, "expired")
}
