package guest

import "github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"

var _ quickjs.Waiter = (*script)(nil)

// Await keeps a job that waits for its compiled code from outliving its deadline.
func (s *script) Await(done <-chan struct{}) {
	select {
	case <-done:
	case <-s.ctx.Done():
		s.abortIfStopped()
	}
}
