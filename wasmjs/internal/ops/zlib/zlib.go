// Package zlib is the host's side of node:zlib: deflate, gzip, Brotli and Zstandard.
//
// The guest drives a codec as C programs drive zlib. It offers input and room for output, learns how
// much of each was used, and calls again while the output comes back full. All output therefore
// lands in the guest's own memory, which is what stops a decompression bomb.
package zlib

import (
	"bytes"
	"hash/adler32"
	"hash/crc32"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// Ops returns the ops of this area.
func Ops() map[string]hostcall.Op {
	return map[string]hostcall.Op{
		"zlib.open":  open,
		"zlib.step":  step,
		"zlib.tune":  tune,
		"zlib.close": closeCodec,
		"zlib.crc32": checksum,
	}
}

// flushMode says what follows the input of a step. The guest knows a mode by its place in [FlushModes].
type flushMode int

// FlushModes returns the names of the modes, in the order of their numbers.
func FlushModes() []string {
	return []string{flushNone: "none", flushSync: "sync", flushFull: "full", flushFinish: "finish", flushCut: "cut"}
}

const (
	flushNone   flushMode = iota
	flushSync             // the output so far must be decodable
	flushFull             // and what comes next must not refer to it
	flushFinish           // the input is complete
	flushCut              // the input ends here, complete or not
)

const (
	formatRaw    = "raw"
	formatZlib   = "zlib"
	formatGzip   = "gzip"
	formatDetect = "detect" // zlib or gzip, for decoding only
	formatBrotli = "brotli"
	formatZstd   = "zstd"
)

const (
	// pieceSize is the most that is worked on between two checks of the limits.
	pieceSize = 64 << 10
	// deflateWindow is how far back deflate can refer, and so all that it needs of a dictionary.
	deflateWindow = 32 << 10
)

type settings struct {
	Format      string `json:"format"`
	Compress    bool   `json:"compress"`
	Level       int    `json:"level"`
	WindowBits  int    `json:"windowBits"`
	HuffmanOnly bool   `json:"huffmanOnly"`
	Checksum    bool   `json:"checksum"`

	dictionary   []byte
	dictionaryID uint32
}

func (s *settings) isDeflate() bool { return s.Format != formatBrotli && s.Format != formatZstd }

type codec interface {
	// step keeps neither slice. If it fills the output, it must be called again.
	step(input, output []byte, mode flushMode) (consumed, produced int, err error)
	Close() error
}

func newCodec(shared *ledger, s settings) (codec, error) {
	switch s.Format {
	case formatRaw, formatZlib, formatGzip, formatBrotli, formatZstd:
	case formatDetect:
		if s.Compress {
			return nil, streamError()
		}
	default:
		return nil, streamError()
	}
	memory := allowance{ledger: shared}
	if err := memory.growTo(int64(len(s.dictionary))); err != nil {
		return nil, err
	}
	if s.Compress {
		return &encoder{settings: s, memory: memory}, nil
	}
	return &decoder{settings: s, memory: memory}, nil
}

func (s *settings) setDictionary(meter hostcall.Meter, dictionary []byte) error {
	sum := adler32.New()
	err := hostcall.InPieces(meter, dictionary, 128, func(piece []byte) { sum.Write(piece) })
	s.dictionary, s.dictionaryID = bytes.Clone(lastWindow(dictionary)), sum.Sum32()
	return err
}

// open(settings, dictionary?) returns a handle.
func open(c *hostcall.Call) (any, error) {
	var s settings
	c.JSON(0, &s)
	if c.Has(1) {
		if err := s.setDictionary(c, c.Bytes(1)); err != nil {
			return nil, err
		}
	}
	opened, err := newCodec(ledgerOf(c.Job), s)
	if err != nil {
		return nil, err
	}
	return c.Keep(opened)
}

// step(handle, input, output, flushMode) returns [consumed, produced].
func step(c *hostcall.Call) (any, error) {
	consumed, produced, err := hostcall.Handle[codec](c, 0).step(c.Bytes(1), c.Bytes(2), flushMode(c.Int(3)))
	if err != nil {
		return nil, err
	}
	return []any{consumed, produced}, nil
}

// tune(handle, level, huffmanOnly) changes how a flushed deflate stream goes on.
func tune(c *hostcall.Call) (any, error) {
	return nil, hostcall.Handle[*encoder](c, 0).tune(c.Int(1), c.Bool(2))
}

func closeCodec(c *hostcall.Call) (any, error) {
	closing := hostcall.Handle[codec](c, 0)
	c.Drop(c.Int(0))
	return nil, closing.Close()
}

// checksum(data, initial) returns the CRC-32.
func checksum(c *hostcall.Call) (any, error) {
	sum := uint32(c.Int(1))
	err := hostcall.InPieces(c, c.Bytes(0), 32, func(piece []byte) { sum = crc32.Update(sum, crc32.IEEETable, piece) })
	return int64(sum), err
}
