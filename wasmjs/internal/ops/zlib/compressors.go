package zlib

import (
	"bytes"
	"cmp"
	"io"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

type compressor interface {
	io.WriteCloser
	Flush() error
}

const (
	mebibyte   = 1 << 20
	zstdWindow = 2 * mebibyte
)

func newCompressor(out *bytes.Buffer, s settings, firstSize int) (compressor, error) {
	switch s.Format {
	case formatBrotli:
		return brotli.NewWriterOptions(out, brotli.WriterOptions{Quality: s.Level, LGWin: brotliWindowBits(s)}), nil
	case formatZstd:
		return zstd.NewWriter(out,
			zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(s.Level)), zstd.WithEncoderCRC(s.Checksum),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow), zstd.WithZeroFrames(true),
			zstd.WithLowerEncoderMem(true))
	}
	return newDeflater(out, s, firstSize)
}

func brotliWindowBits(s settings) int { return min(max(cmp.Or(s.WindowBits, 22), 10), 24) }

// costs are measured properties of a compressor.
type costs struct {
	// memory is what it holds at most. shortMemory is the same for one input under pieceSize.
	memory, shortMemory int64
	fuelPerByte         int64
	// block is set for a compressor that saves up work and then does it in one long step, which nothing
	// can interrupt. It gets at most this many bytes at a time and is flushed after each, so that
	// slowest, its time for a byte of the worst input, bounds the step.
	block   int
	slowest time.Duration
}

func costsOf(s settings) costs {
	switch s.Format {
	case formatBrotli:
		return brotliCosts(s.Level, 1<<brotliWindowBits(s))
	case formatZstd:
		switch zstd.EncoderLevelFromZstd(s.Level) {
		case zstd.SpeedBestCompression:
			return costs{25 * mebibyte, 25 * mebibyte, 24, 256 << 10, 600 * time.Nanosecond}
		case zstd.SpeedBetterCompression:
			return costs{memory: 8 * mebibyte, shortMemory: 8 * mebibyte, fuelPerByte: 3}
		default:
			return costs{memory: 9 * mebibyte / 2, shortMemory: 9 * mebibyte / 2, fuelPerByte: 3}
		}
	}
	const deflateMemory = 9 * mebibyte / 8
	if s.Level >= 8 {
		return costs{memory: deflateMemory, shortMemory: deflateMemory, fuelPerByte: 12}
	}
	return costs{memory: deflateMemory, shortMemory: deflateMemory, fuelPerByte: 2}
}

// brotliCosts allows for a ring buffer of twice the window and, from quality 10, a tree of eight times it.
func brotliCosts(quality int, window int64) costs {
	switch {
	case quality >= 10:
		return costs{20*mebibyte + 10*window, 12 * mebibyte, 400, 256 << 10, 2500 * time.Nanosecond}
	case quality >= 7:
		return costs{46*mebibyte + 2*window, 36 * mebibyte, 24, mebibyte, 500 * time.Nanosecond}
	}
	return costs{14*mebibyte + 2*window, 8 * mebibyte, 8, mebibyte, 100 * time.Nanosecond}
}
