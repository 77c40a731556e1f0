package proc

import (
	"io"
	"strings"
)

// Unreader is an input that can take back what was read too far, for the next command that reads it.
type Unreader interface {
	Unread(data []byte)
}

const (
	firstReadSize = 512
	readSize      = 64 << 10
)

// Scanner splits an input into lines of any length. What it returns is valid until its next call.
type Scanner struct {
	// End is the byte that ends a line.
	End byte
	// Ended reports that the latest line had its End.
	Ended bool

	file   *File
	buffer Buffer
	start  int
	eof    bool
}

// Scanner returns a Scanner of lines that end with the given byte. The caller closes it.
func (f *File) Scanner(end byte) *Scanner {
	return &Scanner{End: end, file: f, buffer: Buffer{Budget: f.p.Budget}}
}

// Pending returns what has been read and not consumed.
func (s *Scanner) Pending() string { return View(s.buffer.Bytes[s.start:]) }

// Consume drops the start of Pending.
func (s *Scanner) Consume(count int) { s.start += count }

// Fill adds to Pending, and reports false at the end of the input. A failure ends the process.
func (s *Scanner) Fill() bool {
	for !s.eof {
		b := &s.buffer
		if s.start > 0 {
			b.Bytes = b.Bytes[:copy(b.Bytes, b.Bytes[s.start:])]
			s.start = 0
		}
		// The buffer starts small, since many inputs are, and `read` takes one line at a time.
		if room := cap(b.Bytes); room < readSize {
			b.Grow(max(firstReadSize, 4*room, min(s.file.Size()+1, readSize)))
		} else {
			b.Grow(readSize / 2)
		}
		n, err := s.file.Read(b.Bytes[len(b.Bytes):cap(b.Bytes)])
		b.Bytes = b.Bytes[:len(b.Bytes)+n]
		if s.eof = err != nil; s.eof && err != io.EOF {
			s.file.p.Fatal("%s: %v", s.file.Name, err)
		}
		if n > 0 {
			return true
		}
	}
	return false
}

// More reports whether any input is left.
func (s *Scanner) More() bool { return s.start < len(s.buffer.Bytes) || s.Fill() }

// Line returns the next line without its end.
func (s *Scanner) Line() (line string, ok bool) {
	for searched := 0; ; {
		pending := s.Pending()
		if i := strings.IndexByte(pending[searched:], s.End); i >= 0 {
			s.start += searched + i + 1
			s.Ended = true
			s.buffer.Budget.Burn(4)
			return pending[:searched+i], true
		}
		if searched = len(pending); !s.Fill() {
			line = s.Pending()
			s.start += len(line)
			s.Ended = false
			return line, line != ""
		}
	}
}

// Block returns one or more whole lines with their ends. Only the last line of the input may lack its end.
func (s *Scanner) Block() (block string, ok bool) {
	for searched := 0; ; {
		pending := s.Pending()
		if i := strings.LastIndexByte(pending[searched:], s.End); i >= 0 {
			s.start += searched + i + 1
			return pending[:searched+i+1], true
		}
		if searched = len(pending); !s.Fill() {
			block = s.Pending()
			s.start += len(block)
			return block, block != ""
		}
	}
}

// Close gives what is pending back to the input, if it can take it, and frees the buffer.
func (s *Scanner) Close() {
	if input, ok := s.file.r.(Unreader); ok && s.Pending() != "" {
		input.Unread(s.buffer.Bytes[s.start:])
	}
	s.buffer.Free()
	s.start = 0
}

// Lines yields each line without its end, valid until the next.
func (f *File) Lines(end byte) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		s := f.Scanner(end)
		defer s.Close()
		for line, ok := s.Line(); ok && yield(line); {
			line, ok = s.Line()
		}
	}
}

// Chunks yields the input as it arrives. Each piece is valid until the next.
func (f *File) Chunks(yield func(string) bool) {
	s := f.Scanner(0)
	defer s.Close()
	for s.Fill() {
		chunk := s.Pending()
		if s.Consume(len(chunk)); !yield(chunk) {
			return
		}
	}
}

// ReadAll returns the rest of the input, charged as by [Budget.Hold].
func (f *File) ReadAll() string {
	all := Buffer{Budget: f.p.Budget}
	all.Grow(f.Size())
	for chunk := range f.Chunks {
		all.Add(chunk)
	}
	return all.Take()
}

// ReadFile returns a file's content, charged as by [Budget.Hold].
func (p *Process) ReadFile(name string) (string, error) {
	file, err := p.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return file.ReadAll(), nil
}

// MustRead is ReadFile for a file that the command cannot do without.
func (p *Process) MustRead(name string) string {
	file := p.MustOpen(name)
	defer file.Close()
	return file.ReadAll()
}

// SplitLines returns the lines of text without their ends. The list is charged as by [Budget.Hold].
func (b *Budget) SplitLines(text string, end byte) []string {
	if text == "" {
		return nil
	}
	text = strings.TrimSuffix(text, string(end))
	count := strings.Count(text, string(end)) + 1
	b.Hold(16 * count)
	lines := make([]string, 0, count)
	for line := range strings.SplitSeq(text, string(end)) {
		b.Burn(3)
		lines = append(lines, line)
	}
	return lines
}
