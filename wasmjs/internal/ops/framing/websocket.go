package framing

import (
	"encoding/binary"
	"errors"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// frame is the header of a frame that a WebSocket server has sent (RFC 6455, section 5.2).
type frame struct {
	size    int
	isFinal bool
	opcode  int
	length  int64
}

func readFrame(data []byte) (f frame, err error) {
	const firstControl, longestControl, twoBytes, eightBytes = 8, 125, 126, 127
	if len(data) < 2 {
		return f, errIncomplete
	}
	f = frame{size: 2, isFinal: data[0]&0x80 != 0, opcode: int(data[0] & 0x0f), length: int64(data[1] & 0x7f)}
	switch {
	case data[0]&0x70 != 0:
		return f, errors.New("a frame uses an extension that was not agreed on")
	case data[1]&0x80 != 0:
		return f, errors.New("a frame from the server is masked")
	case f.opcode%firstControl > 2:
		return f, errors.New("a frame has an unknown opcode")
	case f.opcode >= firstControl && (!f.isFinal || f.length > longestControl):
		return f, errors.New("a control frame is fragmented or too long")
	case f.length == twoBytes:
		if f.size += 2; len(data) < f.size {
			return f, errIncomplete
		}
		f.length = int64(binary.BigEndian.Uint16(data[2:]))
	case f.length == eightBytes:
		if f.size += 8; len(data) < f.size {
			return f, errIncomplete
		}
		if f.length = int64(binary.BigEndian.Uint64(data[2:])); f.length < 0 || f.length >= 1<<31 {
			return f, errors.New("a frame is larger than 2 GiB")
		}
	}
	return f, nil
}

// frameOp(bytes) returns the size of a frame's header, whether it is final, its opcode and its length.
func frameOp(c *hostcall.Call) (any, error) {
	f, err := readFrame(c.Bytes(0))
	if errors.Is(err, errIncomplete) {
		return nil, nil
	}
	return []any{f.size, f.isFinal, f.opcode, f.length}, err
}

// maskOp(bytes) masks all but the first four bytes with those, in place.
func maskOp(c *hostcall.Call) (any, error) {
	data := c.Bytes(0)
	if len(data) < 4 {
		return nil, nil
	}
	key := [4]byte(data)
	return nil, hostcall.InPieces(c, data[4:], fuelPerKiB, func(piece []byte) {
		for i := range piece {
			piece[i] ^= key[i&3]
		}
	})
}
