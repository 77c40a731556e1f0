package channel

import (
	"bytes"
	"io"
	"sync"
)

// Stream is a two-way flow of bytes. Its opener closes it. One goroutine may read while another
// writes, and any may close it.
type Stream struct {
	channel *Channel
	id      uint32
	window  int
	done    chan struct{}

	changed sync.Cond
	unread  bytes.Buffer
	// owed counts bytes that were read but not yet credited to the agent.
	owed                  int
	credit                int
	readEnded, writeEnded bool
	err                   error
}

// Read returns what arrived before a reset, then io.EOF if the agent had ended its side.
func (s *Stream) Read(p []byte) (int, error) {
	c := s.channel
	c.mu.Lock()
	defer c.mu.Unlock()
	for s.unread.Len() == 0 {
		if s.readEnded {
			return 0, io.EOF
		}
		if s.err != nil {
			return 0, s.err
		}
		s.changed.Wait()
	}
	n, _ := s.unread.Read(p)
	if s.owed += n; s.owed >= s.window/4 && s.err == nil {
		c.send(frameCredit, s.id, s.owed, nil)
		s.owed = 0
	}
	return n, nil
}

func (s *Stream) Write(p []byte) (int, error) {
	c := s.channel
	c.mu.Lock()
	defer c.mu.Unlock()
	for written := 0; ; {
		switch {
		case s.err != nil:
			return written, s.err
		case s.writeEnded:
			return written, io.ErrClosedPipe
		case written == len(p):
			return written, nil
		case s.credit == 0:
			s.changed.Wait()
		case len(c.backlog) >= softBacklog:
			c.drained.Wait()
		default:
			n := min(len(p)-written, s.credit, maxPayload)
			s.credit -= n
			c.send(frameData, s.id, n, p[written:written+n])
			written += n
		}
	}
}

// CloseWrite tells the agent that nothing more will be written.
func (s *Stream) CloseWrite() error {
	s.channel.mu.Lock()
	defer s.channel.mu.Unlock()
	if s.err == nil && !s.writeEnded {
		s.writeEnded = true
		s.channel.send(frameEnd, s.id, 0, nil)
	}
	return s.err
}

// Close abandons the stream, and never blocks. After CloseWrite, the agent still reads all that
// was written. It always returns nil.
func (s *Stream) Close() error {
	s.channel.mu.Lock()
	defer s.channel.mu.Unlock()
	if s.err == nil && (!s.readEnded || !s.writeEnded) {
		s.channel.send(frameReset, s.id, 0, nil)
	}
	s.abort(ErrReset)
	return nil
}

// Done is closed once either end has abandoned the stream.
func (s *Stream) Done() <-chan struct{} { return s.done }

func (s *Stream) abort(reason error) {
	if s.err != nil {
		return
	}
	s.err = reason
	delete(s.channel.streams, s.id)
	close(s.done)
	s.changed.Broadcast()
	s.channel.drained.Broadcast()
}
