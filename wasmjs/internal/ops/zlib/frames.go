package zlib

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"reflect"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func (d *decoder) decodeBrotli() error {
	if err := d.await(); err != nil {
		return err
	}
	// The first four bits give any window above 128 KiB. A block's tables take up to a few mebibytes.
	const tables = 4 << 20
	windowBits := 17
	if d.input[0]&1 != 0 {
		windowBits += int(d.input[0] >> 1 & 7)
	}
	if err := d.memory.allocate(tables + 1<<windowBits); err != nil {
		return err
	}
	reader := brotli.NewReader(d)
	state := reflect.ValueOf(reader).Elem()
	d.measure = func() int64 { return decoderOverhead + int64(state.Type().Size()) + tableBytes(state) }
	readErr, err := d.pump(reader, io.Discard)
	// What follows a complete stream is ignored, as Node does.
	if readErr == nil || readErr.Error() == "brotli: excessive input" {
		return err
	}
	return brotliError(readErr)
}

// decodeZstd decodes one frame and leaves the rest, as Node does.
func (d *decoder) decodeZstd() error {
	if err := d.await(); err != nil {
		return unlessEnd(err)
	}
	var header zstd.Header
	var start []byte
	for err := io.ErrUnexpectedEOF; err != nil; {
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			return zstdError(err)
		}
		next, readErr := d.ReadByte()
		if readErr != nil {
			return readErr
		}
		start = append(start, next)
		err = header.Decode(start)
	}
	if header.Skippable {
		_, err := io.CopyN(io.Discard, d, int64(header.SkippableSize))
		return err
	}

	const largestWindow, blocks, blockBuffers = 128 << 20, 1 << 20, 768 << 10
	window := header.WindowSize
	if header.SingleSegment {
		window = header.FrameContentSize
	}
	if window > largestWindow {
		return zstdError(zstd.ErrWindowSizeExceeded)
	}
	// The library keeps twice a small window, and a large one with room for a few blocks.
	if err := d.memory.allocate(int64(window+min(window, blocks)) + blockBuffers); err != nil {
		return err
	}
	frame := io.MultiReader(bytes.NewReader(start), &zstdBlocks{from: d, hasChecksum: header.HasCheckSum})
	reader, err := zstd.NewReader(frame, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true))
	if err != nil {
		return streamError()
	}
	defer reader.Close()
	readErr, err := d.pump(reader, io.Discard)
	if readErr != nil {
		return zstdError(readErr)
	}
	return cmp.Or(err, d.interrupted)
}

// zstdBlocks passes on the blocks of one frame and then ends, where the library would read on.
type zstdBlocks struct {
	from        io.Reader
	hasChecksum bool
	header      []byte
	left        int
	last        bool
}

func (b *zstdBlocks) Read(into []byte) (int, error) {
	if len(b.header) == 0 && b.left == 0 {
		if b.last {
			return 0, io.EOF
		}
		if err := b.nextBlock(); err != nil {
			return 0, err
		}
	}
	if len(b.header) > 0 {
		n := copy(into, b.header)
		b.header = b.header[n:]
		return n, nil
	}
	n, err := b.from.Read(into[:min(len(into), b.left)])
	b.left -= n
	return n, err
}

func (b *zstdBlocks) nextBlock() error {
	header := make([]byte, 3)
	if _, err := io.ReadFull(b.from, header); err != nil {
		return err
	}
	const repeatedByte = 1
	fields := int(header[0]) | int(header[1])<<8 | int(header[2])<<16
	b.header, b.last, b.left = header, fields&1 != 0, fields>>3
	if fields>>1&3 == repeatedByte {
		b.left = 1
	}
	if b.last && b.hasChecksum {
		b.left += 4
	}
	return nil
}
