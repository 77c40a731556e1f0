package wasmjs

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// obliging gives an op whatever type it asks for, with a random and often extreme value.
type obliging struct {
	seed uint64
	text string
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// at gives the same choices whenever an argument is read again.
func (o obliging) at(i int) *rand.Rand { return rand.New(rand.NewPCG(o.seed, uint64(i))) }

func (o obliging) Len() int                { return o.at(-1).IntN(8) }
func (o obliging) IsNullish(i int) bool    { return o.at(i+100).IntN(4) == 0 }
func (o obliging) Bool(i int) (bool, bool) { return o.at(i).IntN(2) == 0, true }

func (o obliging) Number(i int) (float64, bool) {
	return pick(o.at(i), 0, 1, 1, 2, 2, 3, 4, 5, 8, 12, 16, 32, -1, 255, 4096, 1<<31, 1<<32, -1<<31, 1<<53-1,
		-1<<53+1, 0.5, math.NaN(), math.Inf(1)), true
}

func (o obliging) String(i int) (string, bool) {
	return pick(o.at(i), o.text, o.text, "", "{}", "[]", "null", "/workspace/a", "/workspace/a/b", "/workspace",
		"/workspace/files", "/", "../../x", "\x00",
		"en", "de-DE", "UTC", "Europe/Paris", "sha256", "md5", "aes-128-cbc", "aes-256-gcm", "rsa", "ec", "gzip",
		"utf-8", "shift_jis", "GET",
		"http://unreachable.invalid/", strings.Repeat("é", 5000)), true
}

func (o obliging) Units(i int, read func(units.String)) bool {
	text, _ := o.String(i)
	wide := append(units.AppendUnits(nil, text, true), pick(o.at(i), nil, nil, []byte{0x00, 0xd8})...)
	read(units.String{Bytes: wide, Wide: o.at(i).IntN(2) == 0})
	return true
}

func (o obliging) Bytes(i int) ([]byte, bool) {
	random := o.at(i)
	return pick(random, []byte(o.text), nil, make([]byte, pick(random, 1, 7, 12, 16, 32, 64, 4096))), true
}

// strictMeter has little to give, so that an op which does not ask it is the only way to take long.
type strictMeter struct {
	ctx          context.Context
	burned, held atomic.Int64
}

var errSpent = errors.New("the limit is reached")

func (m *strictMeter) Burn(fuel int64) error {
	if m.burned.Add(min(fuel, 1<<40)) > 1e7 {
		return errSpent
	}
	return m.ctx.Err()
}

func (m *strictMeter) Reserve(bytes int64) error {
	if bytes < 0 || bytes > 1<<40 || m.held.Add(bytes) > 64<<20 {
		return errSpent
	}
	return nil
}

func (m *strictMeter) Release(bytes int64) { m.held.Add(-bytes) }

// newAttempt has a private workspace and no permissions, so that nothing is read or dialled.
func newAttempt(t testing.TB) *backend.Attempt {
	limits := job.Limits{Memory: 64 << 20, Disk: 8 << 20}.Or(job.DefaultLimits())
	space, err := workspace.New(workspace.Config{Limits: limits})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(space.Close)
	files, err := space.Begin(workspace.Run{})
	network, networkErr := netpolicy.New(netpolicy.Config{})
	if err := errors.Join(err, networkErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = network.Close() })
	return &backend.Attempt{
		FS: files, Network: network, Limits: limits, Setup: json.RawMessage("{}"), Stdout: io.Discard,
		Stderr:      io.Discard,
		Unsupported: func(string) {}, Grow: func(int64) bool { return true },
	}
}

// FuzzOps calls the ops of one area in any order with any arguments, as a subverted guest could.
// They may fail, but must neither panic nor hang.
func FuzzOps(f *testing.F) {
	all := ops()
	names := slices.Sorted(maps.Keys(all))
	for seed := range uint64(300) {
		f.Add(seed, []string{"text", `{"a":1}`, "\x1f\x8b\x08\x00", "1970-01-01"}[seed%4])
	}
	f.Fuzz(func(t *testing.T, seed uint64, text string) {
		random := rand.New(rand.NewPCG(seed, 0))
		area, _, _ := strings.Cut(pick(random, names...), ".")
		inArea := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !strings.HasPrefix(name, area+".")
		})
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		running := &hostcall.Job{Attempt: newAttempt(t), Meter: &strictMeter{ctx: ctx}, Context: ctx}
		defer running.Close()
		for range 60 {
			callHostile(t, pick(random, inArea...), all,
				&hostcall.Call{Job: running, Args: obliging{random.Uint64(), text}})
		}
	})
}

func callHostile(t *testing.T, name string, all map[string]hostcall.Op, call *hostcall.Call) {
	defer func() {
		if recovered := recover(); recovered != nil {
			if _, isRefusal := recovered.(hostcall.BadArgument); !isRefusal {
				t.Errorf("%s panicked", name)
				panic(recovered)
			}
		}
	}()
	defer call.Done()
	if result, err := all[name](call); err == nil {
		if work, ok := result.(hostcall.Async); ok {
			_, _ = work(call.Context)
		}
	}
}
