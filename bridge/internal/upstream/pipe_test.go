package upstream

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func TestAMessageIsOneLineToEveryReader(t *testing.T) {
	received, stdin := io.Pipe()
	p := newPipe(stdin, io.NopCloser(nil), 1)
	defer p.Close()
	request := &jsonrpc.Request{Method: "m", Params: json.RawMessage("[\n\"a\u2028b\u2029\"]")}
	if err := p.Write(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(received).ReadString('\n'); !strings.Contains(line, `["a\u2028b\u2029"]`) {
		t.Errorf("got %q, %v", line, err)
	}
}
