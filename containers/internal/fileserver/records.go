package fileserver

import (
	"bufio"
	"bytes"
	"io"
	"os"

	"github.com/jsandbox/jsandbox/containers/internal/channel"
)

// recordReader reads messages, and as an io.Reader the data records between two of them.
type recordReader struct {
	from io.Reader
	// kind and left describe the record in hand. There is none while kind is zero.
	kind channel.Kind
	left int64
	err  error
}

func (r *recordReader) Read(p []byte) (n int, err error) {
	for r.err == nil && (r.kind == 0 || r.kind == channel.Data && r.left == 0) {
		r.kind, r.left, r.err = channel.ReadHeader(r.from)
	}
	if r.err == nil && r.kind != channel.Data {
		return 0, io.EOF
	}
	if r.err == nil {
		n, r.err = r.from.Read(p[:min(int64(len(p)), r.left)])
		r.left -= int64(n)
	}
	if r.err == io.EOF {
		r.err = channel.Violation("a list of changes that breaks off")
	}
	return n, r.err
}

// nextMessage first skips any data that was not read.
func (r *recordReader) nextMessage(message any) error {
	if _, err := io.Copy(io.Discard, r); err != nil {
		return err
	}
	if r.kind != channel.Message {
		return channel.Violation("a record of kind %d among changes", r.kind)
	}
	r.kind = 0
	return channel.DecodeBody(r.from, r.left, maxChange, message)
}

// recordWriter writes data records.
type recordWriter struct{ to io.Writer }

func (w recordWriter) Write(p []byte) (int, error) {
	return len(p), channel.WriteRecord(w.to, channel.Data, p)
}

// spool holds a list of changes until all of it has arrived: in memory while it is small, and then in a
// temporary file. Its writes never fail, so that the stream stays in step. reader reports what went wrong.
type spool struct {
	buffer bytes.Buffer
	file   *os.File
	err    error
}

func (s *spool) Write(p []byte) (int, error) {
	if s.buffer.Write(p); s.buffer.Len() >= 2*chunkSize {
		s.flush()
	}
	return len(p), nil
}

func (s *spool) flush() {
	if s.file == nil && s.err == nil {
		if s.file, s.err = os.CreateTemp("", "jsandbox-changes-"); s.err == nil {
			_ = os.Remove(s.file.Name()) // Where an open file can be removed, a crash then leaves nothing.
		}
	}
	if s.err == nil {
		_, s.err = s.buffer.WriteTo(s.file)
	}
	s.buffer.Reset()
}

func (s *spool) reader() (io.Reader, error) {
	if s.file == nil || s.err != nil {
		return &s.buffer, s.err
	}
	_, err := s.file.Seek(0, io.SeekStart)
	return io.MultiReader(bufio.NewReaderSize(s.file, chunkSize), &s.buffer), err
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
