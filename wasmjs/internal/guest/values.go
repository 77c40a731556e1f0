package guest

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// arguments implements hostcall.Arguments.
type arguments struct {
	in     *quickjs.Instance
	values []quickjs.Value
}

func (a arguments) at(i int) quickjs.Value {
	if i < len(a.values) {
		return a.values[i]
	}
	return quickjs.Undefined
}

// text is "" for what is not a string.
func (a arguments) text(i int) string {
	text, _ := a.String(i)
	return text
}

func (a arguments) Len() int { return len(a.values) }
func (a arguments) IsNullish(i int) bool {
	return a.at(i) == quickjs.Undefined || a.at(i) == quickjs.Null
}
func (a arguments) Bool(i int) (value, ok bool)  { return a.at(i).AsBool() }
func (a arguments) Number(i int) (float64, bool) { return a.at(i).AsNumber() }
func (a arguments) String(i int) (string, bool)  { return a.in.AsString(a.at(i)) }
func (a arguments) Bytes(i int) ([]byte, bool)   { return a.in.AsBytes(a.at(i)) }

func (a arguments) Units(i int, read func(units.String)) bool { return a.in.WithUnits(a.at(i), read) }

// toGuest converts an op's result.
func (s *script) toGuest(result any) quickjs.Value {
	switch v := result.(type) {
	case nil:
		return quickjs.Undefined
	case hostcall.Null:
		return quickjs.Null
	case bool:
		return quickjs.Bool(v)
	case int:
		return quickjs.Number(float64(v))
	case int64:
		return quickjs.Number(float64(v))
	case float64:
		return quickjs.Number(v)
	case string:
		return s.in.NewString(v)
	case hostcall.UTF16:
		return s.in.NewUTF16(v)
	case hostcall.Latin1:
		return s.in.NewLatin1(v)
	case []byte:
		return s.in.NewBytes(v)
	case []string:
		return toArray(s, v)
	case []any:
		return toArray(s, v)
	}
	text, err := json.Marshal(result)
	if err != nil {
		s.in.Abort(err)
	}
	return s.in.ParseJSON(text)
}

func toArray[T any](s *script, items []T) quickjs.Value {
	values := make([]quickjs.Value, len(items))
	for i, item := range items {
		if values[i] = s.toGuest(item); values[i] == quickjs.Exception {
			s.in.Free(values[:i]...)
			return quickjs.Exception
		}
	}
	return s.in.NewArray(values...)
}

// throw turns an op's error into an exception, unless the job is ending anyway.
func (s *script) throw(err error) quickjs.Value {
	s.abortIfStopped()
	exception := s.callHook("makeError", s.toGuest(s.describe(err)))
	if exception == quickjs.Exception {
		return exception
	}
	return s.in.Throw(exception)
}

func (s *script) describe(err error) *hostcall.Error {
	if described, ok := errors.AsType[*hostcall.Error](err); ok {
		return described
	}
	described := &hostcall.Error{Message: err.Error()}
	if coded, ok := errors.AsType[*job.Error](err); ok {
		described.Name, described.Message = coded.Name, coded.Message
		switch coded.Code {
		case job.CodePermission:
			described.Name, described.Code = "PermissionDenied", "ERR_ACCESS_DENIED"
		case job.CodeLimit:
			described.Code = "ERR_SANDBOX_LIMIT"
		case job.CodeUnsupported:
			return s.unsupported(coded.Message)
		case job.CodeMemory, job.CodeFuel, job.CodeInternal:
			s.in.Abort(coded)
		default:
		}
	}
	return described
}

// unsupported tells the router, and returns the exception for a job that cannot move.
func (s *script) unsupported(feature string) *hostcall.Error {
	s.attempt.Unsupported(feature)
	s.abortIfStopped()
	message := feature + " is not supported by the embedded engine"
	return &hostcall.Error{Code: "ERR_SANDBOX_UNSUPPORTED", Message: message}
}

func (s *script) abortIfStopped() {
	if s.ctx.Err() != nil {
		s.in.Abort(context.Cause(s.ctx))
	}
}
