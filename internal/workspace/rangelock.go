package workspace

import "slices"

// rangeLock is a lock on a private file, which only the job's own processes can contend for.
type rangeLock struct {
	offset, length int64
	exclusive      bool
}

func (l rangeLock) overlaps(offset, length int64) bool {
	return l.offset < offset+length && offset < l.offset+l.length
}

// TryLock takes a shared or an exclusive lock on a range of a file's bytes, as databases do, and reports whether it
// could. It replaces a lock that this File has on the same range. Locks conflict between Files as between processes,
// and end when the File is closed. Where the host's file system has no locks, they are always granted.
func (file *File) TryLock(offset, length int64, exclusive bool) bool {
	defer file.fs.lock()()
	if file.usable(true) != nil {
		return false
	}
	if !file.place.staged() {
		return file.host == nil || lockRange(file.host, offset, length, exclusive)
	}
	conflicts := func(l rangeLock) bool { return (exclusive || l.exclusive) && l.overlaps(offset, length) }
	for other := range file.fs.open {
		if other != file && other.place.node == file.place.node && slices.ContainsFunc(other.locks, conflicts) {
			return false
		}
	}
	file.dropLocks(offset, length)
	file.locks = append(file.locks, rangeLock{offset, length, exclusive})
	return true
}

// Unlock undoes TryLock.
func (file *File) Unlock(offset, length int64) {
	defer file.fs.lock()()
	if file.dropLocks(offset, length); file.usable(true) == nil && !file.place.staged() && file.host != nil {
		unlockRange(file.host, offset, length)
	}
}

func (file *File) dropLocks(offset, length int64) {
	file.locks = slices.DeleteFunc(file.locks, func(l rangeLock) bool { return l.overlaps(offset, length) })
}

// Opens counts the Files that all the job's processes have open at a path, which is clean and without links.
func (f *FS) Opens(path string) (count int) {
	defer f.lock()()
	for file := range f.open {
		if file.place.path == path {
			count++
		}
	}
	return count
}
