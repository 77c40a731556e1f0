package wasmjs

import (
	"context"

	"github.com/jsandbox/jsandbox/internal/backend"
)

var _ backend.Forker = (*instance)(nil)

func (i *instance) runCell(ctx context.Context, attempt *backend.Attempt) backend.Outcome {
	if i.notebook == nil {
		i.notebook = i.engine.layer.NewNotebook()
	}
	return i.notebook.Run(ctx, attempt)
}

// Fork implements backend.Forker. The processes of commands and servers stay with the original.
func (i *instance) Fork(spec backend.Spec) (_ backend.Resident, closed bool) {
	fork := i.engine.newInstance(spec)
	if i.notebook != nil {
		fork.notebook, closed = i.notebook.Fork()
	}
	return fork, closed || i.Keeps() != ""
}
