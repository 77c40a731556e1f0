package system

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

const (
	// maxCommandSize is GNU's default for the bytes of one command line.
	maxCommandSize = 128 << 10
	maxParallel    = 16
)

type batcher struct {
	p *proc.Process
	o *proc.Options
	// slots has room for the commands that may run at once.
	slots   chan struct{}
	running sync.WaitGroup
	mu      sync.Mutex
	status  int
}

func xargs(p *proc.Process) {
	o := p.Options("+ 0|null d|delimiter= n|max-args= L|max-lines= I= i|replace? r|no-run-if-empty t|verbose " +
		"P|max-procs= a|arg-file=")
	parallel := min(cmp.Or(p.Int(o.Value("P", "1")), maxParallel), maxParallel)
	b := &batcher{p: p, o: o, slots: make(chan struct{}, parallel)}
	defer b.running.Wait()
	command := o.Operands
	if len(command) == 0 {
		command = []string{"echo"}
	}
	marker, mostWords, mostLines := "", math.MaxInt, math.MaxInt
	switch mode := o.Last("I", "i", "n", "L"); {
	case o.Has("I", "i"):
		marker = cmp.Or(o.Value(o.Last("I", "i"), ""), "{}")
	case mode == "n":
		mostWords = p.Int(o.Value("n", ""))
	case mode == "L":
		mostLines = p.Int(o.Value("L", ""))
	}
	var words []string
	size, lines, ran := 0, 0, false
	flush := func() {
		b.run(slices.Concat(command, words))
		words, size, lines, ran = nil, 0, 0, true
	}
	b.eachWord(marker != "", func(word string, endsLine bool) {
		defer p.Release(p.Mark())
		if marker != "" {
			args := slices.Clone(command)
			for i, arg := range args {
				p.Hold(proc.Times(strings.Count(arg, marker), len(word)))
				args[i] = strings.ReplaceAll(arg, marker, word)
			}
			b.run(args)
			return
		}
		if size+len(word) > maxCommandSize && len(words) > 0 {
			flush()
		}
		if words, size = append(words, word), size+len(word)+1; endsLine {
			lines++
		}
		if len(words) >= mostWords || lines >= mostLines {
			flush()
		}
	})
	if len(words) > 0 || !ran && marker == "" && !o.Has("r") {
		flush()
	}
	b.running.Wait()
	p.Status = b.status
}

func (b *batcher) eachWord(wholeLines bool, use func(word string, endsLine bool)) {
	p, input := b.p, b.p.MustOpen(b.o.Value("a", "-"))
	if b.o.Has("0", "d") {
		delimiter, _ := format.Unescape(p.Budget, b.o.Value("d", ""), format.Printf)
		for word := range input.Lines((delimiter + "\x00")[0]) {
			use(strings.Clone(word), true)
		}
		return
	}
	for line := range input.Lines('\n') {
		var word []byte
		started := false
		for line = strings.TrimLeft(line, " \t"); line != ""; line = line[1:] {
			switch c := line[0]; {
			case c == '\'' || c == '"':
				length := strings.IndexByte(line[1:], c)
				if length < 0 {
					p.Fatal("unmatched quote; by default quotes are special to xargs unless you use the -0 option")
				}
				word, line, started = append(word, line[1:1+length]...), line[1+length:], true
			case c == '\\' && len(line) > 1:
				word, line, started = append(word, line[1]), line[1:], true
			case wholeLines || c != ' ' && c != '\t':
				word, started = append(word, c), true
			case started:
				use(string(word), false)
				word, started = word[:0], false
			}
			p.Burn(1)
		}
		if started {
			use(string(word), true)
		}
	}
}

func (b *batcher) run(args []string) {
	p := b.p
	if b.o.Has("t") {
		p.Log(strings.Join(args, " ") + "\n")
	}
	command := p.Child(args...)
	if !b.o.Has("a") {
		command.Stdin = nil
	}
	if cap(b.slots) == 1 {
		b.note(p.Spawn(command))
	} else {
		b.slots <- struct{}{}
		child := p.Start(p.Context, args)
		b.running.Go(func() {
			b.note(p.Shell.Spawn(child.Context, command))
			child.Exit()
			<-b.slots
		})
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.status > 123 {
		panic(proc.Exit(b.status))
	}
}

func (b *batcher) note(status int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case status == 255:
		status = 124
	case status == 141:
		status = 125
	case status != 0:
		status = 123
	}
	b.status = max(b.status, status)
}
