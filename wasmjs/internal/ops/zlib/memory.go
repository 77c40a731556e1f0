package zlib

import (
	"cmp"
	"reflect"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// ledger counts the memory of all the codecs of one job. Only one of them runs at a time.
type ledger struct {
	meter    hostcall.Meter
	timeLeft func() time.Duration
	// afford is the job's Afford.
	afford func(fuel int64) error
	// held is the memory of all the codecs. Past threshold, each keeps as little as it can between steps.
	held, threshold int64
}

func ledgerOf(j *hostcall.Job) *ledger {
	l := hostcall.State[ledger](j)
	if l.meter == nil {
		l.meter, l.afford, l.threshold = j.Meter, j.Afford, j.Limits.Memory/8
		l.timeLeft = func() time.Duration { return backend.TimeLeft(j.Context) }
	}
	return l
}

// allowance is the memory that one codec has reserved.
type allowance struct {
	ledger *ledger
	held   int64
}

func (a *allowance) burn(fuel int64) error { return a.ledger.meter.Burn(fuel) }

// crowded reports whether the job's other codecs hold much memory.
func (a *allowance) crowded() bool { return a.ledger.held-a.held > a.ledger.threshold }

func (a *allowance) growTo(total int64) error {
	if total <= a.held {
		return nil
	}
	if err := a.ledger.meter.Reserve(total - a.held); err != nil {
		return err
	}
	a.ledger.held += total - a.held
	a.held = total
	return nil
}

// allocate is growTo for memory that is about to be cleared, which takes time too.
func (a *allowance) allocate(total int64) error {
	added := max(total-a.held, 0)
	if err := a.growTo(total); err != nil {
		return err
	}
	// Memory that is new to the process takes far longer than the fuel says.
	return cmp.Or(a.burn(added/64), a.ledger.afford(added/3))
}

func (a *allowance) shrinkTo(total int64) {
	if total < a.held {
		a.ledger.meter.Release(a.held - total)
		a.ledger.held -= a.held - total
		a.held = total
	}
}

// tableBytes adds up the slices in a struct, without following pointers. The Brotli decoder sizes its
// window and its tables by the data, between a few kilobytes and 20 MiB, and has no way to report that.
func tableBytes(v reflect.Value) (bytes int64) {
	switch v.Kind() {
	case reflect.Slice:
		return int64(v.Cap()) * int64(v.Type().Elem().Size())
	case reflect.Struct:
		for i := range v.NumField() {
			bytes += tableBytes(v.Field(i))
		}
	default:
	}
	return bytes
}
