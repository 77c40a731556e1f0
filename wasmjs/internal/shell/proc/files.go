package proc

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// The usual ways to open a file for writing.
const (
	Overwrite = workspace.WriteOnly | workspace.Create | workspace.Truncate
	Append    = workspace.WriteOnly | workspace.Create | workspace.Append
)

// Errno returns the error of a code such as "ENOENT".
func Errno(code string) error { return &workspace.Error{Code: code} }

// Is reports whether err has a code such as "ENOENT".
func Is(err error, code string) bool {
	e, ok := errors.AsType[*workspace.Error](err)
	return ok && e.Code == code
}

// libcTexts are the messages in which the C library differs from Node by more than a capital.
var libcTexts = map[string]string{
	"EEXIST": "File exists", "EISDIR": "Is a directory", "ELOOP": "Too many levels of symbolic links",
	"EBUSY": "Device or resource busy", "EXDEV": "Invalid cross-device link", "ENAMETOOLONG": "File name too long",
	"EIO": "Input/output error", "ENOTSUP": "Operation not supported", "ECONNREFUSED": "Connection refused",
}

// Describe gives the message that GNU's programs have for an error. A refusal of the sandbox keeps its remedy.
func Describe(err error) string {
	if refusal, ok := errors.AsType[*job.Error](err); ok {
		if refusal.Hint == "" {
			return refusal.Message
		}
		return strings.TrimSuffix(refusal.Message, ".") + ". " + refusal.Hint
	}
	e, ok := errors.AsType[*workspace.Error](err)
	if !ok {
		return err.Error()
	}
	if text, ok := libcTexts[e.Code]; ok {
		return text
	}
	if _, text, _ := strings.Cut(e.Error(), ": "); text != "" {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return e.Code
}

// Join adds a name to a folder's path. Unlike path.Join it leaves ".." alone, which may follow a link.
func Join(dir, name string) string {
	if dir == "" || strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}

// Path returns the absolute path of a name, and charges for one operation on it.
func (p *Process) Path(name string) string {
	p.Burn(300 + 2*len(name))
	if name == "" || name[0] == '/' {
		return name
	}
	return Join(p.Dir, name)
}

// FS returns the sandbox's files, whose methods take the result of [Process.Path].
func (p *Process) FS() *workspace.FS { return p.Machine.FS }

// Stat describes a file or a device, following links.
func (p *Process) Stat(name string) (workspace.Info, error) { return p.Info(name, true) }

// Lstat describes a file, a device, or a link itself.
func (p *Process) Lstat(name string) (workspace.Info, error) { return p.Info(name, false) }

// Info is Stat or Lstat.
func (p *Process) Info(name string, follow bool) (workspace.Info, error) {
	full := p.Path(name)
	if r, w := p.device(full); r != nil || w != nil {
		kind := fs.ModeDevice | fs.ModeCharDevice
		if _, ok := DescriptorOf(full); ok {
			kind = fs.ModeNamedPipe
		}
		return workspace.Info{Mode: kind | 0o666, Links: 1, ModTime: time.Now()}, nil
	}
	describe := p.FS().Lstat
	if follow {
		describe = p.FS().Stat
	}
	info, err := describe(full)
	if err == nil && info.Size == 0 && p.Machine.Network.ListensOn(path.Clean(full)) {
		info.Mode |= fs.ModeSocket
	}
	return info, err
}

// IsDir reports a folder, or a link to one.
func (p *Process) IsDir(name string) bool {
	info, err := p.Stat(name)
	return err == nil && info.IsDir()
}

// SameFile reports whether two descriptions are of one file.
func SameFile(a, b workspace.Info) bool {
	return a.Ino != 0 && a.Ino == b.Ino && a.Mode == b.Mode && a.ModTime.Equal(b.ModTime)
}

// ReadDir lists a folder, sorted by name. The list is charged as by [Budget.Hold].
func (p *Process) ReadDir(name string) ([]workspace.Entry, error) {
	entries, err := p.FS().ReadDir(p.Path(name))
	p.Burn(60 * len(entries))
	p.Hold(64 * len(entries))
	return entries, err
}

// DescriptorOf returns the file descriptor that a path such as /dev/stdin or /dev/fd/3 stands for.
func DescriptorOf(path string) (number int, ok bool) {
	switch path {
	case "/dev/stdin":
		return 0, true
	case "/dev/stdout":
		return 1, true
	case "/dev/stderr":
		return 2, true
	}
	digits, ok := strings.CutPrefix(path, "/dev/fd/")
	if !ok {
		return 0, false
	}
	number, err := strconv.Atoi(digits)
	return number, err == nil
}

type zeros struct{}

func (zeros) Read(data []byte) (int, error) {
	clear(data)
	return len(data), nil
}

type empty struct{}

func (empty) Read([]byte) (int, error) { return 0, io.EOF }

// Empty is an input with nothing in it.
var Empty io.Reader = empty{}

// device returns the ends of one of the few devices that the shell itself provides.
func (p *Process) device(path string) (io.Reader, io.Writer) {
	switch path {
	case "/dev/null":
		return Empty, io.Discard
	case "/dev/zero":
		return zeros{}, io.Discard
	case "/dev/urandom", "/dev/random":
		return rand.Reader, io.Discard
	}
	switch number, ok := DescriptorOf(path); {
	case !ok:
		return nil, nil
	case number == 0:
		return p.Stdin, nil
	case number == 1:
		return nil, p.Stdout
	case number == 2:
		return nil, p.Stderr
	default:
		return p.Shell.Descriptor(p.Context, number)
	}
}

// OpenRaw opens a file or a device for a caller that charges its work and closes it. file is nil for a device.
func (p *Process) OpenRaw(name string, flag workspace.Flag, perm fs.FileMode) (
	r io.Reader, w io.Writer, file *workspace.File, err error,
) {
	full := p.Path(name)
	if r, w = p.device(full); r != nil && flag == workspace.ReadOnly || w != nil && flag != workspace.ReadOnly {
		return r, w, nil, nil
	}
	if file, err = p.FS().Open(full, flag|workspace.CheckMode, perm&^p.Umask); err != nil {
		return nil, nil, nil, err
	}
	return file, file, file, nil
}

// File is an open file or device, whose use is charged to the process. It is closed when the process ends.
type File struct {
	// Raw is nil for a device or standard input.
	Raw  *workspace.File
	Name string

	p *Process
	r io.Reader
	w io.Writer
}

// OpenFile opens a file or a device. perm is for a new file, before the umask.
func (p *Process) OpenFile(name string, flag workspace.Flag, perm fs.FileMode) (*File, error) {
	r, w, raw, err := p.OpenRaw(name, flag, perm)
	if err != nil {
		return nil, err
	}
	file := &File{Raw: raw, Name: name, p: p, r: r, w: w}
	if p.open == nil {
		p.open = map[*File]struct{}{}
	}
	p.open[file] = struct{}{}
	p.Keep(openFileSize)
	return file, nil
}

const openFileSize = 512

// Create opens a file for writing, and empties it.
func (p *Process) Create(name string) (*File, error) { return p.OpenFile(name, Overwrite, 0o666) }

// Open opens a file for reading. The name "-" is standard input.
func (p *Process) Open(name string) (*File, error) {
	if name == "-" {
		return p.Wrap(name, p.Stdin), nil
	}
	file, err := p.OpenFile(name, workspace.ReadOnly, 0)
	if err == nil && file.Raw != nil {
		if info, _ := file.Raw.Stat(); info.IsDir() {
			_ = file.Close()
			return nil, Errno("EISDIR")
		}
	}
	return file, err
}

// MustOpen is Open for a file that the command cannot do without.
func (p *Process) MustOpen(name string) *File {
	file, err := p.Open(name)
	if err != nil {
		p.Fatal("%s: %v", name, err)
	}
	return file
}

// Wrap makes a File of any reader.
func (p *Process) Wrap(name string, r io.Reader) *File { return &File{Name: name, p: p, r: r} }

// EachInput opens each file in turn, or standard input if there are no names. It warns of those that it cannot.
func (p *Process) EachInput(names []string, use func(file *File)) {
	if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		file, err := p.Open(name)
		if err != nil {
			p.Warn("%s: %v", name, err)
			continue
		}
		use(file)
		_ = file.Close()
	}
}

// Size returns the size of a file, or 0 if it is not known.
func (f *File) Size() int {
	if f.Raw == nil {
		return 0
	}
	info, _ := f.Raw.Stat()
	return int(info.Size)
}

// Read serves io.Reader. It may block, so the process's pending output is written first.
func (f *File) Read(data []byte) (int, error) {
	if f.Raw == nil {
		f.p.Flush()
	}
	n, err := f.r.Read(data[:min(len(data), 256<<10)])
	f.p.Scan(n + 20*bytesPerFuel)
	if err != nil {
		f.p.Check()
	}
	return n, err
}

// Write serves io.Writer. A failure ends the process.
func (f *File) Write(data []byte) (int, error) {
	f.Print(View(data))
	return len(data), nil
}

// Print writes text. A failure ends the process.
func (f *File) Print(text string) {
	if f.Raw == nil {
		f.p.Flush()
	}
	f.p.Send(f.w, text)
}

// Close closes the file, once.
func (f *File) Close() error {
	if _, ok := f.p.open[f]; !ok {
		return nil
	}
	delete(f.p.open, f)
	if f.p.Keep(-openFileSize); f.Raw == nil {
		return nil
	}
	return f.Raw.Close()
}

// Backed is a stream that may lead to a file.
type Backed interface {
	// File returns nil if it does not.
	File() *workspace.File
}

// StatInput describes standard input: a file if it was redirected from one, and otherwise a pipe.
func (p *Process) StatInput() workspace.Info {
	if input, ok := p.Stdin.(Backed); ok && input.File() != nil {
		if info, err := input.File().Stat(); err == nil {
			return info
		}
	}
	return workspace.Info{Mode: fs.ModeNamedPipe}
}

// IsOutput reports whether standard output was redirected to a file that is also an input.
func (f *File) IsOutput() bool {
	output, ok := f.p.Stdout.(Backed)
	if !ok || output.File() == nil || f.Raw == nil {
		return false
	}
	a, _ := f.Raw.Stat()
	b, _ := output.File().Stat()
	return SameFile(a, b)
}

// Writer returns the file as a process's Stdout, or for another process: writing to it charges nothing.
func (f *File) Writer() io.Writer { return f.w }
