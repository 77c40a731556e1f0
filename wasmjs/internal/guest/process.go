package guest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/timezone"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// processState is what the ops of the process itself share.
type processState struct {
	script  *script
	started time.Time
	outcome backend.Outcome
	// valueBytes is the memory that is reserved for the outcome's value.
	valueBytes int64
	stdin      sync.Mutex
}

func processOf(c *hostcall.Call) *processState { return hostcall.State[processState](c.Job) }

func processOps() map[string]hostcall.Op {
	return map[string]hostcall.Op{
		"process.write":     writeOutput,
		"process.readStdin": readStdin,
		"process.setZone":   setZone,
		"process.call":      callFunction,
		"process.sleep":     sleep,
		"process.now": func(c *hostcall.Call) (any, error) {
			return float64(time.Since(processOf(c).started)) / float64(time.Millisecond), nil
		},
		"process.memory": func(c *hostcall.Call) (any, error) {
			s := processOf(c).script
			return []any{s.layer.snapshot.Size() + s.peakMemory(), s.in.Allocated()}, nil
		},
		"process.unsupported": func(c *hostcall.Call) (any, error) {
			const longest = 200
			feature := c.String(0)
			return nil, processOf(c).script.unsupported(strings.ToValidUTF8(feature[:min(len(feature), longest)], ""))
		},
		"process.value": setValue,
		"process.thrown": func(c *hostcall.Call) (any, error) {
			c.JSON(0, &processOf(c).outcome.Thrown)
			return nil, nil
		},
		"process.exit": func(c *hostcall.Call) (any, error) {
			processOf(c).outcome.ExitCode = c.Int(0) & 0xff
			c.Finish()
			processOf(c).script.stop(errExited)
			return nil, nil
		},
		"process.addressFamily": func(c *hostcall.Call) (any, error) {
			switch address, _ := netip.ParseAddr(c.String(0)); {
			case address.Is4():
				return 4, nil
			case address.Is6():
				return 6, nil
			}
			return 0, nil
		},
		"process.readModule": func(c *hostcall.Call) (any, error) {
			text, err := processOf(c).script.resolver.Read(c.String(0))
			return strings.TrimPrefix(string(text), "\ufeff"), err
		},
	}
}

// writeOutput reports whether the output is still being read.
func writeOutput(c *hostcall.Call) (any, error) {
	output := c.Stdout
	if c.Int(0) == 2 {
		output = c.Stderr
	}
	var refusal error // Only a child's output can fail.
	err := hostcall.InPieces(c, c.Data(1), 0, func(piece []byte) { _, refusal = output.Write(piece) })
	return refusal == nil, err
}

// setValue(json) keeps the script's value.
func setValue(c *hostcall.Call) (any, error) {
	process := processOf(c)
	copiedBefore := process.script.copied
	value := units.BytesOf(c.String(0))
	if err := c.Afford(int64(len(value))); err != nil || !json.Valid(value) {
		return nil, err
	}
	// The copy outlives this call, so its memory stays reserved.
	process.valueBytes += process.script.copied - copiedBefore
	process.outcome.Value, process.script.copied = value, copiedBefore
	return nil, nil
}

func readStdin(c *hostcall.Call) (any, error) {
	stdin, process := c.Stdin, processOf(c)
	if stdin == nil {
		return hostcall.Null{}, nil
	}
	if shared, ok := stdin.(machine.SharedInput); ok {
		stdin = shared.Until(c.Context) // A read that outlived the script would take the next command's input.
	}
	return hostcall.Async(func(context.Context) (any, error) {
		process.stdin.Lock()
		defer process.stdin.Unlock()
		chunk := make([]byte, 64<<10)
		n, err := io.ReadAtLeast(stdin, chunk, 1)
		if errors.Is(err, io.EOF) {
			return hostcall.Null{}, nil
		}
		return chunk[:n], err
	}), nil
}

// sleep blocks the script for some milliseconds, and at most for an hour.
func sleep(c *hostcall.Call) (any, error) {
	s := processOf(c).script
	milliseconds, _ := c.Args.Number(0)
	timer := time.NewTimer(time.Duration(min(milliseconds*float64(time.Millisecond), float64(time.Hour))))
	defer timer.Stop()
	s.idle(func() {
		select {
		case <-timer.C:
		case <-s.ctx.Done():
		}
	})
	s.abortIfStopped()
	return nil, nil
}

// setZone treats an unknown name as UTC, as Node does.
func setZone(c *hostcall.Call) (any, error) {
	name := strings.TrimPrefix(c.String(0), ":")
	zone := hostcall.State[hostcall.Zone](c.Job)
	*zone = hostcall.Zone{Name: name, Location: timezone.FromVariable(name)}
	if zone.Location == nil && strings.ContainsAny(name, "0123456789") {
		return nil, processOf(c).script.unsupported("a rule such as 'UTC+3' in process.env.TZ")
	}
	return nil, nil
}

func callFunction(c *hostcall.Call) (any, error) {
	running, name, args := c.Job, c.String(0), json.RawMessage(units.BytesOf(c.String(1)))
	if err := running.Reserve(int64(len(args))); err != nil {
		return nil, err
	}
	return hostcall.Async(func(ctx context.Context) (any, error) {
		defer running.Release(int64(len(args)))
		result, err := running.Call(ctx, name, args)
		if err != nil {
			return nil, &hostcall.Error{Message: err.Error()}
		}
		return units.TextOf(result), nil
	}), nil
}
