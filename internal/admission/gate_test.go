package admission

import (
	"context"
	"errors"
	"testing"

	"github.com/jsandbox/jsandbox/job"
)

func TestAFullGateRefusesOrMakesWait(t *testing.T) {
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	noQueue, withQueue := NewGate(1, 0), NewGate(1, 1)
	if err := errors.Join(noQueue.Enter(t.Context()), withQueue.Enter(t.Context())); err != nil {
		t.Fatal(err)
	}
	if err, ok := errors.AsType[*job.Error](noQueue.Enter(t.Context())); !ok || err.Code != job.CodeBusy {
		t.Errorf("with no room to wait, got %v", err)
	}
	if err := withQueue.Enter(canceled); !errors.Is(err, context.Canceled) {
		t.Errorf("a canceled wait gave %v", err)
	}
	withQueue.Leave()
	if err := withQueue.Enter(t.Context()); err != nil {
		t.Errorf("after a job left, got %v", err)
	}
}
