package bridge

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func BenchmarkSearch2500(b *testing.B) {
	large := largeBridge(b)
	large.Search(b.Context(), "", 0)
	for b.Loop() {
		large.Search(b.Context(), "create a new issue for a user on GitHub", 5)
	}
}

func benchmarkScript(b *testing.B, code string) {
	e := executor(b, newBridge(b, Options{MaxCalls: 1 << 30}, child("up", "ok")))
	execute(b, e, "mcp.up.echo()")
	b.ResetTimer()
	if result := execute(b, e, fmt.Sprintf("for (let i = 0; i < %d; i++) { %s }", b.N, code)); result.Error != nil {
		b.Fatal(result.Error)
	}
}

func BenchmarkTwentyParallelCallsOf100ms(b *testing.B) {
	benchmarkScript(b, `await Promise.all(Array.from({ length: 20 }, () => mcp.up.sleep({ n: 100 })))`)
}

// BenchmarkCall calls one stdio server from a script, from Go through the pool, and with the SDK's client alone.
func BenchmarkCall(b *testing.B) {
	b.Run("bridged", func(b *testing.B) { benchmarkScript(b, `await mcp.up.echo({ n: 1 })`) })
	b.Run("pool", func(b *testing.B) {
		pool := newBridge(b, Options{}, child("up", "ok"))
		callText(b, pool, "up", "echo", nil)
		for b.Loop() {
			callText(b, pool, "up", "echo", object{"n": 1})
		}
	})
	b.Run("direct", func(b *testing.B) {
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), roleVariable+"=quiet")
		session, err := mcp.NewClient(&mcp.Implementation{Name: "direct"}, nil).
			Connect(b.Context(), &mcp.CommandTransport{Command: cmd},
				&mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
		if err != nil {
			b.Fatal(err)
		}
		defer session.Close()
		for b.Loop() {
			if _, err := session.CallTool(b.Context(),
				&mcp.CallToolParams{Name: "echo", Arguments: object{"n": 1}}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
