package netpolicy

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

const (
	spliceBuffer = 16 << 10
	// SpliceMemory is about what a call of Splice holds.
	SpliceMemory = spliceBuffer + 16<<10
	// linger is how long what was written before a close may take to leave.
	linger = 5 * time.Second
)

// Splice makes the peer of end stand for conn: it passes on bytes, half-closes and errors in both
// directions. It returns when the connection is over, and has closed both by then.
func Splice(conn net.Conn, end *Pipe) {
	abandoned := make(chan struct{})
	abandon := sync.OnceFunc(func() {
		_ = conn.SetWriteDeadline(time.Now().Add(linger))
		close(abandoned)
	})
	end.mu.Lock()
	end.onPeerClosed = abandon
	alreadyClosed := end.peer.closed
	end.mu.Unlock()
	if alreadyClosed {
		abandon()
	}

	received := make(chan struct{})
	go func() {
		defer close(received)
		receive(conn, end)
	}()
	if send(conn, end) {
		select {
		case <-received:
		case <-abandoned:
		}
	}
	_ = conn.Close()
	_ = end.Close()
	<-received
}

func receive(conn net.Conn, end *Pipe) {
	buffer := make([]byte, spliceBuffer)
	for {
		size, err := conn.Read(buffer)
		if _, refused := end.Write(buffer[:size]); refused != nil {
			return
		}
		switch {
		case err == nil:
			continue
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			_ = end.CloseWrite()
		default:
			end.Break(err)
			_ = conn.Close()
		}
		return
	}
}

// send reports whether the other direction may go on.
func send(conn net.Conn, end *Pipe) bool {
	for {
		data, err := end.await(window)
		if errors.Is(err, io.EOF) {
			half, ok := conn.(interface{ CloseWrite() error })
			return ok && !errors.Is(half.CloseWrite(), errors.ErrUnsupported)
		}
		if err != nil {
			return false
		}
		if _, err := conn.Write(data); err != nil {
			// An answer that came before the failure is still to be read.
			end.mu.Lock()
			end.peer.refusal = err
			end.peer.wake()
			end.mu.Unlock()
			return true
		}
	}
}
