package store

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
)

// entryCost is charged for each file and folder, so that a million empty ones are a bomb too.
const entryCost = 2048

// Budget bounds the unpacked size of one tree. It is safe for concurrent use.
type Budget struct {
	Limit int64
	spent atomic.Int64
}

// Spend takes bytes from the budget, or fails and takes none.
func (b *Budget) Spend(bytes int64) error {
	if bytes <= b.Limit {
		if b.spent.Add(bytes) <= b.Limit {
			return nil
		}
		b.spent.Add(-bytes)
	}
	return &TooLargeError{b.Limit}
}

// TooLargeError reports a spent Budget.
type TooLargeError struct{ Limit int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the dependencies unpack to more than the limit of %.4g MiB", float64(e.Limit)/(1<<20))
}

// unpacker writes a tarball's files under dir. It makes only files and folders, and dir starts
// empty, so no path can lead out through a link.
type unpacker struct {
	dir     string
	budget  *Budget
	create  func(name string, mode fs.FileMode) (io.WriteCloser, error)
	size    int64
	folders map[string]bool
	buffer  []byte
}

func createFile(name string, mode fs.FileMode) (io.WriteCloser, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|openFlags, mode)
}

func (u *unpacker) unpack(tarball io.Reader) error {
	u.folders, u.buffer = map[string]bool{".": true}, make([]byte, 64<<10)
	if err := os.Mkdir(u.dir, 0o755); err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(tarball, 32<<10)
	var plain io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return damaged(err)
		}
		plain = unzipped
	}
	// The budget sees entries only, and a stream can be made of nothing but extended headers.
	bounded := &io.LimitedReader{R: plain, N: u.budget.Limit}
	archive := tar.NewReader(bounded)
	for {
		header, err := archive.Next()
		if err == nil {
			err = u.extract(header, archive)
		} else if err != io.EOF {
			err = damaged(err)
		}
		switch {
		case err != nil && bounded.N <= 0:
			return &TooLargeError{u.budget.Limit}
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		}
	}
}

func damaged(err error) error { return fmt.Errorf("its tarball is damaged: %w", err) }

func (u *unpacker) spend(bytes int64) error {
	err := u.budget.Spend(bytes)
	if err == nil {
		u.size += bytes
	}
	return err
}

func (u *unpacker) extract(header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeXGlobalHeader {
		return nil
	}
	name, err := entryPath(header.Name)
	switch {
	case err != nil:
		return err
	case header.Typeflag == tar.TypeSymlink || header.Typeflag == tar.TypeLink:
		return fmt.Errorf("its tarball holds a link, %.200q", header.Name)
	case header.Typeflag == tar.TypeDir:
		return nil // as with npm, an empty folder is not made
	case header.Typeflag != tar.TypeReg:
		return fmt.Errorf("its tarball holds a special file, %.200q", header.Name)
	case name == ".":
		return nil
	}
	if err := u.spend(min(header.Size, u.budget.Limit) + entryCost); err != nil {
		return err
	}
	if err := u.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if header.Mode&0o111 != 0 {
		mode = 0o755
	}
	file, err := u.create(filepath.Join(u.dir, name), mode)
	if err != nil {
		return err
	}
	// The struct hides ReadFrom, which would allocate a buffer for each file
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, u.buffer)
	if _, onDisk := errors.AsType[*fs.PathError](err); err != nil && !onDisk {
		err = damaged(err)
	}
	return errors.Join(err, file.Close())
}

func (u *unpacker) makeFolder(name string) error {
	if u.folders[name] {
		return nil
	}
	if err := u.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := u.spend(entryCost); err != nil {
		return err
	}
	u.folders[name] = true
	// The folder may exist already, where the file system ignores case.
	if err := os.Mkdir(filepath.Join(u.dir, name), 0o755); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// entryPath drops the tarball's top folder, whatever its name.
func entryPath(name string) (string, error) {
	slashed := strings.ReplaceAll(name, `\`, "/")
	if strings.HasPrefix(slashed, "/") || len(slashed) > 1 && slashed[1] == ':' {
		return "", fmt.Errorf("its tarball holds an absolute path, %.200q", name)
	}
	if slices.Contains(strings.Split(slashed, "/"), "..") {
		return "", fmt.Errorf("its tarball holds a path that leaves the package, %.200q", name)
	}
	_, inner, _ := strings.Cut(slashed, "/")
	inner = path.Clean("./" + inner)
	if len(inner) > 1024 || !filepath.IsLocal(inner) {
		return "", fmt.Errorf("its tarball holds a path that this system cannot store, %.200q", name)
	}
	return inner, nil
}
