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
	return d, d.restart(s, s.dictionary)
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

// restart begins a new run of blocks. What came before must have been flushed.
func (d *deflater) restart(s settings, dictionary []byte) error {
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
		writer, err = flate.NewWriterDict(d.out, 7, dictionary)
	default:
		writer, err = flate.NewWriterDict(d.out, s.Level, dictionary)
	}
	if err == nil {
		d.Writer = writer
	}
	return err
}

func (d *deflater) Write(data []byte) (int, error) {
	if d.sum != nil {
		d.sum.Write(data)
	}
	d.size += uint32(len(data))
	d.divided = d.divided || d.size > oneBlock
	return d.Writer.Write(data)
}

func (d *deflater) Flush() error {
	d.divided = true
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
