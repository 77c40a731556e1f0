//go:build !unix

package store

import (
	"encoding/binary"
	"io"
	"os"
)

const openFlags = 0

func writeStamp(to io.Writer, file string) error {
	info, err := os.Lstat(file)
	if err != nil {
		return err
	}
	return binary.Write(to, binary.LittleEndian, []int64{info.Size(), info.ModTime().UnixNano()})
}
