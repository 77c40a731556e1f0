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
		err = errors.Join(context.Cause(ctx), ctx.Err())
	}
	return Coded(err)
}

// Coded returns the *job.Error within err, or makes one.
func Coded(err error) *job.Error {
	coded, ok := errors.AsType[*job.Error](err)
	switch {
	case ok:
		return coded
	case errors.Is(err, context.DeadlineExceeded):
		return job.Errorf(job.CodeTimeout, "ETIMEDOUT: the caller's deadline passed.")
	case errors.Is(err, context.Canceled):
		return job.Errorf(job.CodeCanceled, "The call was canceled.")
	}
	return job.Errorf(job.CodeInternal, "%v", err)
}

// Refused returns the result of a job whose script never started.
func Refused(ctx context.Context, err error) *job.Result {
	return &job.Result{Error: AsError(ctx, err), ExitCode: 1, Backend: job.BackendWasm, Reason: job.ReasonDefault}
}
