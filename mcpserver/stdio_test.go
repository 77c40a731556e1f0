package mcpserver

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// patient lets an endless script run until something else stops it.
func patient() Options {
	return Options{Sandbox: jsandbox.Options{Limits: job.Limits{Timeout: time.Hour}}}
}

func TestStdioServesOthersWhileOneRunsAndCancelsIt(t *testing.T) {
	server := newTestServer(t, patient())
	wire := dialStdio(t, server).initialize()
	wire.send(runLine(1, "for (;;);"))
	awaitRunning(t, server, 1)
	wire.send(runLine(2, "console.log('second')"))
	wire.expect(`second`)
	wire.send(runLine(1, "1"))
	wire.expect(`still running`)
	wire.send(cancelLine(1))
	wire.expect(`"jsandbox/error":"canceled"`)
	awaitRunning(t, server, 0)
}

func TestStdioDoesNotAnswerACancelledSessionlessCall(t *testing.T) {
	server := newTestServer(t, patient())
	wire := dialStdio(t, server)
	meta := `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{}},`
	wire.send(strings.Replace(runLine(1, "for (;;);"), `"name"`, meta+`"name"`, 1))
	awaitRunning(t, server, 1)
	wire.send(cancelLine(1))
	awaitRunning(t, server, 0)
	_ = wire.in.Close()
	if rest, _ := io.ReadAll(wire.out); len(rest) > 0 {
		t.Errorf("got %s", rest)
	}
}

func TestStdioAnswersAndEndsAtTheEndOfInput(t *testing.T) {
	server := newTestServer(t, patient())
	wire := dialStdio(t, server).initialize()
	wire.send(runLine(1, "for (;;);") + runLine(2, "1"))
	wire.expect(`"id":2`)
	wire.send(strings.TrimSuffix(runLine(3, "setTimeout(() => console.log('late'), 20)"), "\n"))
	_ = wire.in.Close()
	wire.expect(`late`)
	wire.expect(`"jsandbox/error":"canceled"`)
	if err := <-wire.served; err != nil {
		t.Error(err)
	}
}

func TestStdioEndsWithItsContext(t *testing.T) {
	server := newTestServer(t, patient())
	wire := dialStdio(t, server).initialize()
	wire.send(runLine(1, "for (;;);"))
	awaitRunning(t, server, 1)
	wire.stop()
	if err := <-wire.served; err != nil {
		t.Error(err)
	}
	awaitRunning(t, server, 0)
}

func TestStdioSurvivesHugeAndDeepLines(t *testing.T) {
	wire := dialStdio(t, newTestServer(t, Options{})).initialize()
	wire.send(runLine(1, strings.Repeat("x", 9<<20)))
	wire.expect(`"id":1,"error":{"code":-32600,"message":"the request is over the limit of 4194304 bytes`)
	wire.send(`{"jsonrpc":"2.0","id":2,"method":"ping","params":` + strings.Repeat("[", 1e6) +
		strings.Repeat("]", 1e6) + "}\r\n")
	wire.expect(`"id":2,"error"`)
	wire.send(runLine(3, strings.Repeat(" ", 2<<20)+"1"))
	wire.expect(`"jsandbox/error":"limit"`)
	wire.send("\xff\x00\n" + runLine(4, "console.log('alive')"))
	wire.expect(`-32700`)
	wire.expect(`alive`)
}
