package http

import (
	"bytes"
	"sync"
	"sync/atomic"
)

// spool downloads the rest of a body ahead of the guest, so that its connection is freed.
type spool struct {
	x *exchange
	// total is the bytes in all of the job's spools, which stop at room.
	total *atomic.Int64
	room  int64
	// arrived wakes the guest's read, and drained the download.
	arrived, drained chan struct{}

	mu     sync.Mutex
	pieces [][]byte
	// end is io.EOF, or the error that ended the download.
	end error
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (x *exchange) startSpool(total *atomic.Int64, room int64) {
	x.spool = &spool{x: x, total: total, room: room, arrived: make(chan struct{}, 1), drained: make(chan struct{}, 1)}
	go x.spool.download()
}

func (s *spool) wake() { signal(s.drained) }

func (s *spool) download() {
	for end := error(nil); end == nil; {
		var piece []byte
		if end = s.awaitRoom(); end == nil {
			piece, end = s.x.receive()
		}
		s.mu.Lock()
		if len(piece) > 0 {
			if err := s.x.reserve(int64(len(piece))); err != nil {
				end = err
			} else {
				s.total.Add(int64(len(piece)))
				s.pieces = append(s.pieces, bytes.Clone(piece))
			}
		}
		s.end = end
		s.mu.Unlock()
		signal(s.arrived)
	}
}

// awaitRoom lets an empty spool go on in any case, since the guest may be waiting for it.
func (s *spool) awaitRoom() error {
	for {
		s.mu.Lock()
		empty := len(s.pieces) == 0
		s.mu.Unlock()
		if empty || s.total.Load() < s.room {
			return nil
		}
		select {
		case <-s.drained:
		case <-s.x.ctx.Done():
			return s.x.ctx.Err()
		}
	}
}

func (s *spool) complete() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end != nil
}

// next waits for a piece, or for the end.
func (s *spool) next() ([]byte, error) {
	for {
		if piece, end := s.take(); piece != nil || end != nil {
			return piece, end
		}
		<-s.arrived
	}
}

func (s *spool) take() ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pieces) == 0 {
		return nil, s.end
	}
	piece := s.pieces[0]
	s.pieces[0], s.pieces = nil, s.pieces[1:]
	s.total.Add(-int64(len(piece)))
	s.x.release(int64(len(piece)))
	s.wake()
	return piece, nil
}

// discard drops what was not read. The exchange's context has ended, so nothing more is added.
func (s *spool) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, piece := range s.pieces {
		s.total.Add(-int64(len(piece)))
	}
	s.pieces, s.end = nil, s.x.ctx.Err()
}
