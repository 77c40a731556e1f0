package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// Error is a failure that a Linux file system would give too. It never holds a host path.
// errors.Is matches it against fs.ErrNotExist, fs.ErrExist and fs.ErrPermission.
type Error struct {
	// Code is the name of the errno, such as "ENOENT".
	Code string
}

type errno struct {
	number int // on Linux, whatever the host
	text   string
	host   syscall.Errno
}

var errnos = map[string]errno{
	"EPERM":        {1, "operation not permitted", syscall.EPERM},
	"ENOENT":       {2, "no such file or directory", syscall.ENOENT},
	"EIO":          {5, "i/o error", syscall.EIO},
	"ENXIO":        {6, "no such device or address", syscall.ENXIO},
	"EBADF":        {9, "bad file descriptor", syscall.EBADF},
	"EACCES":       {13, "permission denied", syscall.EACCES},
	"EBUSY":        {16, "resource busy or locked", syscall.EBUSY},
	"EEXIST":       {17, "file already exists", syscall.EEXIST},
	"EXDEV":        {18, "cross-device link not permitted", syscall.EXDEV},
	"ENOTDIR":      {20, "not a directory", syscall.ENOTDIR},
	"EISDIR":       {21, "illegal operation on a directory", syscall.EISDIR},
	"EINVAL":       {22, "invalid argument", syscall.EINVAL},
	"EMFILE":       {24, "too many open files", syscall.EMFILE},
	"ETXTBSY":      {26, "text file is busy", syscall.ETXTBSY},
	"EFBIG":        {27, "file too large", syscall.EFBIG},
	"ENOSPC":       {28, "no space left on device", syscall.ENOSPC},
	"EROFS":        {30, "read-only file system", syscall.EROFS},
	"EMLINK":       {31, "too many links", syscall.EMLINK},
	"ENAMETOOLONG": {36, "name too long", syscall.ENAMETOOLONG},
	"ENOTEMPTY":    {39, "directory not empty", syscall.ENOTEMPTY},
	"ELOOP":        {40, "too many symbolic links encountered", syscall.ELOOP},
	"ENOTSUP":      {95, "operation not supported on socket", syscall.ENOTSUP},
	"EDQUOT":       {122, "disk quota exceeded", syscall.EDQUOT},
}

// Error formats the failure as Node does: "ENOENT: no such file or directory".
func (e *Error) Error() string { return e.Code + ": " + errnos[e.Code].text }

// Errno returns the code's number on Linux.
func (e *Error) Errno() int { return errnos[e.Code].number }

// Is serves errors.Is.
func (e *Error) Is(target error) bool {
	switch e.Code {
	case "ENOENT":
		return target == fs.ErrNotExist
	case "EEXIST":
		return target == fs.ErrExist
	case "EACCES", "EPERM":
		return target == fs.ErrPermission
	}
	return false
}

// IsMissing reports that a path is not in the guest's world, be it absent or refused. It is for
// probing, as module resolution does.
func IsMissing(err error) bool {
	var refusal *job.Error
	return hasCode(err, "ENOENT") || hasCode(err, "ENOTDIR") || errors.As(err, &refusal) &&
		refusal.Code == job.CodePermission
}

func fail(code string) error { return &Error{Code: code} }

func hasCode(err error, code string) bool {
	var e *Error
	return errors.As(err, &e) && e.Code == code
}

// fromHost reduces the host's error to its code, so that no host path reaches the guest. It passes on
// the errors that are not the host's, such as a refusal or the cause of a deadline.
func fromHost(err error) error {
	if err == nil {
		return nil
	}
	if stored, ok := errors.AsType[*journal.StoreError](err); ok {
		return job.Errorf(job.CodeLimit, "%v: the undo store cannot keep what this would change, so it was not done",
			errnoOf(stored.Err)).WithHint(fmt.Sprintf("Free some space on the disk that holds %s.", option.CacheDir))
	}
	switch err.(type) {
	case *fs.PathError, *os.LinkError, *os.SyscallError, syscall.Errno:
		return errnoOf(err)
	}
	switch err {
	case journal.ErrTooManyChanges:
		return job.Errorf(job.CodeLimit, "ENOSPC: %v", err).WithHint("Split the work over several runs.")
	case journal.ErrEnded:
		return fail("EROFS")
	case fs.ErrExist, fs.ErrPermission:
		return errnoOf(err)
	}
	return err
}

func errnoOf(err error) error {
	var number syscall.Errno
	if errors.As(err, &number) {
		for code, known := range errnos {
			if known.host == number {
				return fail(code)
			}
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fail("ENOENT")
	case errors.Is(err, fs.ErrExist):
		return fail("EEXIST")
	case errors.Is(err, fs.ErrPermission):
		return fail("EACCES")
	}
	return fail("EIO")
}

// access is what a caller means to do with a path. It decides which option a refusal names.
type access int

const (
	reading access = iota
	writing
)

func (a access) option() option.Name {
	if a == writing {
		return option.AllowWrite
	}
	return option.AllowRead
}

func notGranted(want access, guestPath string) error {
	if name, inProject := strings.CutPrefix(guestPath, ProjectPath+"/"); inProject && want == writing {
		return job.Errorf(job.CodePermission, "Requires write access to %q, which lies beside the script; "+
			"%s with the script's folder would grant it", name, want.option())
	}
	verb := "read"
	if want == writing {
		verb = "write"
	}
	return job.Errorf(job.CodePermission, "Requires %s access to %q, which is outside the workspace; %s would grant it",
		verb, guestPath, want.option()).
		WithHint("A script may use its working folder, ./files and /tmp without any permission.")
}

func leadsOutside(want access, link string) error {
	return job.Errorf(job.CodePermission,
		"%q is a link that leads outside the files folder; %s would grant access to its target", link, want.option()).
		WithHint("Ask the user to grant the link's target, or to copy it into the files folder.")
}

func neverGranted(guestPath string) error {
	return job.Errorf(job.CodePermission, "%q is private to the host; neither %s nor %s grants it",
		guestPath, option.AllowRead, option.AllowWrite)
}

// Refusals returns the messages that refuse a path, for a backend whose guest does not ask an FS.
func Refusals(guestPath string) (read, write, hidden string) {
	message := func(err error) string { return err.(*job.Error).Message }
	return message(notGranted(reading, guestPath)), message(notGranted(writing, guestPath)),
		message(neverGranted(guestPath))
}
