package mcpserver

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/job"
)

var fullTextURI = regexp.MustCompile(`file://\S+/full-text`)

func (r reply) textSize() (size int) {
	for _, content := range r.Content {
		size += textSize(content)
	}
	return size
}

func TestResultsStayWithinTheirLimitsAndLoseNoFile(t *testing.T) {
	server := newTestServer(t, Options{})
	random := rand.New(rand.NewPCG(1, 2))
	starts := []string{"text", "<\"\n", "\x00\xff", "GIF89a\x00"}
	for _, count := range []int{1, 2, 5, 20, 100, 3000, 10000} {
		result := &job.Result{Stdout: strings.Repeat("\x01", random.IntN(64<<10)), Stderr: strings.Repeat("é", count)}
		for i := range count {
			content := []byte(strings.Repeat(starts[random.IntN(len(starts))], 1+random.IntN(300_000/count)))
			name := fmt.Sprintf("%s%d", strings.Repeat("é", random.IntN(100)), i)
			result.Files = append(result.Files,
				job.File{Path: name, Change: job.Created, Size: int64(len(content)), Content: content})
		}
		rendered := reply{CallToolResult: server.renderRun(result), t: t}
		server.fit(rendered.CallToolResult)
		if encoded, _ := json.Marshal(rendered.Content); len(encoded) > 900<<10 || rendered.textSize() > 25_000 {
			t.Errorf("%d files: %d bytes, %d of them text", count, len(encoded), rendered.textSize())
		}
		accounted := len(rendered.resources())
		for _, content := range rendered.Content {
			if block, ok := content.(*mcp.TextContent); ok {
				whole := []byte(block.Text)
				if name, cut := pathOf(fullTextURI.FindString(block.Text)); cut {
					whole, _ = server.readFile(name)
				}
				accounted += strings.Count(string(whole), " bytes) is at file://")
			}
		}
		last := rendered.Content[len(rendered.Content)-1].(*mcp.TextContent)
		if accounted != count || !strings.HasPrefix(last.Text, telemetryMarker) {
			t.Errorf("%d files: %d are accounted for, and the last block is %.40q", count, accounted, last.Text)
		}
	}
}

func (c testClient) readPages(uri string) (text string) {
	for uri += "?offset=0"; ; {
		page, err := c.ReadResource(c.t.Context(), &mcp.ReadResourceParams{URI: uri})
		if err != nil || len(page.Contents[0].Text) > 25_000 {
			c.t.Fatalf("%s: %v", uri, err)
		}
		if text += page.Contents[0].Text; len(page.Contents) == 1 {
			return text
		}
		uri = page.Contents[1].URI
	}
}

func TestCutOutputStaysReadable(t *testing.T) {
	client := newTestClient(t, Options{})
	result := client.run(`for (let i = 0; i < 30000; i++) console.log('línea', i); console.error('short')`).
		want("", "línea 0\n", "línea 29999\n", "resources/read", "Standard error:\nshort\n")
	var want strings.Builder
	for i := range 30000 {
		fmt.Fprintln(&want, "línea", i)
	}
	uri := fullTextURI.FindString(result.text())
	whole, err := client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
	if err != nil || whole.Contents[0].Text != want.String() || client.readPages(uri) != want.String() {
		t.Errorf("the output was not read back whole: %v", err)
	}
	if size := result.textSize(); size > 25_000 || size < 24_000 {
		t.Errorf("the result has %d bytes of text", size)
	}
}

func TestLargeFilesComeAsTheirFirstLinesAndALink(t *testing.T) {
	client := newTestClient(t, Options{FilesDir: t.TempDir()})
	result := client.run(`import fs from 'node:fs';
		for (const name of 'abcde') fs.writeFileSync(name + '.csv', 'id,name\n' + '1,two\n'.repeat(9000));
		fs.writeFileSync('huge.csv', 'first\n' + 'x'.repeat(9 << 20));
		fs.writeFileSync('data.bin', Buffer.of(0, 1)); fs.writeFileSync('small.txt', 'inline')`).
		want("", "a.csv (54008 bytes) is at file://", "It begins:\nid,name\n1,two\n", "It begins:\nfirst\n",
			"data.bin (2 bytes) is at file://")
	var links []string
	for _, content := range result.Content {
		if link, ok := content.(*mcp.ResourceLink); ok {
			links = append(links, link.URI)
		}
	}
	if inline := result.resources(); len(inline) != 1 || inline[0].Text != "inline" || len(links) != 7 {
		t.Fatalf("got %d files inline and %d links", len(inline), len(links))
	}
	if got := client.readPages(links[0]); len(got) != 54008 || result.textSize() > 4000 {
		t.Errorf("read %d bytes, from a result of %d", len(got), result.textSize())
	}
}

func TestATimeoutAboveTheLimitSaysWhatWasUsed(t *testing.T) {
	result := newTestClient(t, Options{}).call("run_js_ephemeral", object{"code": "console.log(1)", "timeout_ms": 6e5})
	result.want("", "Note: timeout_ms can only lower the server's limit, so 30000 ms was used.")
	if output := result.Content[0].(*mcp.TextContent).Text; output != outputMarker+"1\n" {
		t.Errorf("the output is %q", output)
	}
}
