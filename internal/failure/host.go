package failure

import (
	"context"
	"errors"

	"github.com/jsandbox/jsandbox/job"
)

// AsError gives any error of the host a code. Once ctx has ended, that is the cause of whatever
// went wrong.
func AsError(ctx context.Context, err error) *job.Error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if coded, ok := errors.AsType[*job.Error](err); ok {
		return coded
	}
	switch {
	case ctx.Err() == nil:
		return job.Errorf(job.CodeInternal, "%v", err)
	case errors.Is(ctx.Err(), context.DeadlineExceeded) || errors.Is(err, context.DeadlineExceeded):
		return job.Errorf(job.CodeTimeout, "ETIMEDOUT: the caller's deadline passed.")
	}
	return job.Errorf(job.CodeCanceled, "The call was canceled.")
}

// Refused returns the result of a job whose script never started.
func Refused(ctx context.Context, err error) *job.Result {
	return &job.Result{Error: AsError(ctx, err), ExitCode: 1, Backend: job.BackendWasm, Reason: job.ReasonDefault}
}
