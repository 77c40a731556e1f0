package zlib

import (
	"bytes"
	"cmp"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

type compressor interface {
	io.WriteCloser
	Flush() error
}

// encoder feeds a compressor piece by piece, and holds what it wrote until the guest has room.
type encoder struct {
	settings
	memory   allowance
	writer   compressor
	pending  bytes.Buffer
	total    int64
	flushed  flushMode // the strongest flush since the last input
	finished bool
}

func (e *encoder) step(input, output []byte, mode flushMode) (consumed, produced int, err error) {
	for {
		produced += copy(output[produced:], e.pending.Next(len(output)-produced))
		if produced == len(output) || e.finished {
			return consumed, produced, nil
		}
		piece := input[consumed:min(consumed+pieceSize, len(input))]
		if len(piece) == 0 && mode <= e.flushed {
			return consumed, produced, nil
		}
		if err := e.prepare(len(piece), mode); err != nil {
			return 0, 0, err
		}
		if len(piece) > 0 {
			_, err = e.writer.Write(piece)
			consumed += len(piece)
			e.flushed = flushNone
		} else {
			err = e.flush(mode)
		}
		if err != nil {
			return 0, 0, streamError()
		}
	}
}

func (e *encoder) flush(mode flushMode) error {
	e.flushed = mode
	if mode == flushFinish {
		e.finished = true
		return e.writer.Close()
	}
	if err := e.writer.Flush(); err != nil {
		return err
	}
	if deflating, ok := e.writer.(*deflater); ok && mode == flushFull {
		deflating.ResetDict(&e.pending, nil)
	}
	return nil
}

// prepare pays for the next size bytes, and makes the compressor when it is first needed.
func (e *encoder) prepare(size int, mode flushMode) (err error) {
	e.total += int64(size)
	memory, fuelPerByte := e.cost(mode)
	if err := e.memory.growTo(memory); err != nil {
		return err
	}
	fuelPerCall := int64(200)
	if size == 0 {
		fuelPerCall = 10_000 // A flush builds code tables, and a full one clears the rest.
	}
	if err := e.memory.meter.Burn(fuelPerCall + fuelPerByte*int64(size)); err != nil {
		return err
	}
	if e.writer != nil {
		return nil
	}
	var writer compressor
	switch e.Format {
	case formatBrotli:
		writer = brotli.NewWriterOptions(&e.pending, brotli.WriterOptions{Quality: e.Level, LGWin: e.brotliWindowBits()})
	case formatZstd:
		writer, err = zstd.NewWriter(&e.pending,
			zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(e.Level)), zstd.WithEncoderCRC(e.Checksum),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow), zstd.WithZeroFrames(true),
			zstd.WithLowerEncoderMem(true))
	default:
		writer, err = newDeflater(&e.pending, e.settings, size)
	}
	if err != nil {
		return streamError()
	}
	e.writer = writer
	return nil
}

const zstdWindow = 2 << 20

func (e *encoder) brotliWindowBits() int {
	return min(max(cmp.Or(e.WindowBits, 22), 10), 24)
}

// cost estimates the compressor's memory after e.total bytes, and its speed.
func (e *encoder) cost(mode flushMode) (memory, fuelPerByte int64) {
	const mebibyte = 1 << 20
	switch e.Format {
	case formatBrotli:
		// The tables fit the input if it comes whole in one block, and the window otherwise.
		span := int64(1) << e.brotliWindowBits()
		if e.total < pieceSize && (mode == flushNone || mode == flushFinish) {
			span = pieceSize
		}
		switch {
		case e.Level >= 10:
			return 8*mebibyte + 16*span, 400
		case e.Level >= 7:
			return 36*mebibyte + 6*span, 24
		}
		return 8*mebibyte + 6*span, 8
	case formatZstd:
		if e.Level >= 10 {
			return 48 * mebibyte, 24
		}
		return 12 * mebibyte, 3
	}
	if e.Level >= 8 {
		return 3 * mebibyte / 2, 12
	}
	return 3 * mebibyte / 2, 2
}

func (e *encoder) tune(level int, huffmanOnly bool) error {
	if e.Format == formatBrotli || e.Format == formatZstd {
		return streamError()
	}
	e.Level, e.HuffmanOnly = level, huffmanOnly
	deflating, ok := e.writer.(*deflater)
	if !ok || e.finished {
		return nil
	}
	if err := e.memory.meter.Burn(e.memory.held / 64); err != nil {
		return err
	}
	if e.flushed == flushNone && deflating.Flush() != nil || deflating.restart(e.settings, nil) != nil {
		return streamError()
	}
	return nil
}

func (e *encoder) Close() error {
	e.writer, e.pending, e.finished = nil, bytes.Buffer{}, true
	e.memory.release()
	return nil
}
