// Package hostcall is how the guest's Node layer reaches Go. An [Op] is a Go function that the
// guest binds by name (assets/node/internal/host.ts).
//
// The guest is hostile: an Op may be given any arguments, in any order of calls. Reading an
// argument of the wrong type throws a TypeError in the guest.
package hostcall

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// Op is a host function. It runs on the job's goroutine while the guest waits.
//
// Its result may be nil (undefined), [Null], a bool, an int, int64 or float64, a string, a
// [Latin1] or [UTF16], a []byte (a new Uint8Array), a []any or []string of these, or an [Async].
// Any other value goes through JSON.
//
// An *[Error] is thrown as described, a *job.Error of code "permission", "limit" or "unsupported"
// as the matching exception, and any other error as a plain Error.
type Op func(c *Call) (any, error)

// Async is a result that finishes the Op's work on another goroutine. It must not touch the [Call]
// or bytes that came from it, and must return soon after ctx ends, which is when the job does.
// Bound with hostAsync it runs beside the guest; bound with hostSync the guest waits for it.
type Async func(ctx context.Context) (any, error)

// Null is the result that the guest sees as null.
type Null struct{}

// Latin1 is a result that the guest sees as a string with one code unit for each byte.
type Latin1 []byte

// UTF16 is a result that the guest sees as a string with one code unit for each two bytes, low byte first.
type UTF16 []byte

// Arguments reads the values of one call. The engine implements it, and so may a test.
type Arguments interface {
	Len() int
	// IsNullish reports undefined, null or a missing argument.
	IsNullish(i int) bool
	Bool(i int) (value, ok bool)
	Number(i int) (value float64, ok bool)
	String(i int) (value string, ok bool)
	Units(i int, read func(units.String)) (ok bool)
	Bytes(i int) (value []byte, ok bool)
}

// Call is one call of an Op. It is valid until the Op returns.
type Call struct {
	*Job
	Args Arguments

	held int64
}

// BadArgument is the panic by which a Call's readers leave an Op. The engine recovers it.
type BadArgument string

func check[T any](i int, want string, value T, ok bool) T {
	if !ok {
		panic(BadArgument(fmt.Sprintf("argument %d must be %s", i, want)))
	}
	return value
}

// Has reports whether argument i is neither undefined nor null.
func (c *Call) Has(i int) bool { return !c.Args.IsNullish(i) }

// Bool returns a boolean argument. A missing one is false.
func (c *Call) Bool(i int) bool {
	value, ok := c.Args.Bool(i)
	return check(i, "a boolean", value, ok || !c.Has(i))
}

// Float returns a number argument.
func (c *Call) Float(i int) float64 {
	value, ok := c.Args.Number(i)
	return check(i, "a number", value, ok)
}

// Int returns an argument that is a safe integer. It may be negative.
func (c *Call) Int(i int) int {
	value, ok := c.Args.Number(i)
	return int(check(i, "an integer", value, ok && value == math.Trunc(value) && math.Abs(value) < 1<<53))
}

// String returns a string argument as UTF-8, with U+FFFD for each lone surrogate.
func (c *Call) String(i int) string {
	value, ok := c.Args.String(i)
	return check(i, "a string", value, ok)
}

// Units shows read the code units of a string argument, in the guest's own memory.
func (c *Call) Units(i int, read func(units.String)) { check(i, "a string", 0, c.Args.Units(i, read)) }

// Bytes returns a typed array or an ArrayBuffer (not a DataView). The slice is the guest's own
// memory: the Op may write to it, and must copy whatever it keeps. It may return the slice.
func (c *Call) Bytes(i int) []byte {
	value, ok := c.Args.Bytes(i)
	return check(i, "a typed array or an ArrayBuffer", value, ok)
}

// JSON decodes a string argument that the guest made with JSON.stringify.
func (c *Call) JSON(i int, into any) {
	const short, itemSize = 64 << 10, 64
	text := c.String(i)
	if len(text) > short {
		// A list of tiny items takes many times the room of its text.
		size := int64(itemSize * strings.Count(text, ","))
		fits := c.Hold(size+int64(len(text))) == nil && c.Afford(size+2*int64(len(text))) == nil
		check(i, "JSON that fits the limits", 0, fits)
	}
	check(i, "JSON of the right shape", 0, json.Unmarshal(units.BytesOf(text), into) == nil)
}

// Error is an exception for the guest.
type Error struct {
	// Name is a global error class, such as "TypeError". Any other names a plain Error.
	Name    string `json:"name,omitempty"`
	Message string `json:"message"`
	// Code becomes the code property, if it is not empty.
	Code string `json:"code,omitempty"`
	// Props are further own properties.
	Props map[string]any `json:"props,omitempty"`
}

func (e *Error) Error() string { return e.Message }
