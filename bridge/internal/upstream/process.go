package upstream

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// shutdownStep is how long a server gets for each step of its shutdown.
const shutdownStep = time.Second

// process is a server that speaks over its standard input and output.
type process struct {
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	messages *pipe
	stderr   tail
	// exited is closed once the process has been reaped.
	exited chan struct{}
}

func startProcess(spec Spec) (*process, error) {
	cmd, err := spec.command()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, 100*time.Millisecond
	ownGroup(p.cmd)
	// StdoutPipe would not do, because Wait closes it with the last answer unread.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	p.cmd.Stdout = childStdout
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		_ = stdout.Close()
		return nil, fmt.Errorf("its command did not start: %w", err)
	}
	p.messages = newPipe(p.stdin, stdout, spec.MaxMessage)
	go func() {
		_ = p.cmd.Wait() // explain reads the status.
		// A child that a launcher such as npx leaves behind would hold the pipe open.
		killGroup(p.cmd.Process)
		close(p.exited)
	}()
	return p, nil
}

// stop ends the process as the protocol says: by closing its input, then by signals.
func (p *process) stop() {
	_ = p.stdin.Close()
	for _, insist := range []func(*os.Process){terminateGroup, killGroup} {
		select {
		case <-p.exited:
		case <-time.After(shutdownStep):
			insist(p.cmd.Process)
		}
	}
	<-p.exited
	_ = p.messages.Close()
}

func (p *process) explain(err error) error {
	select {
	case <-p.exited:
		if !isRefusal(err) {
			err = fmt.Errorf("its process ended (%v)", p.cmd.ProcessState)
		}
	default:
	}
	if said := p.stderr.String(); said != "" {
		return fmt.Errorf("%w; its last output was: %s", err, said)
	}
	return err
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 1500
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.text)+len(p) > kept
	t.text = append(t.text, p[max(0, len(p)-kept):]...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}

// String leaves out a line that was cut, in which half a secret would not be recognised.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.cut {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "")
}
