package workspace

import (
	"fmt"

	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// usage is what counts against Limits.Disk and Limits.Files.
type usage struct {
	bytes int64
	files int
}

func (u usage) plus(v usage) usage  { return usage{u.bytes + v.bytes, u.files + v.files} }
func (u usage) minus(v usage) usage { return usage{u.bytes - v.bytes, u.files - v.files} }

// room reports whether the limits allow more.
func (f *FS) room(more usage) error {
	limits, used := f.w.config.Limits, f.w.used.plus(f.staged).minus(f.beingMoved)
	if more.bytes > 0 && more.bytes > limits.Disk-used.bytes {
		return DiskLimitError(limits)
	}
	if more.files > 0 && more.files > limits.Files-used.files {
		return FileLimitError(limits)
	}
	return nil
}

// DiskLimitError is the error of a write past Limits.Disk.
func DiskLimitError(limits job.Limits) *job.Error {
	return job.Errorf(job.CodeLimit, "ENOSPC: the disk limit of %s is used up", byteSize(limits.Disk)).
		WithHint(fmt.Sprintf("Write less, delete files that are no longer needed, or raise %s.", option.MaxDisk))
}

// FileLimitError is the error of a file past Limits.Files.
func FileLimitError(limits job.Limits) *job.Error {
	return job.Errorf(job.CodeLimit, "ENOSPC: the file limit of %d files and folders is used up", limits.Files).
		WithHint(fmt.Sprintf("Make fewer files, delete those that are no longer needed, or raise %s.", option.MaxFiles))
}

// charge sets what a private node counts for. Each of its names counts, since each is returned as a copy.
func (f *FS) charge(n *node, size int64, links int) error {
	if limit := f.w.config.Limits.Disk; size > limit {
		return f.room(usage{bytes: size})
	}
	cost := usage{bytes: size * int64(max(links, 1)), files: links}
	if err := f.room(cost.minus(n.cost)); err != nil {
		return err
	}
	f.setCost(n, cost)
	return nil
}

func (f *FS) setCost(n *node, cost usage) {
	f.staged, n.cost = f.staged.plus(cost).minus(n.cost), cost
}

// chargeHost counts a change to the host. The caller has checked that there is room.
func (f *FS) chargeHost(more usage) {
	f.w.used, f.onHost = f.w.used.plus(more), f.onHost.plus(more)
}

func byteSize(n int64) string {
	switch {
	case n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	case n%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", n>>10)
	}
	return fmt.Sprintf("%d bytes", n)
}

// Free returns how many more bytes and files the limits allow.
func (f *FS) Free() (bytes int64, files int) {
	defer f.lock()()
	limits, used := f.w.config.Limits, f.w.used.plus(f.staged)
	return max(limits.Disk-used.bytes, 0), max(limits.Files-used.files, 0)
}
