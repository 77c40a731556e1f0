package zlib

import (
	"errors"
	"reflect"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

func failure(code string, errno int, message string) error {
	return &hostcall.Error{Code: code, Message: message, Props: map[string]any{"errno": errno}}
}

func streamError() error             { return failure("Z_STREAM_ERROR", -2, "stream error") }
func dataError(message string) error { return failure("Z_DATA_ERROR", -3, message) }
func cutError() error                { return failure("Z_BUF_ERROR", -5, "unexpected end of file") }

// deflateError returns zlib's error for corrupt deflate data. The library does not give the cause,
// so it is inferred from the start of the first block, where data that is not deflate at all goes wrong.
// Later errors are most often a bad distance.
func deflateError(start []byte) error {
	bits := func(from, count int) (value int) {
		for i := range count {
			if at := from + i; at/8 < len(start) {
				value |= int(start[at/8]>>(at%8)&1) << i
			}
		}
		return value
	}
	switch bits(1, 2) {
	case 0:
		if bits(8, 16) != bits(24, 16)^0xffff {
			return dataError("invalid stored block lengths")
		}
	case 2:
		if bits(3, 5) > 29 || bits(8, 5) > 29 {
			return dataError("too many length or distance symbols")
		}
		const wholeCodeSpace = 1 << 7
		used := 0
		for i := range bits(13, 4) + 4 {
			if length := bits(17+3*i, 3); length > 0 {
				used += wholeCodeSpace >> length
			}
		}
		if used != wholeCodeSpace {
			return dataError("invalid code lengths set")
		}
	case 3:
		return dataError("invalid block type")
	}
	return dataError("invalid distance too far back")
}

// brotliError gives the reference decoder's number, which the library keeps in an unexported integer type.
func brotliError(err error) error {
	errno := -31
	if value := reflect.ValueOf(err); value.CanInt() {
		errno = int(value.Int())
	}
	group := ""
	if errno >= -16 {
		group = "FORMAT_"
	}
	return failure("ERR__ERROR_"+group+strings.TrimPrefix(err.Error(), "brotli: "), errno, "Decompression failed")
}

func zstdError(err error) error {
	switch {
	case errors.Is(err, zstd.ErrMagicMismatch):
		return failure("ZSTD_error_prefix_unknown", 10, "Unknown frame descriptor")
	case errors.Is(err, zstd.ErrWindowSizeExceeded):
		return failure("ZSTD_error_frameParameter_windowTooLarge", 16, "Frame requires too much memory for decoding")
	case errors.Is(err, zstd.ErrCRCMismatch):
		return failure("ZSTD_error_checksum_wrong", 22, "Restored data doesn't match checksum")
	}
	return failure("ZSTD_error_corruption_detected", 20, "Data corruption detected")
}
