//go:build unix

package store

import (
	"encoding/binary"
	"io"

	"golang.org/x/sys/unix"
)

// openFlags saves the four system calls with which os.OpenFile tries, in vain, to make a file pollable.
const openFlags = unix.O_NONBLOCK

// writeStamp includes the time of the inode's last change, which no program can set back.
func writeStamp(to io.Writer, file string) error {
	var stat unix.Stat_t
	if err := unix.Lstat(file, &stat); err != nil {
		return err
	}
	return binary.Write(to, binary.LittleEndian, []int64{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()})
}
