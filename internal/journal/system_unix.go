//go:build unix

package journal

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// WithoutWaiting is a flag that keeps an open from hanging on a file that has just been swapped for a FIFO.
const WithoutWaiting = syscall.O_NONBLOCK | syscall.O_NOCTTY

// DetailsAt completes info, which describes name in root.
func DetailsAt(_ *os.Root, _ string, info fs.FileInfo) Details { return DetailsOf(nil, info) }

// DetailsOf completes info, which describes an open file.
func DetailsOf(_ *os.File, info fs.FileInfo) Details {
	stat := info.Sys().(*syscall.Stat_t)
	accessed, changed := timesOf(stat)
	return Details{
		ID: FileID{Device: uint64(stat.Dev), Inode: stat.Ino},
		//nolint:unconvert // Its type differs between systems.
		Links: int(stat.Nlink), uid: int(stat.Uid), gid: int(stat.Gid),
		Accessed: time.Unix(accessed.Unix()), Changed: time.Unix(changed.Unix()),
	}
}

func tryLock(file *os.File) (bool, error) {
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
		return false, nil
	}
	return err == nil, err
}

// unlock ignores errors, because closing the file releases the lock too.
func unlock(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_UN) }

// inParent runs a system call that os.Root lacks, on the last element of name within its opened parent.
func inParent(root *os.Root, name string, call func(parent int, base string) error) error {
	parent, err := root.OpenFile(path.Dir(name), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = parent.Close() }()
	return call(int(parent.Fd()), path.Base(name))
}

// linkOut gives a file in root another name in the store. It fails across file systems.
func linkOut(root *os.Root, name, stored string) error {
	return inParent(root, name, func(parent int, base string) error {
		return unix.Linkat(parent, base, unix.AT_FDCWD, stored, 0)
	})
}

// linkIn is the reverse of linkOut. It never replaces a file.
func linkIn(root *os.Root, name, stored string) error {
	return inParent(root, name, func(parent int, base string) error {
		return unix.Linkat(unix.AT_FDCWD, stored, parent, base, 0)
	})
}

// rename is rename(2). Unlike it, os.Root refuses to replace an empty folder.
func rename(root *os.Root, from, to string) error {
	err := root.Rename(from, to)
	if !errors.Is(err, syscall.EEXIST) {
		return err
	}
	return inParent(root, from, func(fromParent int, from string) error {
		return inParent(root, to, func(toParent int, to string) error {
			return unix.Renameat(fromParent, from, toParent, to)
		})
	})
}

// setTimes does not follow a link.
func setTimes(root *os.Root, name string, accessed, modified time.Time) error {
	var times [2]unix.Timespec
	for i, t := range [...]time.Time{accessed, modified} {
		var err error
		if times[i], err = unix.TimeToTimespec(t); err != nil {
			return syscall.EINVAL
		}
	}
	return inParent(root, name, func(parent int, base string) error {
		return unix.UtimesNanoAt(parent, base, times[:], unix.AT_SYMLINK_NOFOLLOW)
	})
}
