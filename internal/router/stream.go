package router

import (
	"context"
	"io"
	"sync"

	"github.com/jsandbox/jsandbox/internal/backend"
)

const sentOutput = "sent output to the caller"

// streamingWriter also gives an attempt's output to the caller, which pins the attempt.
type streamingWriter struct {
	attempt      *attempt
	kept, stream io.Writer
}

func (w streamingWriter) Write(p []byte) (int, error) {
	if len(p) > 0 && !w.attempt.held.add(w.stream, p) && w.attempt.pin(sentOutput) == nil {
		_, _ = w.stream.Write(p) // The result has the output, whatever becomes of the caller's copy.
	}
	return w.kept.Write(p)
}

func (a *attempt) output(kept, stream io.Writer) io.Writer {
	if stream == nil {
		return kept
	}
	return streamingWriter{a, kept, stream}
}

// holdOutput keeps output back until the attempt is pinned or finished, or fallback proves absent.
func (a *attempt) holdOutput(ctx context.Context, fallback backend.Backend) {
	a.held.room = 32 << 20
	a.run.work.Go(func() {
		if fallback.Available(ctx) != nil && ctx.Err() == nil {
			_ = a.pin(sentOutput) // It fails only if the job has moved after all.
		}
	})
}

// heldOutput is output that the caller has not been given yet. Its zero value holds none.
type heldOutput struct {
	mu     sync.Mutex
	room   int
	writes []heldWrite
}

type heldWrite struct {
	stream io.Writer
	data   []byte
}

// add reports whether p was held.
func (h *heldOutput) add(stream io.Writer, p []byte) bool {
	const overhead = 64
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(p)+overhead > h.room {
		return false
	}
	h.room -= len(p) + overhead
	h.writes = append(h.writes, heldWrite{stream, append([]byte(nil), p...)})
	return true
}

// release writes what is held, in its order, and holds no more.
func (h *heldOutput) release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, held := range h.writes {
		_, _ = held.stream.Write(held.data)
	}
	h.room, h.writes = 0, nil
}
