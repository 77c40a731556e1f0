package guest

import (
	"slices"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/resident"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

var _ quickjs.Patron = (*script)(nil)

// Await keeps a job that waits for its compiled code from outliving its deadline.
func (s *script) Await(done <-chan struct{}) {
	select {
	case <-done:
	case <-s.ctx.Done():
		s.abortIfStopped()
	}
}

// loan is the memory that a compiler works in until done is closed. It counts against the job's limit and the shared
// budget. A job that needs it for itself waits for the compiler, so that compiling never makes a script run out.
type loan struct {
	bytes int64
	done  <-chan struct{}
}

// Lend makes a loan.
func (s *script) Lend(bytes int64, done <-chan struct{}) {
	resident.ExpectGarbage()
	if !s.budget().lend(loan{bytes, done}) {
		s.in.Abort(s.fail(backend.BudgetError()))
	}
}

func (m *meter) lend(l loan) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.cover(l.bytes) {
		return false
	}
	m.loans = append(m.loans, l)
	return true
}

// cover has the budget grant room for so many bytes more. The caller holds m.mu.
func (m *meter) cover(bytes int64) bool {
	needed := m.held + bytes + m.callIn(m.attempt.Limits.Memory-m.held-bytes)
	if lacking := needed - m.granted; lacking > 0 {
		if !m.attempt.Grow(lacking) {
			return false
		}
		m.granted += lacking
	}
	return true
}

// callIn waits until the loans fit in so much room, and returns their sum.
func (m *meter) callIn(room int64) (lent int64) {
	m.loans = slices.DeleteFunc(m.loans, func(l loan) bool {
		select {
		case <-l.done:
			return true
		default:
		}
		if lent+l.bytes <= room {
			lent += l.bytes
			return false
		}
		select {
		case <-l.done:
		case <-m.ctx.Done():
		}
		return true
	})
	return lent
}
