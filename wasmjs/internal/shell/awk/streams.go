package awk

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// stream is an open file, or a running command.
type stream struct {
	streamKey
	file    *proc.File
	scanner *proc.Scanner
	// pipe leads to or from a command. done gives its exit status.
	pipe proc.PipeEnd
	done chan int
}

// streamKey has as its mode "<" or ">" for a file, "|" for a command that reads, or "command".
type streamKey struct{ mode, name string }

func (a *program) remember(s *stream) *stream {
	a.Keep(elementSize + len(s.name))
	s.name = strings.Clone(s.name)
	a.streams, a.byName[s.streamKey] = append(a.streams, s), s
	return s
}

func (a *program) start(key streamKey) *stream {
	command := a.Child("sh", "-c", strings.Clone(key.name))
	s := &stream{streamKey: key, pipe: proc.PipeEnd{Context: a.Context, Pipe: &proc.Pipe{}}, done: make(chan int, 1)}
	a.Keep(proc.PipeSize + elementSize + len(key.name))
	child := a.Start(a.Context, command.Args)
	theirs := proc.PipeEnd{Context: child.Context, Pipe: s.pipe.Pipe}
	if key.mode == "|" {
		command.Stdin = theirs
	} else {
		command.Stdout, s.scanner = theirs, a.Wrap(key.name, s.pipe).Scanner('\n')
	}
	// Nothing may stop awk between here and the stream's entry in the list, by which it is waited for.
	s.name = command.Args[2]
	a.streams, a.byName[s.streamKey] = append(a.streams, s), s
	go func() {
		status := a.Shell.Spawn(child.Context, command)
		theirs.CloseWrite()
		child.Exit()
		s.done <- status
	}()
	return s
}

func (a *program) open(name string) (*stream, error) {
	if name == "-" || name == "/dev/stdin" {
		if a.stdin == nil {
			a.stdin = &stream{scanner: a.MustOpen("-").Scanner('\n')}
		}
		return a.stdin, nil
	}
	file, err := a.Open(name)
	if err != nil {
		return nil, err
	}
	return &stream{streamKey: streamKey{"<", name}, file: file, scanner: file.Scanner('\n')}, nil
}

// reader returns the stream that getline names, or nil if it cannot be opened.
func (a *program) reader(mode, name string) *stream {
	a.Scan(len(name) + 96)
	if s := a.byName[streamKey{mode, name}]; s != nil {
		return s
	}
	if mode != "<" {
		return a.start(streamKey{mode, name})
	}
	s, err := a.open(name)
	if err != nil || s == a.stdin {
		return s
	}
	return a.remember(s)
}

func (a *program) write(mode, name, content string) {
	a.Scan(len(name) + 96)
	key := streamKey{mode[:1], name}
	s := a.byName[key]
	switch {
	case s != nil:
	case mode == "|":
		s = a.start(key)
	default:
		flag := proc.Overwrite
		if mode == ">>" {
			flag = proc.Append
		}
		if name == "-" {
			name = "/dev/stdout"
		}
		file, err := a.OpenFile(name, flag, 0o666)
		if err != nil {
			a.Fatal("cannot open \"%s\" for output: %v", name, err)
		}
		s = a.remember(&stream{streamKey: key, file: file})
	}
	if s.file != nil {
		s.file.Print(content)
	} else {
		a.Send(s.pipe, content)
	}
}

// finish closes a stream and returns its status. It cannot be stopped.
func (s *stream) finish() int {
	if s.scanner != nil {
		s.scanner.Close()
	}
	switch {
	case s.file != nil:
		_ = s.file.Close()
	case s.done != nil:
		s.pipe.CloseWrite()
		return <-s.done
	}
	return 0
}

func (a *program) closeNamed(name string) int {
	status := -1
	a.Flush()
	for _, mode := range []string{"<", ">", "|", "command"} {
		a.Scan(len(name) + 96)
		if s := a.byName[streamKey{mode, name}]; s != nil {
			a.Burn(len(a.streams))
			delete(a.byName, s.streamKey)
			a.streams = slices.DeleteFunc(a.streams, func(other *stream) bool { return other == s })
			if status = s.finish(); s.done != nil {
				a.Keep(-proc.PipeSize)
			}
			a.Keep(-elementSize - len(name))
		}
	}
	return status
}

func (a *program) closeAll() {
	for _, s := range slices.Backward(a.streams) {
		s.finish()
	}
	if a.stdin != nil {
		a.stdin.finish()
	}
}

func (a *program) closeInput() {
	if a.input != nil && a.input != a.stdin {
		a.input.finish()
	}
	a.input = nil
}

func (a *program) count(c *cell) { a.assign(c, number(a.number(c.value)+1)) }

// nextRecord reads from the files of ARGV. The record is valid until the next read.
func (a *program) nextRecord() (string, bool) {
	for a.input != nil || a.openNext() {
		if line, ok := a.read(a.input); ok {
			a.count(a.nr)
			a.count(a.fnr)
			return line, true
		}
		a.closeInput()
	}
	return "", false
}

func (a *program) openNext() bool {
	name := ""
	for name == "" && a.nextOperand < whole(a.number(a.global("ARGC").value)) {
		a.Burn(20)
		if e := a.arrayOf(a.global("ARGV")).elements[strconv.Itoa(a.nextOperand)]; e != nil {
			name = a.text(e.value)
		}
		if a.nextOperand++; a.assignOperand(name) {
			name = ""
		}
	}
	if name == "" && a.hadFile {
		return false
	}
	if name == "" {
		name = "-"
	}
	s, err := a.open(name)
	if err != nil {
		a.Fatal("cannot open %s (%v)", name, err)
	}
	a.input, a.hadFile = s, true
	a.assign(a.global("FILENAME"), text(name))
	a.assign(a.fnr, number(0))
	return true
}

// read returns the next record as RS divides them.
func (a *program) read(from *stream) (string, bool) {
	s, separator := from.scanner, a.text(a.rs.value)
	if len(separator) == 1 {
		s.End = separator[0]
		return s.Line()
	}
	paragraphs := separator == ""
	if paragraphs {
		separator = "\n\n+"
		for s.More() && s.Pending()[0] == '\n' {
			a.Burn(1)
			s.Consume(1)
		}
	}
	for more := s.More(); s.Pending() != ""; {
		pending := s.Pending()
		for match := range a.compile(separator).All(pending) {
			// A match at the very end may go on in what has not been read.
			if match[1] > match[0] && (match[1] < len(pending) || !more) {
				s.Consume(match[1])
				return pending[:match[0]], true
			}
		}
		if !more {
			if s.Consume(len(pending)); paragraphs {
				pending = strings.TrimSuffix(pending, "\n")
			}
			return pending, true
		}
		// Waiting until a long record has doubled keeps the time linear.
		for more = s.Fill(); more && len(pending) > proc.PipeSize && len(s.Pending()) < 2*len(pending); {
			more = s.Fill()
		}
	}
	return "", false
}
