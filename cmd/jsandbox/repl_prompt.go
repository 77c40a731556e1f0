package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// errSignaled gives the status by which a shell reports an interrupt.
const errSignaled = exitStatus(130)

// errDropped is the answer to Ctrl-C at the prompt.
var errDropped = errors.New("the input was dropped")

// prompt reads lines: with editing and a history from a terminal, and plainly from anything else.
type prompt struct {
	plain *bufio.Reader

	terminal   *term.Terminal
	descriptor int
	keys       *keyReader
	// cooked is the terminal's state before it was made raw, or nil.
	cooked *term.State
}

func newPrompt(in io.Reader, out io.Writer) *prompt {
	file, isFile := in.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return &prompt{plain: bufio.NewReader(in)}
	}
	p := &prompt{descriptor: int(file.Fd()), keys: &keyReader{from: in}}
	p.terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{p.keys, out}, "")
	_, _ = io.WriteString(out, "Type .help for help.\n")
	return p
}

// read returns the next line. After an error other than errDropped it must not be called again.
func (p *prompt) read(continues bool, signals <-chan os.Signal) (string, error) {
	if p.terminal != nil {
		var err error
		if p.cooked, err = term.MakeRaw(p.descriptor); err != nil {
			return "", err
		}
		defer p.close()
		if width, height, err := term.GetSize(p.descriptor); err == nil && width > 0 {
			_ = p.terminal.SetSize(width, height) // If it fails, so does the read.
		}
		p.terminal.SetPrompt(map[bool]string{false: "> ", true: "... "}[continues])
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = p.readLine()
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-signals:
		return "", errSignaled
	}
}

func (p *prompt) readLine() (string, error) {
	if p.terminal == nil {
		line, err := p.plain.ReadString('\n')
		if line != "" {
			err = nil // The last line need not end in a line break.
		}
		return strings.TrimRight(line, "\r\n"), err
	}
	line, err := p.terminal.ReadLine()
	if p.keys.interrupted && line == "" {
		p.keys.interrupted = false
		return "", errDropped
	}
	return line, err
}

// close gives the terminal back its own handling of keys, so that Ctrl-C is a signal again.
func (p *prompt) close() {
	if p.cooked != nil {
		_ = term.Restore(p.descriptor, p.cooked) // The terminal may be gone.
		p.cooked = nil
	}
}

// keyReader turns Ctrl-C, which package term takes for the end of input, into keys that enter an empty line.
type keyReader struct {
	from        io.Reader
	waiting     []byte
	interrupted bool
}

func (k *keyReader) Read(p []byte) (int, error) {
	const interrupt, clearAndEnter = "\x03", "\x05\x15\r"
	if len(k.waiting) == 0 {
		n, err := k.from.Read(p)
		if n == 0 {
			return 0, err
		}
		k.interrupted = k.interrupted || bytes.Contains(p[:n], []byte(interrupt))
		k.waiting = bytes.ReplaceAll(p[:n], []byte(interrupt), []byte(clearAndEnter))
	}
	n := copy(p, k.waiting)
	k.waiting = k.waiting[n:]
	return n, nil
}
