// Package files is the host's side of node:fs, over the attempt's workspace. Each op is about one system call,
// from which the guest builds Node's functions. The host keeps the open files, and the guest holds only their numbers.
package files

import (
	"errors"
	"io/fs"
	"math"
	"path"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	fuelPerCall  = 400
	fuelPerEntry = 100
	bytesPerFuel = 16
)

// Ops returns the ops named fs.*. A failure with an errno is thrown with its number and the start of
// Node's message, which the guest completes. isProgram knows the paths of the engine's own programs.
func Ops(isProgram func(path string) bool) map[string]hostcall.Op {
	ops := map[string]hostcall.Op{
		"fs.stat":    stat,
		"fs.readdir": readDir,
		"fs.access": func(c *hostcall.Call) (any, error) {
			return nil, c.FS.Access(c.String(0), fs.FileMode(c.Int(1)&7)<<6)
		},
		"fs.realpath": func(c *hostcall.Call) (any, error) { return c.FS.Realpath(c.String(0)) },
		"fs.readlink": func(c *hostcall.Call) (any, error) { return c.FS.Readlink(c.String(0)) },
		"fs.mkdir":    func(c *hostcall.Call) (any, error) { return nil, c.FS.Mkdir(c.String(0), perm(c, 1)) },
		"fs.mkdirAll": func(c *hostcall.Call) (any, error) { return c.FS.MkdirAllFirst(c.String(0), perm(c, 1)) },
		"fs.unlink":   func(c *hostcall.Call) (any, error) { return nil, c.FS.Unlink(c.String(0)) },
		"fs.rmdir":    func(c *hostcall.Call) (any, error) { return nil, c.FS.Rmdir(c.String(0)) },
		"fs.rmTree":   func(c *hostcall.Call) (any, error) { return nil, c.FS.RemoveAll(c.String(0)) },
		"fs.rename":   func(c *hostcall.Call) (any, error) { return nil, c.FS.Rename(c.String(0), c.String(1)) },
		"fs.link":     func(c *hostcall.Call) (any, error) { return nil, c.FS.Link(c.String(0), c.String(1)) },
		"fs.symlink":  func(c *hostcall.Call) (any, error) { return nil, c.FS.Symlink(c.String(0), c.String(1)) },
		"fs.chmod":    func(c *hostcall.Call) (any, error) { return nil, c.FS.Chmod(c.String(0), perm(c, 1)) },
		"fs.utimes": func(c *hostcall.Call) (any, error) {
			return nil, c.FS.Chtimes(c.String(0), moment(c, 1), moment(c, 2))
		},
		"fs.lutimes": func(c *hostcall.Call) (any, error) {
			return nil, c.FS.Lchtimes(c.String(0), moment(c, 1), moment(c, 2))
		},
		"fs.space": func(c *hostcall.Call) (any, error) {
			bytes, files := c.FS.Free()
			return []any{c.Limits.Disk, bytes, c.Limits.Files, files}, nil
		},

		"fs.open":     open,
		"fs.close":    onOpen(1, closeFile),
		"fs.read":     onOpen(1, read),
		"fs.readRest": onOpen(1, readRest),
		"fs.write":    onOpen(1, write),
		"fs.copy":     onOpen(2, copyRest),
		"fs.fstat":    onOpen(1, fstat),
		"fs.fsync":    onOpen(1, func(c *hostcall.Call) (any, error) { return nil, file(c, 0).Sync() }),
		"fs.ftruncate": onOpen(1, func(c *hostcall.Call) (any, error) {
			return nil, file(c, 0).Truncate(int64(c.Int(1)))
		}),
		"fs.fchmod": onOpen(1, func(c *hostcall.Call) (any, error) { return nil, file(c, 0).Chmod(perm(c, 1)) }),
		"fs.futimes": onOpen(1, func(c *hostcall.Call) (any, error) {
			return nil, file(c, 0).Chtimes(moment(c, 1), moment(c, 2))
		}),

		"fs.watch":      watch,
		"fs.unwatch":    unwatch,
		"fs.nextEvents": nextEvents,

		"os.memoryLimit": func(c *hostcall.Call) (any, error) { return c.Limits.Memory, nil },
	}
	showPrograms(ops, isProgram)
	for name, op := range ops {
		ops[name] = withErrno(op)
	}
	return ops
}

func withErrno(op hostcall.Op) hostcall.Op {
	return func(c *hostcall.Call) (any, error) {
		if err := c.Burn(fuelPerCall); err != nil {
			return nil, err
		}
		result, err := op(c)
		if failure, ok := errors.AsType[*workspace.Error](err); ok {
			return nil, &hostcall.Error{Message: failure.Error(), Props: map[string]any{"errno": -failure.Errno()}}
		}
		return result, err
	}
}

func perm(c *hostcall.Call, i int) fs.FileMode { return fs.FileMode(c.Int(i) & 0o777) }

// moment reads a time in seconds. Like Node, it keeps microseconds.
func moment(c *hostcall.Call, i int) time.Time {
	seconds, fraction := math.Modf(c.Float(i))
	return time.Unix(int64(seconds), int64(fraction*1e9)/1000*1000)
}

// stat takes a path, whether to follow a link, and whether a missing file is undefined rather than an error.
func stat(c *hostcall.Call) (any, error) {
	describe := c.FS.Lstat
	if c.Bool(1) {
		describe = c.FS.Stat
	}
	info, err := describe(c.String(0))
	if failure, ok := errors.AsType[*workspace.Error](err); ok && c.Bool(2) &&
		(failure.Code == "ENOENT" || failure.Code == "ENOTDIR") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if info.Size == 0 && c.Network.ListensOn(path.Clean(c.String(0))) {
		info.Mode |= fs.ModeSocket
	}
	return statFields(info), nil
}

// statFields lists mode, links, number and size, then four times as seconds and nanoseconds.
func statFields(info workspace.Info) []any {
	mode := typeBits(info.Mode) | int(info.Mode.Perm())
	if info.Mode&fs.ModeSticky != 0 {
		mode |= 0o1000
	}
	fields := []any{mode, info.Links, int64(info.Ino), info.Size}
	for _, t := range []time.Time{info.AccessTime, info.ModTime, info.ChangeTime, info.BirthTime} {
		fields = append(fields, t.Unix(), t.Nanosecond())
	}
	return fields
}

func typeBits(mode fs.FileMode) int {
	switch {
	case mode.IsRegular():
		return 0o100000
	case mode.IsDir():
		return 0o040000
	case mode&fs.ModeSymlink != 0:
		return 0o120000
	case mode&fs.ModeNamedPipe != 0:
		return 0o010000
	case mode&fs.ModeSocket != 0:
		return 0o140000
	case mode&fs.ModeCharDevice != 0:
		return 0o020000
	}
	return 0o060000
}

// readDir returns the names, and a string with each one's type bits shifted down to a character.
func readDir(c *hostcall.Call) (any, error) {
	entries, err := c.FS.ReadDir(c.String(0))
	if err != nil {
		return nil, err
	}
	names, types := make([]string, len(entries)), make(hostcall.Latin1, len(entries))
	for i, entry := range entries {
		names[i], types[i] = entry.Name, byte(typeBits(entry.Type)>>12)
	}
	return []any{names, types}, c.Burn(int64(len(entries)) * fuelPerEntry)
}
