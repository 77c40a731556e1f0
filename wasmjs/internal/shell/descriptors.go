package shell

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/web"
)

// stream is what file descriptors refer to. It is closed with the last of them, in whichever subshell.
type stream struct {
	references atomic.Int32
	r          io.Reader
	w          io.Writer
	close      func()

	// unread[start:] was given back by a command that read too far.
	mu     sync.Mutex
	unread []byte
	start  int
}

func (s *stream) retain() *stream {
	if s != nil {
		s.references.Add(1)
	}
	return s
}

func (s *stream) release() {
	if s != nil && s.references.Add(-1) == 0 && s.close != nil {
		s.close()
	}
}

// streamOf returns the stream behind a reader or a writer, or a new one.
func streamOf(r io.Reader, w io.Writer) *stream {
	if e, ok := r.(end); ok {
		return e.stream
	}
	if e, ok := w.(end); ok {
		return e.stream
	}
	return &stream{r: r, w: w}
}

func newPipe() (reading, writing *stream) {
	pipe := proc.PipeEnd{Pipe: &proc.Pipe{}}
	return &stream{r: pipe, close: pipe.CloseRead}, &stream{w: pipe, close: pipe.CloseWrite}
}

// end is a stream as one process uses it. The stream is nil for a closed descriptor.
type end struct {
	ctx    context.Context
	stream *stream
}

func readerFor(ctx context.Context, r io.Reader) io.Reader {
	if r == nil {
		return proc.Empty
	}
	return end{ctx, streamOf(r, nil)}
}

func writerFor(ctx context.Context, w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return end{ctx, streamOf(nil, w)}
}

func (e end) Read(data []byte) (int, error) {
	s := e.stream
	if s == nil || s.r == nil {
		return 0, proc.Errno("EBADF")
	}
	s.mu.Lock()
	n := copy(data, s.unread[s.start:])
	s.start += n
	s.mu.Unlock()
	if n > 0 {
		return n, nil
	}
	if pipe, ok := s.r.(proc.PipeEnd); ok {
		pipe.Context = e.ctx
		return pipe.Read(data)
	}
	if conn, ok := s.r.(net.Conn); ok {
		return e.untilDone(conn.SetReadDeadline, conn.Read, data)
	}
	return s.r.Read(data)
}

// Until serves machine.SharedInput.
func (e end) Until(ctx context.Context) io.Reader { return end{ctx, e.stream} }

// File serves proc.Backed.
func (e end) File() (file *workspace.File) {
	if e.stream != nil {
		file, _ = e.stream.r.(*workspace.File)
	}
	return file
}

// Unread serves proc.Unreader.
func (e end) Unread(data []byte) {
	s := e.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(data) <= s.start {
		s.start -= len(data)
		copy(s.unread[s.start:], data)
	} else {
		s.unread, s.start = slices.Concat(data, s.unread[s.start:]), 0
	}
}

func (e end) Write(data []byte) (int, error) {
	if e.stream == nil || e.stream.w == nil {
		return 0, proc.Errno("EBADF")
	}
	if pipe, ok := e.stream.w.(proc.PipeEnd); ok {
		pipe.Context = e.ctx
		return pipe.Write(data)
	}
	if conn, ok := e.stream.w.(net.Conn); ok {
		return e.untilDone(conn.SetWriteDeadline, conn.Write, data)
	}
	return e.stream.w.Write(data)
}

// descriptors holds a reference to each of its streams.
type descriptors map[int]*stream

const maxDescriptors = 256

func (d descriptors) clone() descriptors {
	clone := make(descriptors, len(d))
	for number, s := range d {
		clone[number] = s.retain()
	}
	return clone
}

func (d descriptors) put(number int, s *stream) {
	old := d[number]
	if d[number] = s.retain(); s == nil {
		delete(d, number)
	}
	old.release()
}

func (d descriptors) close() {
	for s := range maps.Values(d) {
		s.release()
	}
	clear(d)
}

func (sh *shell) reader(number int) io.Reader { return end{sh.Context, sh.descriptors[number]} }
func (sh *shell) writer(number int) io.Writer { return end{sh.Context, sh.descriptors[number]} }

type replacement struct {
	number int
	old    *stream
}

// replace sets a descriptor until the end of the running statement.
func (sh *shell) replace(number int, s *stream) {
	sh.replaced = append(sh.replaced, replacement{number, sh.descriptors[number].retain()})
	sh.descriptors.put(number, s)
}

func (sh *shell) restoreDescriptors(count int) {
	for _, r := range slices.Backward(sh.replaced[count:]) {
		sh.descriptors.put(r.number, r.old)
	}
	sh.keepDescriptors(count)
}

// keepDescriptors makes the latest replacements last, but for those of process substitutions.
func (sh *shell) keepDescriptors(count int) {
	for _, r := range sh.replaced[count:] {
		if r.old.release(); r.old == nil && r.number >= firstSubstitution {
			sh.descriptors.put(r.number, nil)
		}
	}
	clear(sh.replaced[count:])
	sh.replaced = sh.replaced[:count]
}

// firstSubstitution is the lowest descriptor of a process substitution, above all that a script can name.
const firstSubstitution = maxDescriptors

func (sh *shell) freeDescriptor(from int) int {
	for sh.descriptors[from] != nil {
		from++
	}
	return from
}

// redirect applies redirections, or complains and reports false.
func (sh *shell) redirect(list []*syntax.Redirect) bool {
	if sh.replacesForGood {
		sh.replacesForGood = false
		defer sh.keepDescriptors(len(sh.replaced))
	}
	for _, r := range list {
		number := 1
		if strings.HasPrefix(r.Op.String(), "<") {
			number = 0
		}
		named := r.N != nil && strings.HasPrefix(r.N.Value, "{")
		if named {
			name := strings.Trim(r.N.Value, "{}")
			if r.Word.Lit() != "-" {
				sh.set(name, strconv.Itoa(sh.freeDescriptor(10)))
			}
			number, _ = strconv.Atoi(sh.value(name))
		} else if r.N != nil {
			number, _ = strconv.Atoi(r.N.Value)
		}
		if number < 0 || number >= maxDescriptors {
			return sh.complain("%d: Bad file descriptor", number) == 0
		}
		if !sh.redirectOne(r, number) {
			return false
		}
	}
	return true
}

func (sh *shell) redirectOne(r *syntax.Redirect, number int) bool {
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc {
		content, meter := sh.document(r), sh.Machine
		size := int64(len(content))
		if meter.Reserve(size) != nil {
			panic(proc.Exit(proc.StatusOf(sh.Context)))
		}
		sh.replace(number, &stream{r: &lockedReader{r: strings.NewReader(content)},
			close: func() { meter.Release(size) }})
		return true
	}
	targets := sh.fields([]*syntax.Word{r.Word})
	if len(targets) != 1 {
		return sh.complain("ambiguous redirect") == 0
	}
	target, both := targets[0], r.Op == syntax.RdrAll || r.Op == syntax.AppAll
	source, duplicates := proc.DescriptorOf(target)
	if r.Op == syntax.DplIn || r.Op == syntax.DplOut {
		digits, closes := strings.CutSuffix(target, "-")
		if digits == "" && closes {
			sh.replace(number, nil)
			return true
		}
		source, duplicates = proc.DescriptorOf("/dev/fd/" + digits)
		if both = !duplicates; duplicates && closes && source != number {
			defer sh.replace(source, nil)
		}
		if both && (r.N != nil || r.Op == syntax.DplIn) {
			return sh.complain("%s: ambiguous redirect", target) == 0
		}
	}
	s, err := sh.descriptors[source], error(nil)
	if !duplicates {
		s, err = sh.open(target, r.Op)
	} else if s == nil {
		err = proc.Errno("EBADF")
	}
	if err != nil {
		return sh.complain("%s: %s", target, proc.Describe(err)) == 0
	}
	if sh.replace(number, s); both {
		sh.replace(2, s)
	}
	return true
}

func (sh *shell) open(name string, op syntax.RedirOperator) (*stream, error) {
	if place, ok := strings.CutPrefix(name, "/dev/tcp/"); ok {
		return sh.dial(place)
	} else if strings.HasPrefix(name, "/dev/udp/") {
		sh.Lacks("the shell's /dev/udp")
	}
	flag := proc.Overwrite
	switch op {
	case syntax.RdrIn:
		flag = workspace.ReadOnly
	case syntax.RdrInOut:
		flag = workspace.ReadWrite | workspace.Create
	case syntax.AppOut, syntax.AppAll:
		flag = proc.Append
	case syntax.RdrOut, syntax.RdrAll:
		if sh.options["noclobber"] {
			flag |= workspace.Exclusive
		}
	}
	r, w, file, err := sh.process().OpenRaw(name, flag, 0o666)
	s := &stream{r: r, w: w}
	if file != nil {
		s.close = func() { _ = file.Close() }
	}
	return s, err
}

// dial connects to the "host/port" that follows /dev/tcp.
func (sh *shell) dial(place string) (*stream, error) {
	const connectionSize = 32 << 10
	host, port, _ := strings.Cut(place, "/")
	conn, err := web.Dial(sh.process(), host, port, 0)
	if err != nil {
		return nil, err
	}
	meter := sh.Machine
	if err := meter.Reserve(connectionSize); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &stream{r: conn, w: conn, close: func() {
		_ = conn.Close()
		meter.Release(connectionSize)
	}}, nil
}

// untilDone runs a read or a write of a connection, and cuts it short when the context ends.
func (e end) untilDone(setDeadline func(time.Time) error, move func([]byte) (int, error), data []byte) (int, error) {
	_ = setDeadline(time.Time{})
	defer context.AfterFunc(e.ctx, func() { _ = setDeadline(time.Now()) })()
	n, err := move(data)
	if err != nil {
		err = cmp.Or(e.ctx.Err(), err)
	}
	return n, err
}

// lockedReader lets the stages of a pipeline share a here-document.
type lockedReader struct {
	mu sync.Mutex
	r  io.Reader
}

func (l *lockedReader) Read(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.r.Read(data)
}

// document returns the text of a here-document or a here-string.
func (sh *shell) document(r *syntax.Redirect) string {
	if r.Op == syntax.WordHdoc {
		return sh.text(r.Word) + "\n"
	}
	if r.Hdoc == nil {
		return ""
	}
	literal := slices.ContainsFunc(r.Word.Parts, func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return !ok || strings.Contains(lit.Value, `\`)
	})
	b := builder{sh: sh}
	for i, part := range r.Hdoc.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			b.part(part, inDocument)
			continue
		}
		startsLine := i == 0
		for line := range strings.Lines(lit.Value) {
			if r.Op == syntax.DashHdoc && startsLine {
				line = strings.TrimLeft(line, "\t")
			}
			if startsLine = true; literal {
				b.add(line, true)
			} else {
				b.literal(line, inDocument)
			}
		}
	}
	if text := b.joined(); text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	b.add("\n", true)
	return b.joined()
}
