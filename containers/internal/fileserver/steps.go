package fileserver

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
)

// applyStep makes one change, and returns the version that it leaves if the agent's copy matches that.
//
// Other jobs and programs may have changed the same folder since the agent looked. A step succeeds if
// the guest's intent can still be met: to remove what is gone, or to make a folder that is there.
func applyStep(files *workspace.FS, step change, content io.Reader) (version string, err error) {
	matches := true
	if step.Expect != nil {
		matches = currentVersion(files, step.Path) == *step.Expect
	}
	switch step.Type {
	case "unlink":
		return "", ignoring(files.Unlink(step.Path), "ENOENT")
	case "rmdir":
		return "", ignoring(files.Rmdir(step.Path), "ENOENT", "ENOTEMPTY")
	case "purge":
		return "", files.RemoveAll(step.Path)
	case "rename":
		return "", files.Rename(step.From, step.Path)
	case "link":
		return "", files.Link(step.From, step.Path)
	case "symlink":
		err = files.Symlink(step.From, step.Path)
	case "mkdir":
		err = files.MkdirAll(step.Path, 0o700)
	case "append":
		err = inFolder(files, step.Path, func() error { return write(files, step, workspace.Append, content) })
	case "write":
		if !matches {
			return "", writeBeside(files, step, content)
		}
		err = inFolder(files, step.Path, func() error { return write(files, step, workspace.Truncate, content) })
	case "attributes":
		if _, err := files.Lstat(step.Path); hasCode(err, "ENOENT") {
			return "", nil
		}
	default:
		return "", fmt.Errorf("the agent sent a change of type %.20q", step.Type)
	}
	if err == nil {
		err = setAttributes(files, step)
	}
	if err != nil || !matches {
		return "", err
	}
	return currentVersion(files, step.Path), nil
}

func currentVersion(files *workspace.FS, name string) string {
	info, err := files.Lstat(name)
	if err != nil {
		return ""
	}
	return versionOf(info)
}

func ignoring(err error, codes ...string) error {
	for _, code := range codes {
		if hasCode(err, code) {
			return nil
		}
	}
	return err
}

// inFolder makes a file again after its folder, if someone has removed that.
func inFolder(files *workspace.FS, name string, create func() error) error {
	err := create()
	if hasCode(err, "ENOENT") && files.MkdirAll(path.Dir(name), 0o755) == nil {
		err = create()
	}
	return err
}

// write goes through the file's present name, so that its other names and its owner stay as they are.
func write(files *workspace.FS, step change, how workspace.Flag, content io.Reader) error {
	if step.InPlace {
		var err error
		files.Unguarded(func() { err = patch(files, step.Path, content) })
		if !errors.Is(err, errCannotPatch) {
			return err
		}
	}
	perm := fs.FileMode(0o600)
	if step.Mode != nil {
		perm |= fs.FileMode(*step.Mode).Perm()
	}
	file, err := files.Open(step.Path, workspace.WriteOnly|workspace.Create|workspace.NoFollow|how, perm)
	if err != nil {
		return err
	}
	if how == workspace.Append {
		err = appendLines(file, content)
	} else {
		_, err = io.Copy(file, content)
	}
	return cmp.Or(err, file.Close())
}

// appendLines ends each write with a line where it can, since other jobs' appends may come in between.
func appendLines(file io.Writer, content io.Reader) error {
	buffer, held := make([]byte, chunkSize), 0
	for {
		n, err := io.ReadFull(content, buffer[held:])
		held += n
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			_, err = file.Write(buffer[:held])
			return err
		} else if err != nil {
			return err
		}
		end := cmp.Or(bytes.LastIndexByte(buffer, '\n')+1, held)
		if _, err := file.Write(buffer[:end]); err != nil {
			return err
		}
		held = copy(buffer, buffer[end:])
	}
}

var errCannotPatch = errors.New("the file cannot be read")

// patch writes only the parts that differ, so that a small edit of a large file stays small in the
// limits and in the undo store.
func patch(files *workspace.FS, name string, content io.Reader) error {
	file, err := files.Open(name, workspace.ReadWrite|workspace.NoFollow, 0)
	if err != nil {
		return errCannotPatch
	}
	wanted, present := make([]byte, chunkSize), make([]byte, chunkSize)
	var size int64
	for err == nil {
		var n int
		n, err = io.ReadFull(content, wanted)
		if found, _ := file.ReadAt(present[:n], size); !bytes.Equal(present[:found], wanted[:n]) {
			_, writeErr := file.WriteAt(wanted[:n], size)
			err = cmp.Or(writeErr, err)
		}
		size += int64(n)
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		err = file.Truncate(size)
	}
	return cmp.Or(err, file.Close())
}

// writeBeside keeps both versions of a file: report.json, and the guest's as report-1.json.
func writeBeside(files *workspace.FS, step change, content io.Reader) error {
	extension := path.Ext(strings.TrimLeft(path.Base(step.Path), "."))
	stem := strings.TrimSuffix(step.Path, extension)
	step.InPlace = false
	for number := 1; ; number++ {
		err := inFolder(files, step.Path, func() error { return write(files, step, workspace.Exclusive, content) })
		if !hasCode(err, "EEXIST") {
			return cmp.Or(err, setAttributes(files, step))
		}
		step.Path = fmt.Sprintf("%s-%d%s", stem, number, extension)
	}
}

func setAttributes(files *workspace.FS, step change) error {
	if step.Mode == nil && step.Mtime == nil {
		return nil
	}
	info, err := files.Lstat(step.Path)
	if err != nil || info.Mode.Type() == fs.ModeSymlink {
		return err
	}
	if step.Mtime != nil {
		// Only a file's owner may set its time, and a write must not fail for that.
		_ = files.Chtimes(step.Path, info.AccessTime, time.UnixMicro(int64(*step.Mtime*1e3+0.5)))
	}
	if step.Mode != nil && fs.FileMode(*step.Mode).Perm() != info.Mode.Perm() {
		return files.Chmod(step.Path, fs.FileMode(*step.Mode).Perm())
	}
	return nil
}
