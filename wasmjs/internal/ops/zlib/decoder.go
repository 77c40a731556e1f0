package zlib

import (
	"errors"
	"io"
)

// decoder turns the libraries' readers, which pull their input, into a codec that is pushed to.
// The reader runs on a goroutine of its own, but only while step waits for it, so the two share
// these fields, and the guest's memory, without a lock.
type decoder struct {
	settings
	memory allowance

	input, output []byte // what is left of the current step's
	mode          flushMode
	total         int64 // bytes produced
	credit        int   // bytes of input that may be read before the meter is paid again
	scratch       []byte
	// measure, if set, tells the memory in use, which is all that stays reserved between steps.
	measure func() int64

	resume, paused chan struct{}
	done           bool
	err            error
	// interrupted is why the input stopped. The libraries may report that as corruption.
	interrupted error
}

// decoderOverhead stands for a decoder's goroutine and its scratch buffer.
const decoderOverhead = 48 << 10

var errAbandoned = errors.New("the decoder was closed")

func (d *decoder) step(input, output []byte, mode flushMode) (consumed, produced int, err error) {
	if !d.done {
		d.input, d.output, d.mode = input, output, mode
		if d.resume == nil {
			d.resume, d.paused = make(chan struct{}), make(chan struct{})
			go d.run()
		} else {
			d.resume <- struct{}{}
		}
		<-d.paused
		consumed, produced = len(input)-len(d.input), len(output)-len(d.output)
		d.input, d.output = nil, nil
	}
	return consumed, produced, d.err
}

func (d *decoder) run() {
	defer close(d.paused)
	defer func() {
		d.done, d.scratch, d.measure = true, nil, nil
		d.memory.shrinkTo(0)
		// A panic on this goroutine would end the whole process.
		if recover() != nil {
			d.err = dataError("invalid data")
		}
	}()
	switch d.Format {
	case formatBrotli:
		d.err = d.decodeBrotli()
	case formatZstd:
		d.err = d.decodeZstd()
	default:
		d.err = d.decodeDeflate()
	}
	switch {
	case d.err == nil || d.interrupted == nil:
	case !errors.Is(d.interrupted, io.EOF):
		d.err = d.interrupted
	case d.mode == flushFinish:
		d.err = cutError()
	default:
		d.err = nil
	}
}

// pause ends the current step, and returns at the start of the next.
func (d *decoder) pause() error {
	if errors.Is(d.interrupted, errAbandoned) {
		return errAbandoned
	}
	most := d.memory.held
	if d.measure != nil {
		d.memory.shrinkTo(d.measure())
	}
	d.paused <- struct{}{}
	if _, ok := <-d.resume; !ok {
		d.interrupted = errAbandoned
	} else if err := d.memory.growTo(most); err != nil {
		d.interrupted = err
	} else {
		return nil
	}
	return d.interrupted
}

// await returns once there is input that has been paid for.
func (d *decoder) await() error {
	for d.interrupted == nil && len(d.input) == 0 {
		if d.mode >= flushFinish {
			d.interrupted = io.EOF
		} else {
			_ = d.pause() // It sets interrupted.
		}
	}
	if d.interrupted == nil && d.credit == 0 {
		const creditSize, fuelPerByte = 1 << 10, 4
		d.credit = creditSize
		d.interrupted = d.memory.burn(creditSize * fuelPerByte)
	}
	return d.interrupted
}

func (d *decoder) ReadByte() (byte, error) {
	if len(d.input) == 0 || d.credit == 0 {
		if err := d.await(); err != nil {
			return 0, err
		}
	}
	next := d.input[0]
	d.input = d.input[1:]
	d.credit--
	return next, nil
}

func (d *decoder) Read(into []byte) (int, error) {
	if len(into) == 0 {
		return 0, nil
	}
	if err := d.await(); err != nil {
		return 0, err
	}
	n := copy(into[:min(len(into), d.credit)], d.input)
	d.input = d.input[n:]
	d.credit -= n
	return n, nil
}

// pump hands the guest, and sum, all that a reader gives.
// It returns the reader's error apart from the job's own.
func (d *decoder) pump(from io.Reader, sum io.Writer) (readErr, err error) {
	if d.scratch == nil {
		d.scratch = make([]byte, deflateWindow)
	}
	for readErr == nil {
		var n int
		n, readErr = from.Read(d.scratch)
		chunk := d.scratch[:n]
		d.total += int64(n)
		if err := d.memory.burn(int64(1 + n/8)); err != nil {
			return nil, err
		}
		if _, err := sum.Write(chunk); err != nil {
			return nil, err
		}
		for len(chunk) > 0 {
			if len(d.output) == 0 {
				if err := d.pause(); err != nil {
					return nil, err
				}
			}
			copied := copy(d.output, chunk)
			d.output, chunk = d.output[copied:], chunk[copied:]
		}
	}
	if errors.Is(readErr, io.EOF) {
		return nil, nil
	}
	return readErr, nil
}

func (d *decoder) Close() error {
	if d.resume != nil && !d.done {
		close(d.resume)
		<-d.paused
	}
	d.done = true
	d.memory.shrinkTo(0)
	return nil
}
