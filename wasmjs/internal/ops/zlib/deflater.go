package zlib

import (
	"bytes"
	"encoding/binary"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"math/bits"

	"github.com/klauspost/compress/flate"
)

// deflater writes deflate data inside the header and the trailer that zlib writes. The library's own
// framing differs from zlib's in the header, and cannot change level or forget its history midway.
type deflater struct {
	*flate.Writer
	out    *bytes.Buffer
	format string
	sum    hash.Hash32
	size   uint32
	// divided says that the data may already span several blocks.
	divided bool
	// unflushed says that the writer holds input that it has not written out.
	unflushed bool
	// history ends with the input that what follows may refer to.
	history []byte
}

func newDeflater(out *bytes.Buffer, s settings, firstSize int) (*deflater, error) {
	d := &deflater{out: out, format: s.Format}
	switch s.Format {
	case formatGzip:
		d.sum, s.dictionary = crc32.NewIEEE(), nil
		out.Write(gzipHeader(s))
	case formatZlib:
		d.sum = adler32.New()
		out.Write(zlibHeader(s))
	}
	const shortInput = 128
	if s.Level > 0 && s.Level < 6 && firstSize < shortInput {
		s.Level = 6 // The library's fast levels look for no repeats in so little.
	}
	d.history = bytes.Clone(s.dictionary)
	return d, d.restart(s)
}

func gzipHeader(s settings) []byte {
	const unix = 3
	var effort byte
	switch {
	case s.Level == 9:
		effort = 2
	case s.Level == 0 || s.Level == 1 || s.HuffmanOnly:
		effort = 4
	}
	return []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, effort, unix}
}

func zlibHeader(s settings) []byte {
	var effort int
	switch {
	case s.Level == 0 || s.Level == 1 || s.HuffmanOnly:
	case s.Level > 6:
		effort = 3
	case s.Level == 6 || s.Level < 0:
		effort = 2
	default:
		effort = 1
	}
	header := (deflateWindowBits(s)-8)<<12 | 8<<8 | effort<<6
	if len(s.dictionary) > 0 {
		header |= zlibHasDictionary
	}
	encoded := binary.BigEndian.AppendUint16(nil, uint16(header+31-header%31))
	if len(s.dictionary) > 0 {
		return binary.BigEndian.AppendUint32(encoded, s.dictionaryID)
	}
	return encoded
}

func deflateWindowBits(s settings) int {
	return min(max(s.WindowBits, 9), 15)
}

// restart begins a new run of blocks. The deflater must be new or suspended.
func (d *deflater) restart(s settings) error {
	var writer *flate.Writer
	var err error
	switch window := deflateWindowBits(s); {
	case s.Level == 0:
		writer, err = flate.NewWriter(d.out, flate.NoCompression)
	case s.HuffmanOnly:
		writer, err = flate.NewWriter(d.out, flate.HuffmanOnly)
	case window < 15:
		writer, err = flate.NewWriterWindow(d.out, 1<<window)
	case s.Level < 0 || s.Level >= 4 && s.Level <= 6:
		// The library's levels below 7 trade more size for speed than zlib's.
		writer, err = flate.NewWriterDict(d.out, 7, d.history)
	default:
		// Its level 9 saves under 1% more, and on some input takes 150 ms for one block.
		writer, err = flate.NewWriterDict(d.out, min(s.Level, 8), d.history)
	}
	if err != nil {
		return streamError()
	}
	d.Writer = writer
	return nil
}

// suspend frees the writer's megabyte of tables, until restart.
func (d *deflater) suspend() (err error) {
	if d.unflushed {
		err = d.Flush()
	}
	d.Writer, d.history = nil, bytes.Clone(lastWindow(d.history))
	return err
}

// forget keeps what follows a flush from referring to what came before it.
func (d *deflater) forget() {
	d.history = nil
	d.ResetDict(d.out, nil)
}

func lastWindow(data []byte) []byte { return data[max(len(data)-deflateWindow, 0):] }

func (d *deflater) Write(data []byte) (int, error) {
	if d.sum != nil {
		d.sum.Write(data)
	}
	d.size += uint32(len(data))
	d.divided = d.divided || d.size > oneBlock
	d.unflushed = true
	if len(d.history) > 2*deflateWindow {
		d.history = append(d.history[:0], lastWindow(d.history)...)
	}
	d.history = append(d.history, lastWindow(data)...)
	return d.Writer.Write(data)
}

func (d *deflater) Flush() error {
	d.divided, d.unflushed = true, false
	return d.Writer.Flush()
}

// oneBlock is a size of input that the library holds back until it is closed, and writes as one block.
const oneBlock = 16 << 10

// dropClosingBlock makes the block that begins at start the last, in place of the empty one that the
// library ends with. Short input then comes out as it does from zlib, whose bytes scripts do print.
func (d *deflater) dropClosingBlock(start int) {
	data := bytes.TrimRight(d.out.Bytes()[start:], "\x00")
	if len(data) == 0 || data[0]&1 != 0 {
		return
	}
	// The empty block is two set bits and then zeros.
	end := (len(data)-1)*8 + bits.Len8(data[len(data)-1]) - 2
	data[end/8] &= 1<<(end%8) - 1
	data[0] |= 1
	d.out.Truncate(start + (end+7)/8)
}

func (d *deflater) Close() error {
	start := d.out.Len()
	if err := d.Writer.Close(); err != nil {
		return err
	}
	if !d.divided {
		d.dropClosingBlock(start)
	}
	switch d.format {
	case formatGzip:
		d.out.Write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, d.sum.Sum32()), d.size))
	case formatZlib:
		d.out.Write(d.sum.Sum(nil))
	}
	return nil
}
