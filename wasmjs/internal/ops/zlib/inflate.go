package zlib

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
)

const (
	zlibHasDictionary = 0x20

	gzipHasHeaderSum = 1 << 1
	gzipHasExtra     = 1 << 2
	gzipHasName      = 1 << 3
	gzipHasComment   = 1 << 4
	gzipReserved     = 0xe0

	inflaterMemory = decoderOverhead + 48<<10
)

// decodeDeflate reads the framing itself, to find each error where zlib does and to give zlib's message.
func (d *decoder) decodeDeflate() error {
	if err := d.memory.allocate(inflaterMemory); err != nil {
		return err
	}
	if d.Format == formatRaw {
		return d.inflate(d.dictionary, io.Discard)
	}
	for members := 0; ; members++ {
		var magic [2]byte
		if _, err := io.ReadFull(d, magic[:]); err != nil {
			return err
		}
		isGzip := magic == [2]byte{0x1f, 0x8b}
		switch {
		case d.Format == formatZlib, d.Format == formatDetect && !isGzip && members == 0:
			return d.zlibStream(magic)
		case !isGzip:
			return dataError("incorrect header check")
		}
		if err := d.gzipMember(); err != nil {
			return err
		}
		// Another member may follow. Padding with zeros is left unread.
		if err := d.await(); err != nil || d.input[0] == 0 {
			return unlessEnd(err)
		}
	}
}

// unlessEnd drops the error of input that ended where it may.
func unlessEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (d *decoder) zlibStream(header [2]byte) error {
	switch {
	case binary.BigEndian.Uint16(header[:])%31 != 0:
		return dataError("incorrect header check")
	case header[0]&0x0f != 8:
		return dataError("unknown compression method")
	case header[0]>>4 > 7, d.WindowBits != 0 && int(header[0]>>4)+8 > d.WindowBits:
		return dataError("invalid window size")
	}
	var dictionary []byte
	if header[1]&zlibHasDictionary != 0 {
		if len(d.dictionary) == 0 {
			return failure("Z_NEED_DICT", 2, "Missing dictionary")
		}
		if err := d.expect(binary.BigEndian, d.dictionaryID, failure("Z_NEED_DICT", 2, "Bad dictionary")); err != nil {
			return err
		}
		dictionary = d.dictionary
	}
	sum := adler32.New()
	if err := d.inflate(dictionary, sum); err != nil {
		return err
	}
	return d.expect(binary.BigEndian, sum.Sum32(), dataError("incorrect data check"))
}

func (d *decoder) gzipMember() error {
	if err := d.gzipHeader(); err != nil {
		return err
	}
	sum, before := crc32.NewIEEE(), d.total
	if err := d.inflate(nil, sum); err != nil {
		return err
	}
	if err := d.expect(binary.LittleEndian, sum.Sum32(), dataError("incorrect data check")); err != nil {
		return err
	}
	return d.expect(binary.LittleEndian, uint32(d.total-before), dataError("incorrect length check"))
}

// gzipHeader checks and skips what follows the magic number.
func (d *decoder) gzipHeader() error {
	sum := crc32.NewIEEE()
	sum.Write([]byte{0x1f, 0x8b})
	header := io.TeeReader(d, sum)
	// After an error this reads zeros, which end every field. The decoder remembers the error.
	var field [6]byte
	read := func(size int) []byte {
		if _, err := io.ReadFull(header, field[:size]); err != nil {
			clear(field[:])
		}
		return field[:size]
	}
	start := read(2)
	method, flags := start[0], start[1]
	switch {
	case method != 8:
		return dataError("unknown compression method")
	case flags&gzipReserved != 0:
		return dataError("unknown header flags set")
	}
	read(6)
	if flags&gzipHasExtra != 0 {
		for range binary.LittleEndian.Uint16(read(2)) {
			read(1)
		}
	}
	for _, text := range []byte{gzipHasName, gzipHasComment} {
		for more := flags&text != 0; more; {
			more = read(1)[0] != 0
		}
	}
	if want := uint16(sum.Sum32()); flags&gzipHasHeaderSum != 0 && binary.LittleEndian.Uint16(read(2)) != want {
		return dataError("header crc mismatch")
	}
	return d.interrupted
}

func (d *decoder) expect(order binary.ByteOrder, want uint32, mismatch error) error {
	var field [4]byte
	if _, err := io.ReadFull(d, field[:]); err != nil {
		return err
	}
	if order.Uint32(field[:]) != want {
		return mismatch
	}
	return nil
}

func (d *decoder) inflate(dictionary []byte, sum io.Writer) error {
	if err := d.await(); err != nil {
		return err
	}
	const fuelPerStream = 2000
	if err := d.memory.burn(fuelPerStream); err != nil {
		return err
	}
	const longestBlockHeader = 10
	start := bytes.Clone(d.input[:min(len(d.input), longestBlockHeader)])
	reader := flate.NewReaderOpts(d, flate.WithDict(dictionary), flate.WithPartialBlock())
	readErr, err := d.pump(reader, sum)
	if readErr != nil {
		return deflateError(start)
	}
	// The library takes some ends of input for the end of the data.
	return cmp.Or(err, d.interrupted)
}
