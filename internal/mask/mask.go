// Package mask replaces secrets in text that leaves jsandbox for a client or a log.
//
// It guards against accidents, such as a script that prints a tool's environment. It knows only
// the usual spellings of a secret, so it cannot stop code that sets out to encode one.
package mask

import (
	"bytes"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/internal/sorting"
)

// Redacted is what stands in place of a secret.
const Redacted = "[redacted]"

// Masker is a set of secrets. The zero value is empty, and so is a nil one. It is safe for
// concurrent use.
type Masker struct {
	mu sync.RWMutex
	// rules has the longest texts first, so that a secret which contains another is replaced whole.
	// The slice is replaced and never modified.
	rules []rule
}

type rule struct{ text, replacement []byte }

// Add masks a secret wherever it appears.
func (m *Masker) Add(secret string) {
	m.AddBetween("", secret, "")
	// Node prints a long text within an object line by line, as with a private key. A line with a space is its frame.
	const shortestLine = 16
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine && !strings.Contains(line, " ") {
			m.Replace(line, Redacted)
		}
	}
}

// AddBetween masks a secret only where it stands between two texts. That suits a password which is
// also an ordinary word.
func (m *Masker) AddBetween(before, secret, after string) {
	if secret == "" {
		return
	}
	for _, spell := range spellings {
		m.Replace(spell(before+secret+after), spell(before)+Redacted+spell(after))
	}
}

// Replace masks one exact text with a replacement of the caller's choice.
func (m *Masker) Replace(text, replacement string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if text == "" || slices.ContainsFunc(m.rules, func(r rule) bool { return string(r.text) == text }) {
		return
	}
	m.rules = append(slices.Clone(m.rules), rule{[]byte(text), []byte(replacement)})
	sorting.Stable(m.rules, func(a, b rule) int { return len(b.text) - len(a.text) })
}

func inJSON(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always marshals.
	return quoted.String()[1 : quoted.Len()-len("\"\n")]
}

// spellings are the ways in which programs commonly write a text.
var spellings = []func(string) string{
	func(text string) string { return text },
	inJSON,
	url.QueryEscape,
	// These are console.log within an object, URLSearchParams and encodeURIComponent.
	respelled(inJSON, `\"`, `"`),
	respelled(url.QueryEscape, "%2A", "*", "~", "%7E"),
	respelled(url.QueryEscape, "%2A", "*", "+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")"),
}

func respelled(spell func(string) string, oldAndNew ...string) func(string) string {
	return func(text string) string { return strings.NewReplacer(oldAndNew...).Replace(spell(text)) }
}

func (m *Masker) current() []rule {
	if m == nil {
		return nil
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.rules
}

// Bytes returns data without the secrets. It is the same slice if it holds none.
func (m *Masker) Bytes(data []byte) []byte {
	for _, r := range m.current() {
		if bytes.Contains(data, r.text) {
			data = bytes.ReplaceAll(data, r.text, r.replacement)
		}
	}
	return data
}

// Text returns text without the secrets.
func (m *Masker) Text(text string) string { return string(m.Bytes([]byte(text))) }

// JSON returns a JSON text without the secrets in its strings. Numbers stay, and so it stays valid.
func (m *Masker) JSON(data []byte) []byte {
	if len(m.current()) == 0 {
		return data
	}
	var masked []byte
	copied := 0
	for i := 0; i < len(data); i++ {
		if data[i] != '"' {
			continue
		}
		start := i
		for i++; i < len(data)-1 && data[i] != '"'; i++ {
			if data[i] == '\\' {
				i++
			}
		}
		var text string
		if i >= len(data) || json.Unmarshal(data[start:i+1], &text) != nil {
			break
		}
		if without := m.Text(text); without != text {
			masked, copied = append(append(masked, data[copied:start]...), `"`+inJSON(without)+`"`...), i+1
		}
	}
	if masked == nil {
		return data
	}
	return append(masked, data[copied:]...)
}

// Writer masks a stream, in which a secret may be split over several writes. It is safe for
// concurrent use.
type Writer struct {
	masker *Masker
	out    io.Writer

	mu sync.Mutex
	// held is the end of what was written, for as long as it could be the start of a secret.
	held []byte
}

// Writer returns a writer to out. The caller flushes it at the end of the stream.
func (m *Masker) Writer(out io.Writer) *Writer { return &Writer{masker: m, out: out} }

func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	pending := data
	if len(w.held) > 0 {
		pending = append(w.held, data...)
	}
	ready := w.masker.settled(pending)
	w.held = slices.Clone(pending[ready:])
	if ready == 0 {
		return len(data), nil
	}
	_, err := w.out.Write(w.masker.Bytes(pending[:ready]))
	return len(data), err
}

// Flush writes what was held back.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	held := w.held
	if w.held = nil; len(held) == 0 {
		return nil
	}
	_, err := w.out.Write(w.masker.Bytes(held))
	return err
}

// Reader returns a reader of what in has, without the secrets. Closing it closes in.
func (m *Masker) Reader(in io.ReadCloser) io.ReadCloser {
	r := &reader{ReadCloser: in}
	r.writer = m.Writer(&r.ready)
	return r
}

type reader struct {
	io.ReadCloser
	writer *Writer
	ready  bytes.Buffer
	err    error
}

func (r *reader) Read(p []byte) (int, error) {
	for r.ready.Len() == 0 && r.err == nil && len(p) > 0 {
		var n int
		n, r.err = r.ReadCloser.Read(p)
		if _, _ = r.writer.Write(p[:n]); r.err != nil { // A buffer takes all that is written to it.
			_ = r.writer.Flush()
		}
	}
	if r.ready.Len() == 0 {
		return 0, r.err
	}
	return r.ready.Read(p)
}

// settled returns the length of the start of data in which every secret is whole, whatever follows.
func (m *Masker) settled(data []byte) int {
	rules, end := m.current(), len(data)
	if len(rules) == 0 {
		return end
	}
	// Moving the end back over one secret may put it inside another. The floor keeps a stream of
	// secrets that overlap from being held back without bound.
	floor := max(0, end-4*len(rules[0].text))
	for at := end - 1; at >= floor && at > end-len(rules[0].text); at-- {
		for _, r := range rules {
			known := min(len(r.text), len(data)-at)
			if at+len(r.text) > end && data[at] == r.text[0] && bytes.Equal(data[at:at+known], r.text[:known]) {
				end = at
			}
		}
	}
	return end
}
