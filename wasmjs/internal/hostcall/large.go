package hostcall

import (
	"context"
	"time"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// An argument can hold hundreds of megabytes. These helpers keep work on one within the job's
// memory limit, and divide it into steps that are short enough to end at the deadline.

// Hold counts memory against the job's limit until the guest has received the Op's result. It is
// not for the work of an [Async].
func (c *Call) Hold(bytes int64) error {
	const negligible = 4 << 10
	if bytes >= 0 && bytes < negligible {
		return nil
	}
	if err := c.Reserve(bytes); err != nil {
		return err
	}
	c.held += bytes
	return nil
}

// Done releases what the call holds. The engine calls it.
func (c *Call) Done() {
	if c.held > 0 {
		c.Release(c.held)
		c.held = 0
	}
}

// Buffer holds so many bytes, and returns an empty slice with that capacity. The memory is not
// cleared, so only what the Op has written may be returned.
func (c *Call) Buffer(capacity int) ([]byte, error) {
	if err := c.Hold(int64(capacity)); err != nil {
		return nil, err
	}
	return units.NewBuffer(capacity), nil
}

// Data returns an argument that is bytes, or else a string as UTF-8. The Op must not change it.
func (c *Call) Data(i int) []byte {
	if data, ok := c.Args.Bytes(i); ok {
		return data
	}
	return units.BytesOf(c.String(i))
}

// copyFuel is the fuel for a pass over a kibibyte that does little more than copy it.
const copyFuel = 32

// InPieces works through data, and charges fuel for each kibibyte beforehand.
func InPieces(m Meter, data []byte, fuelPerKiB int64, work func(piece []byte)) error {
	// The size is a multiple of every block and group in which ciphers and encodings work.
	const pieceSize = 48 << 10
	for len(data) > 0 {
		piece := data[:min(len(data), pieceSize)]
		if err := m.Burn(int64(len(piece))*fuelPerKiB>>10 + 1); err != nil {
			return err
		}
		work(piece)
		data = data[len(piece):]
	}
	return nil
}

// Clone reserves memory for a copy of the guest's bytes, and makes it. The caller releases len(data).
func Clone(m Meter, data []byte) ([]byte, error) {
	if err := m.Reserve(int64(len(data))); err != nil {
		return nil, err
	}
	copied := units.NewBuffer(len(data))
	err := InPieces(m, data, copyFuel, func(piece []byte) { copied = append(copied, piece...) })
	return copied, err
}

// IsUTF8 reports whether data is valid UTF-8.
func IsUTF8(m Meter, data []byte) (bool, error) {
	for len(data) > units.PieceSize {
		piece, rest := units.CutUTF8(data)
		if err := m.Burn(int64(len(piece)) * copyFuel >> 10); err != nil || !utf8.Valid(piece) {
			return false, err
		}
		data = rest
	}
	return utf8.Valid(data), nil
}

// Afford comes before a step that cannot be divided, and whose work is worth so much fuel. It charges
// nothing. If the step would run well past the deadline it is not begun: Afford waits for the deadline
// instead, and returns the job's error.
func (j *Job) Afford(fuel int64) error {
	// The rate is twice the usual one, for a machine that is slow or busy.
	const timePerFuel, overrun = 10 * time.Nanosecond, 40 * time.Millisecond
	cost := time.Duration(min(fuel, 1<<50))*timePerFuel - overrun
	if cost <= 0 {
		return j.Burn(0)
	}
	if cost > backend.TimeLeft(j.Context) {
		<-j.Context.Done()
	}
	return context.Cause(j.Context)
}

// BurnStep is Burn for a step that cannot be divided. See [Job.Afford].
func (j *Job) BurnStep(fuel int64) error {
	if err := j.Burn(fuel); err != nil {
		return err
	}
	return j.Afford(fuel)
}
