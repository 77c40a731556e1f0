// Package capture keeps a bounded part of a script's output: its head and its tail.
//
// The start of the output shows what a script set out to do, and the end shows how it went, so it
// is the middle that is dropped.
package capture

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

// Buffer is a writer that never fails. It is safe for concurrent use.
type Buffer struct {
	limit int
	mu    sync.Mutex
	head  []byte
	// tail grows to twice its share before its front is dropped, so that writes stay cheap.
	tail  []byte
	total int64
	// While nothing has been dropped, limit doubles up to most, if grow grants the memory.
	most int
	grow func(bytes int64) bool
}

// New returns a buffer whose text is at most limit bytes, or just the marker if that is longer.
func New(limit int) *Buffer { return &Buffer{limit: limit} }

// NewCharged is like New, but asks grow before it holds more than 64 KiB. If that refuses, the
// buffer keeps to the size that it has.
func NewCharged(limit int, grow func(bytes int64) bool) *Buffer {
	return &Buffer{limit: min(limit, 64<<10), most: limit, grow: grow}
}

// makeRoom raises the limit for so many bytes more, if it may.
func (b *Buffer) makeRoom(bytes int) {
	needed := b.total + int64(bytes)
	if b.limit >= b.most || needed <= int64(b.limit) {
		return
	}
	// The tail takes up to twice its share, and the text is copied once for the result.
	const copies = 3
	limit := int(min(max(needed, 2*int64(b.limit)), int64(b.most)))
	if !b.grow(copies * int64(limit-b.limit)) {
		b.most = b.limit
		return
	}
	moved := min(len(b.tail), limit/2-len(b.head))
	b.limit, b.head, b.tail = limit, append(b.head, b.tail[:moved]...), b.tail[moved:]
}

// Cut returns text as a Buffer would keep it.
func Cut(text string, limit int) string {
	b := New(limit)
	write(b, text)
	return b.String()
}

func (b *Buffer) Write(p []byte) (int, error) { return write(b, p), nil }

// WriteString spares a copy.
func (b *Buffer) WriteString(text string) (int, error) { return write(b, text), nil }

func write[T string | []byte](b *Buffer, data T) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.makeRoom(len(data))
	b.total += int64(len(data))
	toHead := min(len(data), b.limit/2-len(b.head))
	b.head = append(b.head, data[:toHead]...)
	share := b.limit - b.limit/2
	b.tail = append(b.tail, data[max(toHead, len(data)-share):]...)
	if len(b.tail) > 2*share {
		b.tail = b.tail[:copy(b.tail, b.tail[len(b.tail)-share:])]
	}
	return len(data)
}

// String returns valid UTF-8, with a marker where the middle was cut.
func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.total <= int64(b.limit) {
		return valid(string(b.head) + string(b.tail))
	}
	const format = "\n[... %d bytes cut: the output limit is %d bytes ...]\n"
	each := max(0, b.limit-len(fmt.Sprintf(format, b.total, b.limit))) / 2
	end, start := min(each, len(b.head)), max(0, len(b.tail)-each)
	for back := 0; back < utf8.UTFMax && end > 0 && end < len(b.head) && !utf8.RuneStart(b.head[end]); back++ {
		end--
	}
	for on := 0; on < utf8.UTFMax && start < len(b.tail) && !utf8.RuneStart(b.tail[start]); on++ {
		start++
	}
	cut := b.total - int64(end+len(b.tail)-start)
	return valid(string(b.head[:end])) + fmt.Sprintf(format, cut, b.limit) + valid(string(b.tail[start:]))
}

func valid(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
