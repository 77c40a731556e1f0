package guest

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/job"
)

func TestTheCompilersMemoryCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit, budget = 100, 120
		var granted int64
		m := &meter{attempt: &backend.Attempt{Limits: job.Limits{Memory: limit}, Grow: func(bytes int64) bool {
			if granted+bytes > budget {
				return false
			}
			granted += bytes
			return true
		}}}
		m.ctx, m.stop = context.WithCancelCause(t.Context())
		done := make(chan struct{})
		if !m.lend(loan{30, done}) || m.charge(60) != nil || granted != 90 {
			t.Fatalf("the budget has granted %d for a script of 60 and a compiler of 30", granted)
		}

		charged := make(chan error, 1)
		go func() { charged <- m.charge(40) }()
		if synctest.Wait(); len(charged) > 0 {
			t.Fatal("the script and the compiler have passed the limit together")
		}
		close(done)
		if err := <-charged; err != nil || granted != limit {
			t.Errorf("after the compiler had ended, the script got %v, and the budget has granted %d", err, granted)
		}
		if m.lend(loan{30, make(chan struct{})}) {
			t.Error("a compiler has passed the budget")
		}
	})
}
