package journal

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// WithoutWaiting is not needed on Windows, which has no FIFOs among its files.
const WithoutWaiting = 0

// DetailsAt completes info, which describes name in root. Windows identifies only open files, so a link,
// or a file that cannot be opened, is identified by its time of modification.
func DetailsAt(root *os.Root, name string, info fs.FileInfo) Details {
	if info.IsDir() || info.Mode().IsRegular() {
		if file, err := root.Open(name); err == nil {
			defer func() { _ = file.Close() }()
			return DetailsOf(file, info)
		}
	}
	return DetailsOf(nil, info)
}

// DetailsOf completes info, which describes an open file.
func DetailsOf(file *os.File, info fs.FileInfo) Details {
	details := Details{Links: 1, Accessed: info.ModTime(), Changed: info.ModTime()}
	details.ID.Inode = uint64(info.ModTime().UnixNano())
	var found windows.ByHandleFileInformation
	if file != nil && windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &found) == nil {
		details.ID = FileID{uint64(found.VolumeSerialNumber),
			uint64(found.FileIndexHigh)<<32 | uint64(found.FileIndexLow)}
		details.Links, details.Accessed = int(found.NumberOfLinks), time.Unix(0, found.LastAccessTime.Nanoseconds())
	}
	return details
}

func tryLock(file *os.File) (bool, error) {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

// unlock ignores errors, because closing the file releases the lock too.
func unlock(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, &windows.Overlapped{})
}

// linkOut and linkIn always fail, so deleted files are kept as copies.
func linkOut(*os.Root, string, string) error { return errors.ErrUnsupported }
func linkIn(*os.Root, string, string) error  { return errors.ErrUnsupported }

func rename(root *os.Root, from, to string) error { return root.Rename(from, to) }

func setTimes(root *os.Root, name string, accessed, modified time.Time) error {
	if info, err := root.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return fs.ErrPermission
	}
	return root.Chtimes(name, accessed, modified)
}
