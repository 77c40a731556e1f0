package zlib

import (
	"bytes"
	"time"
)

// encoder feeds a compressor piece by piece, and holds what it wrote until the guest has room.
//
// The libraries' compressors take several times the memory of Node's. So that a script can have as many
// streams open as under Node, a compressor is dropped as soon as its input is complete, and in a crowded
// job it is made only once there is enough input to be worth its memory.
type encoder struct {
	settings
	memory allowance
	writer compressor
	// writerMemory is zero while the writer is absent or suspended.
	writerMemory int64
	// waiting is input that the writer has not been given, and pending is output that the guest has not.
	waiting, pending bytes.Buffer
	// due is how much of the waiting input is to be compressed before any more is taken.
	due      int
	flushed  flushMode // the strongest flush since the last input
	finished bool
}

func (e *encoder) step(input, output []byte, mode flushMode) (consumed, produced int, err error) {
	for err == nil {
		produced += copy(output[produced:], e.pending.Next(len(output)-produced))
		// To finish at once lets the compressor go before the next one is made.
		hurried := mode == flushFinish && e.memory.crowded()
		rest := input[consumed:]
		switch {
		case e.finished, produced == len(output) && !hurried,
			e.due == 0 && len(rest) == 0 && mode <= e.flushed:
			return consumed, produced, e.rest()
		case e.due > 0:
			err = e.compressPiece(len(rest) == 0 && mode == flushFinish)
		case len(rest) > 0:
			piece := rest[:min(len(rest), pieceSize)]
			consumed += len(piece)
			err = e.accept(piece)
		case e.waiting.Len() > 0:
			e.due = e.waiting.Len()
		default:
			err = e.flush(mode)
		}
	}
	return 0, 0, err
}

func (e *encoder) accept(piece []byte) error {
	e.waiting.Write(piece)
	e.flushed = flushNone
	if e.waiting.Len() >= e.batchSize() {
		e.due = e.waiting.Len()
	}
	if err := e.memory.growTo(e.footprint()); err != nil {
		return err
	}
	return e.memory.burn(int64(len(piece) / 64))
}

// batchSize is how much input is gathered before it is compressed, unless a flush comes first.
func (e *encoder) batchSize() int {
	costs := costsOf(e.settings)
	switch {
	case e.writerMemory > 0 || !e.memory.crowded():
		return costs.block
	case e.isDeflate():
		return 2 * pieceSize // It can be suspended afterwards.
	}
	return int(costs.memory / 2)
}

func (e *encoder) footprint() int64 {
	bytes := e.writerMemory + int64(len(e.dictionary)+e.waiting.Cap()+e.pending.Cap())
	if deflating, ok := e.writer.(*deflater); ok {
		bytes += int64(cap(deflating.history))
	}
	return bytes
}

// compressPiece gives the writer some of what is due. If ending is set, no more input will follow.
func (e *encoder) compressPiece(ending bool) error {
	costs := costsOf(e.settings)
	piece := e.waiting.Next(min(e.due, e.pieceSize(costs)))
	e.due -= len(piece)
	ending = ending && e.waiting.Len() == 0
	if err := e.wake(len(piece), ending); err != nil {
		return err
	}
	if err := e.memory.burn(costs.fuelPerByte * int64(len(piece))); err != nil {
		return err
	}
	if _, err := e.writer.Write(piece); err != nil {
		return streamError()
	}
	switch {
	case costs.block == 0:
	case ending:
		return e.flush(flushFinish)
	case e.writer.Flush() != nil:
		return streamError()
	}
	return e.memory.growTo(e.footprint())
}

// pieceSize shrinks as the deadline nears, at the price of a few percent more output.
func (e *encoder) pieceSize(costs costs) int {
	if costs.block == 0 {
		return pieceSize
	}
	// The margin is for a machine that is slower or busier than the one that was measured.
	const margin, shortest = 4, 5 * time.Millisecond
	return int(min(max(e.memory.ledger.timeLeft()/margin, shortest)/costs.slowest, time.Duration(costs.block)))
}

// wake makes or resumes the writer, ahead of a piece of the given size.
func (e *encoder) wake(size int, ending bool) error {
	if e.writerMemory > 0 {
		return nil
	}
	costs := costsOf(e.settings)
	if e.writerMemory = costs.memory; ending && size < pieceSize {
		e.writerMemory = min(costs.memory, costs.shortMemory)
	}
	if err := e.memory.allocate(e.footprint()); err != nil {
		return err
	}
	if suspended, ok := e.writer.(*deflater); ok {
		return suspended.restart(e.settings)
	}
	writer, err := newCompressor(&e.pending, e.settings, size)
	if err != nil {
		return streamError()
	}
	e.writer = writer
	return nil
}

func (e *encoder) flush(mode flushMode) (err error) {
	if err := e.wake(0, mode == flushFinish); err != nil {
		return err
	}
	const flushFuel = 10_000 // A flush builds code tables, and a full one clears the rest.
	if err := e.memory.burn(flushFuel); err != nil {
		return err
	}
	e.flushed = mode
	if mode == flushFinish {
		err = e.writer.Close()
		e.writer, e.writerMemory, e.finished = nil, 0, true
	} else {
		err = e.writer.Flush()
	}
	if err != nil {
		return streamError()
	}
	if deflating, ok := e.writer.(*deflater); ok && mode == flushFull {
		deflating.forget()
	}
	return nil
}

// rest gives back what the encoder can do without until its next step.
func (e *encoder) rest() error {
	crowded := e.memory.crowded()
	if crowded {
		if err := e.suspend(); err != nil {
			return err
		}
	}
	for _, buffer := range []*bytes.Buffer{&e.waiting, &e.pending} {
		if buffer.Len() == 0 && (crowded || e.finished) {
			*buffer = bytes.Buffer{}
		}
	}
	e.memory.shrinkTo(e.footprint())
	return e.memory.growTo(e.footprint())
}

// suspend drops a deflate compressor's tables. The other formats cannot go on without theirs.
func (e *encoder) suspend() error {
	deflating, ok := e.writer.(*deflater)
	if !ok || e.writerMemory == 0 {
		return nil
	}
	e.writerMemory = 0
	if deflating.suspend() != nil {
		return streamError()
	}
	return nil
}

// tune takes effect when the compressor is next woken.
func (e *encoder) tune(level int, huffmanOnly bool) error {
	if !e.isDeflate() {
		return streamError()
	}
	e.Level, e.HuffmanOnly = level, huffmanOnly
	if err := e.suspend(); err != nil {
		return err
	}
	e.memory.shrinkTo(e.footprint())
	return nil
}

func (e *encoder) Close() error {
	e.memory.shrinkTo(0)
	*e = encoder{memory: e.memory, finished: true}
	return nil
}
