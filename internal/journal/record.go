package journal

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"
	"time"
	"unicode/utf8"
)

// This file defines the stored format. Every later release must read it: change it only by adding a
// version. testdata/v1.tar.gz holds a sample.
const formatVersion = 1

// header is the first line of a log.
type header struct {
	Version int    `json:"version"`
	Folder  text   `json:"folder"`
	Boot    string `json:"boot"`
}

type operation string

const (
	// opOpen starts to track the regular file at Path under the number File. Was is nil if the job created it.
	// Reverting this record restores the whole file, whatever names it had while it was written.
	opOpen operation = "open"
	// opRange says that the old bytes of File in Span are in the data file, at At.
	opRange operation = "range"
	// opAppend says that the job added Span to the end of File.
	opAppend operation = "append"
	// opLost says that old bytes of File were not kept.
	opLost operation = "lost"

	opMkdir   operation = "mkdir"   // Path was created.
	opSymlink operation = "symlink" // Path was created, as Now.
	opLink    operation = "link"    // Path was created as another name of From, which was as in Was.
	opRename  operation = "rename"  // From, which was as in Was, became Path.
	opRemove  operation = "remove"  // Path, which was as in Was, was deleted. Kept says where it is.
	// opAttributes says that the mode or time of a folder or link changed from Was to Now.
	opAttributes operation = "attributes"
	// opKeep asks recovery not to revert the job.
	opKeep operation = "keep"
)

// keeping says what became of a deleted file. It is empty for folders and links, which Was describes fully.
type keeping string

const (
	keptLink keeping = "link" // The store has another name of the file itself.
	keptCopy keeping = "copy"
	keptOwn  keeping = "own" // The job created File, so there is nothing to restore.
	keptNot  keeping = "no"
)

// record is one line of a log.
type record struct {
	Op   operation `json:"op"`
	Path text      `json:"path,omitempty"`
	From text      `json:"from,omitempty"`
	File int       `json:"file,omitempty"`
	Was  *stamp    `json:"was,omitempty"`
	Now  *stamp    `json:"now,omitempty"`
	Span span      `json:"span,omitzero"`
	// At is an offset in the data file, or the number in the name of a kept file.
	At   int64   `json:"at,omitempty"`
	Kept keeping `json:"kept,omitempty"`
	// Replaces marks the two records of a rename over another file: a removal, and then the rename.
	Replaces bool `json:"replaces,omitempty"`

	// position counts the records before this one. It is not stored.
	position int
}

// span is a range of a file's bytes.
type span struct {
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`
	Sum    uint32 `json:"sum"`
	// Time is when the job began to write it, in Unix nanoseconds.
	Time int64 `json:"time,omitempty"`
}

func (s span) end() int64 { return s.Offset + s.Length }

func (s span) extended(data []byte) span {
	s.Length, s.Sum = s.Length+int64(len(data)), extendSum(s.Sum, data)
	return s
}

// isIn reports whether a file holds the span's bytes at an offset.
func (s span) isIn(ctx context.Context, file *os.File, offset int64) (bool, error) {
	buffer := make([]byte, min(s.Length, pieceSize))
	var sum uint32
	for left := s.Length; left > 0; {
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		n, err := file.ReadAt(buffer[:min(left, pieceSize)], offset+s.Length-left)
		if err == io.EOF {
			return false, nil
		} else if err != nil {
			return false, err
		}
		sum, left = extendSum(sum, buffer[:n]), left-int64(n)
	}
	return sum == s.Sum, nil
}

// extendSum continues a span's checksum, which is the IEEE CRC-32.
func extendSum(sum uint32, data []byte) uint32 { return crc32.Update(sum, crc32.IEEETable, data) }

// FileID identifies a file on the host, whatever its name.
type FileID struct {
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
}

// stamp describes a file at one moment.
type stamp struct {
	ID   FileID      `json:"id"`
	Mode fs.FileMode `json:"mode"`
	Size int64       `json:"size"`
	// Seconds and Nanos are the time of modification.
	Seconds int64 `json:"seconds"`
	Nanos   int64 `json:"nanos"`
	Links   int   `json:"links"`
	UID     int   `json:"uid"`
	GID     int   `json:"gid"`
	Target  text  `json:"target,omitempty"`
}

func (s *stamp) modified() time.Time { return time.Unix(s.Seconds, s.Nanos) }
func (s *stamp) isLink() bool        { return s.Mode&fs.ModeSymlink != 0 }

func (s *stamp) setModified(t time.Time) { s.Seconds, s.Nanos = t.Unix(), int64(t.Nanosecond()) }

// same reports that nothing suggests an edit between two stamps. It ignores the ID, because a file that
// an undo has restored from a copy has a new one.
func (s *stamp) same(other *stamp) bool {
	switch {
	case s.Mode.Type() != other.Mode.Type():
		return false
	case s.Mode.IsRegular():
		return s.Mode == other.Mode && s.Size == other.Size && s.Seconds == other.Seconds && s.Nanos == other.Nanos
	}
	return s.Target == other.Target
}

func newStamp(info fs.FileInfo, details Details) *stamp {
	s := &stamp{
		ID: details.ID, Mode: info.Mode(), Size: info.Size(), Links: details.Links, UID: details.uid, GID: details.gid,
	}
	s.setModified(info.ModTime())
	return s
}

func stampAt(root *os.Root, name string) (*stamp, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	s := newStamp(info, DetailsAt(root, name, info))
	if s.isLink() {
		target, err := root.Readlink(name)
		s.Target = text(target)
		return s, err
	}
	return s, nil
}

func stampOf(file *os.File) (*stamp, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return newStamp(info, DetailsOf(file, info)), nil
}

// Details is what the host knows of a file beyond [fs.FileInfo].
type Details struct {
	ID                FileID
	Links             int
	Accessed, Changed time.Time
	uid, gid          int
}

// text is a file name. It may hold any bytes, which JSON cannot, so an unusual one is percent-encoded.
type text string

func (t text) parent() text { return text(path.Dir(string(t))) }

func (t text) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(t)) && !strings.Contains(string(t), "%") {
		return []byte(t), nil
	}
	return []byte(url.PathEscape(string(t))), nil
}

func (t *text) UnmarshalText(encoded []byte) error {
	decoded, err := url.PathUnescape(string(encoded))
	*t = text(decoded)
	return err
}

// fileState is how the job last left a tracked file. It changes with every write, so it is not in the log:
// it is overwritten in place, in the slot of the states file that has the file's number.
type fileState struct {
	ID                   FileID
	Size, Seconds, Nanos int64
	Mode                 fs.FileMode
	// Changed is false for a file that was only opened.
	Changed bool
	// Rewritten is true after any change but an append.
	Rewritten bool
	// Shared is true if someone else changed the file between two of the job's changes.
	Shared bool
	// Run is the job's latest series of adjoining writes. It may include the one that is pending.
	Run span
	// Pending is when a change began that has not been seen to end, in Unix nanoseconds. It leaves the
	// file with a size from MinSize to MaxSize.
	Pending, MinSize, MaxSize int64
}

// slotSize divides the size of a page, so a slot is written whole or not at all.
const slotSize = 128

func (f *fileState) stamp() *stamp {
	return &stamp{ID: f.ID, Mode: f.Mode, Size: f.Size, Seconds: f.Seconds, Nanos: f.Nanos}
}

func (f *fileState) setStamp(s *stamp) {
	f.ID, f.Mode, f.Size, f.Seconds, f.Nanos, f.Pending = s.ID, s.Mode, s.Size, s.Seconds, s.Nanos, 0
}

// encode writes the fields in order, little-endian. It is spelt out because it runs twice for each write.
func (f *fileState) encode(slot *[slotSize]byte) {
	order := binary.LittleEndian
	out := order.AppendUint64(order.AppendUint64(slot[:0], f.ID.Device), f.ID.Inode)
	add := func(numbers ...int64) {
		for _, n := range numbers {
			out = order.AppendUint64(out, uint64(n))
		}
	}
	add(f.Size, f.Seconds, f.Nanos)
	out = order.AppendUint32(out, uint32(f.Mode))
	for _, flag := range [...]bool{f.Changed, f.Rewritten, f.Shared} {
		if out = append(out, 0); flag {
			out[len(out)-1] = 1
		}
	}
	add(f.Run.Offset, f.Run.Length)
	out = order.AppendUint32(out, f.Run.Sum)
	add(f.Run.Time, f.Pending, f.MinSize, f.MaxSize)
}

func (f *fileState) decode(slot *[slotSize]byte) error {
	return binary.Read(bytes.NewReader(slot[:]), binary.LittleEndian, f)
}
