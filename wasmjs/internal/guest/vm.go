package guest

import (
	"fmt"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

// newRealm returns the number and the global object of a new realm.
func (s *script) newRealm(arguments) quickjs.Value {
	s.realms = append(s.realms, s.in.NewRealm())
	return s.in.NewArray(quickjs.Number(float64(len(s.realms))), s.in.Global(s.realms[len(s.realms)-1]))
}

// realmAt returns the realm whose number is the first argument, or else the main one.
func (s *script) realmAt(a arguments) quickjs.Realm {
	if number, _ := a.Number(0); number >= 1 && number <= float64(len(s.realms)) {
		return s.realms[int(number)-1]
	}
	return 0
}

// setGlobal takes a realm's number and its new global object.
func (s *script) setGlobal(a arguments) quickjs.Value {
	s.in.SetGlobal(s.realmAt(a), a.at(1))
	return quickjs.Undefined
}

func (s *script) collectGarbage(arguments) quickjs.Value {
	s.in.CollectGarbage()
	return quickjs.Undefined
}

// evaluate takes a realm's number, code, its file name and a timeout, which is negative to only parse.
func (s *script) evaluate(a arguments) quickjs.Value {
	realm := s.realmAt(a)
	compiled := s.in.Compile(realm, a.text(2), a.text(1), false)
	timeout, _ := a.Number(3)
	switch {
	case compiled == quickjs.Exception:
		return compiled
	case timeout < 0:
		s.in.Free(compiled)
		return quickjs.Undefined
	case timeout == 0:
		return s.in.Evaluate(realm, compiled)
	}

	outer, deadline := s.interruptAt, time.Now().Add(time.Duration(timeout*float64(time.Millisecond)))
	if outer.IsZero() || deadline.Before(outer) {
		s.interruptAt = deadline
	}
	result := s.in.Evaluate(realm, compiled)
	s.interruptAt = outer
	s.in.Interrupt(false)
	if result == quickjs.Exception && time.Now().After(deadline) {
		s.in.Free(s.in.Catch())
		return s.throw(&hostcall.Error{
			Code:    "ERR_SCRIPT_EXECUTION_TIMEOUT",
			Message: fmt.Sprintf("Script execution timed out after %vms", timeout),
		})
	}
	return result
}
