package channel

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"testing"
)

func frame(kind byte, id, length uint32, payload ...byte) []byte {
	return append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte{kind}, id), length), payload...)
}

func data(id uint32, size int) []byte {
	return frame(frameData, id, uint32(size), make([]byte, size)...)
}

// hold serves a stream by never reading it.
func hold(stream *Stream) { <-stream.Done() }

// scripted is an agent that says its piece, hangs up, and ignores all that it is told.
type scripted struct{ io.Reader }

func (scripted) Write(p []byte) (int, error) { return len(p), nil }
func (scripted) Close() error                { return nil }

func TestViolationsEndTheChannel(t *testing.T) {
	open := frame(frameOpen, 2, 0)
	for name, input := range map[string][]byte{
		"unknown kind":    frame(9, 2, 0),
		"the host's id":   frame(frameOpen, 1, 0),
		"an id again":     slices.Concat(open, open),
		"huge frame":      slices.Concat(open, frame(frameData, 2, 1<<31)),
		"past the window": slices.Concat(open, data(2, NarrowWindow), data(2, 1)),
		"after the end":   slices.Concat(open, frame(frameEnd, 2, 0), data(2, 1)),
		"unearned credit": slices.Concat(open, frame(frameCredit, 2, 1<<32-1)),
	} {
		c := New(scripted{bytes.NewReader(input)}, hold)
		if <-c.Done(); !errors.Is(c.Err(), ErrProtocol) {
			t.Errorf("%s: %v", name, c.Err())
		}
	}
}

func TestAgentThatOnlyOpensIsBounded(t *testing.T) {
	ours, theirs := net.Pipe()
	var served atomic.Int64
	c := New(ours, func(stream *Stream) {
		served.Add(1)
		hold(stream)
	})
	for id := uint32(2); c.Err() == nil; {
		var batch []byte
		for range 1000 {
			batch, id = append(batch, frame(frameOpen, id, 0)...), id+2
		}
		_, _ = theirs.Write(batch)
	}
	if !errors.Is(c.Err(), ErrProtocol) || served.Load() > maxAccepted {
		t.Errorf("%d streams were served, and then: %v", served.Load(), c.Err())
	}
}

func TestWriterWaitsForCreditAndOtherStreamsDoNot(t *testing.T) {
	ours, theirs := net.Pipe()
	c := New(ours, hold)
	defer c.Fail(io.EOF)
	stalled, lively := c.Open(), c.Open()
	written := make(chan error, 1)
	go func() {
		_, err := stalled.Write(make([]byte, wideWindow+5))
		written <- err
	}()
	nextData := func() (id uint32, size int) {
		for header := make([]byte, headerSize); ; {
			if _, err := io.ReadFull(theirs, header); err != nil {
				t.Fatal(err)
			}
			if header[0] == frameData {
				size, _ := io.CopyN(io.Discard, theirs, int64(binary.BigEndian.Uint32(header[5:])))
				return binary.BigEndian.Uint32(header[1:]), int(size)
			}
		}
	}
	for received := 0; received < wideWindow; {
		_, size := nextData()
		received += size
	}
	_, _ = lively.Write([]byte("hi"))
	if id, size := nextData(); id != lively.id || size != 2 {
		t.Fatalf("got %d bytes on stream %d", size, id)
	}
	_, _ = theirs.Write(frame(frameCredit, stalled.id, 5))
	if id, size := nextData(); id != stalled.id || size != 5 || <-written != nil {
		t.Errorf("got %d bytes on stream %d", size, id)
	}
}

func TestOnlyAnEndReadsAsOne(t *testing.T) {
	for name, test := range map[string]struct {
		last []byte
		want error
	}{
		"end, then reset": {slices.Concat(frame(frameEnd, 2, 0), frame(frameReset, 2, 0)), nil},
		"reset":           {frame(frameReset, 2, 0), ErrReset},
		"hang-up":         {nil, io.ErrUnexpectedEOF},
	} {
		done := make(chan struct{})
		New(scripted{bytes.NewReader(slices.Concat(frame(frameOpen, 2, 0), data(2, 3), test.last))},
			func(stream *Stream) {
				defer close(done)
				<-stream.Done()
				if got, err := io.ReadAll(stream); len(got) != 3 || err != test.want {
					t.Errorf("%s: %d bytes and %v", name, len(got), err)
				}
			})
		<-done
	}
}

func FuzzChannel(f *testing.F) {
	f.Add(slices.Concat(frame(frameOpen, 2, 0), frame(frameData, 2, 7, 'M', 0, 0, 0, 2, '{', '}'),
		frame(frameEnd, 2, 0)))
	f.Add(slices.Concat(frame(frameOpen, 4, 0), frame(frameData, 4, 5, 'M', 255, 255, 255, 255),
		frame(frameReset, 4, 0)))
	f.Add(slices.Concat(data(1, 10), frame(frameCredit, 1, 1), frame(frameEnd, 1, 0)))
	f.Fuzz(func(t *testing.T, input []byte) {
		c := New(scripted{bytes.NewReader(input)}, func(stream *Stream) {
			var message any
			if ReadMessage(stream, 1<<10, &message) == nil {
				_, _ = io.Copy(stream, stream)
			}
		})
		stream := c.Open()
		_, _ = stream.Write([]byte("request"))
		if got, _ := io.ReadAll(stream); len(got) > len(input) {
			t.Errorf("%d bytes came of %d", len(got), len(input))
		}
		<-c.Done()
		if _, err := stream.Write([]byte("late")); err == nil {
			t.Error("a stream outlived its channel")
		}
	})
}
