package main

import (
	"bufio"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestREPLKeepsVariablesAndJoinsLines(t *testing.T) {
	cmd := program(t, "repl")
	cmd.Stdin = strings.NewReader("\uFEFFconst n: number = 20\r\nfunction twice(x) {\n  return `\n${2 * x}`\n}\n\n" +
		"nothing\nawait twice(n + 1).trim()\n{ a: 1,\nb: 2,\nc: 3 }\n.exit\n'unread'")
	got := finish(t, cmd)
	if got.stdout != "42\n{ a: 1, b: 2, c: 3 }\n" || got.status != 0 {
		t.Errorf("got %+v", got)
	}
	wantAll(t, got.stderr, "ReferenceError: nothing is not defined")
}

func TestAnInterruptRollsBackTheREPLsCell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	cmd := program(t, "repl")
	cmd.Stdin = strings.NewReader("let n = 1\nn++; console.log('looping'); for (;;);\nn")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	launch(t, cmd)
	output := bufio.NewReader(stdout)
	if line, _ := output.ReadString('\n'); line != "looping\n" || cmd.Process.Signal(os.Interrupt) != nil {
		t.Fatalf("got %q", line)
	}
	if rest, _ := io.ReadAll(output); string(rest) != "1\n" {
		t.Errorf("after the interrupt, got %q", rest)
	}
}

func TestCtrlCBecomesAnEmptyLine(t *testing.T) {
	keys := &keyReader{from: strings.NewReader("half\x03next\r")}
	if got, _ := io.ReadAll(keys); string(got) != "half\x05\x15\rnext\r" || !keys.interrupted {
		t.Errorf("got %q", got)
	}
}
