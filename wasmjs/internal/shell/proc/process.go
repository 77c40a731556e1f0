// Package proc is what a command of the shell is written against: its arguments, its streams, the
// sandbox's files, and the job's budget of fuel and memory.
//
// A command reaches nothing but through its [Process]. To keep commands short, whatever ends one early
// (a fatal error, a limit, a signal, a closed pipe) is a panic with an [Exit], which [Process.Run] recovers.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"time"
	"unsafe"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
)

// Command is a program of the shell. Its exit status is [Process.Status].
type Command func(p *Process)

// Exit is the panic that ends a process with a status.
type Exit int

// The user that the sandbox's files belong to.
const (
	User   = "sandbox"
	UserID = 1000
)

// Shell is what a process can ask of the shell that started it.
type Shell interface {
	// Descriptor returns the ends of an open file descriptor. Either may be nil.
	Descriptor(ctx context.Context, number int) (io.Reader, io.Writer)
	// Spawn runs a program to its end. It may be called concurrently.
	Spawn(ctx context.Context, c machine.Command) (status int)
	// Locate returns the path of the program that c names, or "".
	Locate(c machine.Command) string
}

// Process is one run of a command. It belongs to one goroutine.
type Process struct {
	*Budget
	Shell Shell
	// Name starts the command's messages, and Args are the words after it.
	Name  string
	Args  []string
	Env   map[string]string
	Dir   string
	Umask fs.FileMode
	// Stdin is never nil. A command that writes to Stdout itself calls Flush first.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Status is the exit status so far. Failure is what Warn and Fatal set it to, if that is not 1.
	Status, Failure int

	out  []byte
	open map[*File]struct{}
}

const outputSize = 32 << 10

// Run runs a command, closes what it left open, and returns its status.
func (p *Process) Run(command Command) int {
	for _, step := range [...]Command{command, (*Process).Flush} {
		if status, exited := Catch(p.Stderr, func() { step(p) }); exited {
			p.Status = status
		}
	}
	for file := range p.open {
		_ = file.Close() // A command that cares has closed it.
	}
	return p.Status
}

// Catch runs work and recovers an [Exit]. Any other panic is a bug, which must not end the server.
func Catch(stderr io.Writer, work func()) (status int, exited bool) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Exit:
			status, exited = int(cause), true
		default:
			fmt.Fprintf(stderr, "sh: internal error: %v\n", cause)
			status, exited = 70, true
		}
	}()
	work()
	return 0, false
}

// Print writes to standard output, through a buffer.
func (p *Process) Print(text string) {
	p.Scan(len(text) + bytesPerFuel)
	if len(p.out)+len(text) > outputSize {
		p.Flush()
		if len(text) > outputSize {
			p.Send(p.Stdout, text)
			return
		}
	}
	p.out = append(p.out, text...)
}

// PrintLine prints text and the byte that ends a line.
func (p *Process) PrintLine(text string, end byte) {
	p.Print(text)
	p.out = append(p.out, end)
}

// Println prints a line.
func (p *Process) Println(text string) { p.PrintLine(text, '\n') }

// Printf prints formatted text.
func (p *Process) Printf(format string, args ...any) {
	p.Burn(30)
	p.Print(fmt.Sprintf(format, args...))
}

// Write serves io.Writer, for standard output.
func (p *Process) Write(data []byte) (int, error) {
	p.Print(View(data))
	return len(data), nil
}

// Flush empties the buffer of standard output.
func (p *Process) Flush() {
	if pending := p.out; len(pending) > 0 {
		p.out = p.out[:0]
		p.Send(p.Stdout, View(pending))
	}
}

// Send writes text, and ends the process if that fails.
func (p *Process) Send(w io.Writer, text string) {
	const piece = 256 << 10
	for text != "" {
		size := min(len(text), piece)
		p.Scan(size + 20*bytesPerFuel)
		if _, err := w.Write(BytesOf(text[:size])); err != nil {
			p.Check()
			_, ofFile := errors.AsType[*workspace.Error](err)
			if _, refused := errors.AsType[*job.Error](err); ofFile || refused {
				p.Fatal("write error: %v", err)
			}
			panic(Exit(machine.Broken.Status()))
		}
		text = text[size:]
	}
}

// Log writes to standard error, after what is waiting for standard output.
func (p *Process) Log(text string) {
	p.Flush()
	p.Scan(len(text) + 20*bytesPerFuel)
	_, _ = io.WriteString(p.Stderr, text) // There is nowhere left to report it.
}

// Note prints a message under the command's name. An error among args is described as by [Describe].
func (p *Process) Note(format string, args ...any) {
	p.Check()
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			args[i] = Describe(err)
		}
	}
	p.Log(p.Name + ": " + fmt.Sprintf(format, args...) + "\n")
}

// Warn is Note for an error after which the command goes on, and fails at its end.
func (p *Process) Warn(format string, args ...any) {
	p.Note(format, args...)
	p.Status = max(p.Failure, 1)
}

// Fatal is Warn for an error that ends the command.
func (p *Process) Fatal(format string, args ...any) {
	p.Warn(format, args...)
	panic(Exit(p.Status))
}

// Int parses a count, and ends the command if text is none.
func (p *Process) Int(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		p.Fatal("invalid number: '%s'", text)
	}
	return min(n, hugeSize)
}

// Child describes a program that inherits the process's streams, folder, umask and environment.
func (p *Process) Child(args ...string) machine.Command {
	p.Flush()
	return machine.Command{
		Args: args, Env: p.Env, Dir: p.Dir, Umask: p.Umask, Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr,
	}
}

// Spawn runs a program and waits for it.
func (p *Process) Spawn(c machine.Command) int {
	defer p.Check()
	return p.Shell.Spawn(p.Context, c)
}

// Start adds a process to the machine's table. Past the limit, it stops the machine.
func (b *Budget) Start(ctx context.Context, args []string) *machine.Process {
	b.Burn(1000)
	process, err := b.Machine.Start(ctx, args)
	if err != nil {
		refusal, _ := errors.AsType[*job.Error](err)
		b.Fail(refusal)
	}
	return process
}

// Sleep waits, unless the process is stopped first.
func (p *Process) Sleep(duration time.Duration) {
	p.Flush()
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-p.Context.Done():
		p.Check()
	}
}

// View returns data as a string without copying it. It is valid for as long as data does not change.
func View(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// BytesOf returns the bytes of text without copying them. They must not be changed.
func BytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
