package mcpserver

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (r reply) images() (all [][]byte) {
	for _, block := range r.Content {
		if image, ok := block.(*mcp.ImageContent); ok {
			all = append(all, image.Data)
		}
	}
	return all
}

func readManual(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// The example goes from a CSV file to a query to a chart. With -update, the manual's picture is drawn again.
func TestFirstExample(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "sales.csv"), string(readManual(t, "examples/sales.csv")))
	result := newTestClient(t, Options{FilesDir: dir}).run(string(readManual(t, "examples/chart.js"))).
		want("", "North $3,720", "chart.svg was created")
	if len(result.images()) != 1 || !bytes.Contains([]byte(result.resources()[0].Text), []byte("$3,720")) {
		t.Fatal(result.text())
	}
	if *update {
		writeFile(t, "../docs/chart.png", string(result.images()[0]))
	}
	wantAlike(t, result.images()[0], readManual(t, "docs/chart.png"))
}

// wantAlike allows for processors that round differently.
func wantAlike(t *testing.T, got, want []byte) {
	t.Helper()
	a, err := png.Decode(bytes.NewReader(got))
	b, wantErr := png.Decode(bytes.NewReader(want))
	if err != nil || wantErr != nil || a.Bounds() != b.Bounds() {
		t.Fatal("the pictures differ in size", err, wantErr)
	}
	for y := range a.Bounds().Dy() {
		for x := range a.Bounds().Dx() {
			first, _, _, _ := a.At(x, y).RGBA()
			if second, _, _, _ := b.At(x, y).RGBA(); max(first, second)-min(first, second) > 0x1000 {
				t.Fatalf("the pictures differ at %d, %d", x, y)
			}
		}
	}
}

const writesImages = `const fs = require('fs');
	fs.writeFileSync('a.svg', '<svg width="90" height="30"><text y="20">R&D</text><image href="b.png"/></svg>');
	fs.writeFileSync('b.png', 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8', 'base64')`

func TestModelIsToldWhatAPictureLacks(t *testing.T) {
	result := newTestClient(t, Options{}).run(writesImages).want("", "b.png (45 bytes) is at",
		"a.svg is drawn without: references to other files. It will not open in a browser: it is not well-formed",
		"b.png is not shown as a picture: it is truncated or damaged")
	if len(result.images()) != 1 {
		t.Errorf("got %d images", len(result.images()))
	}
}

func TestPicturesAreTheSameInDocker(t *testing.T) {
	client, args := newTestClient(t, withDocker(t, Options{})), object{"code": writesImages}
	embedded, docker := client.on("wasm", "run_js_ephemeral", args), client.on("docker", "run_js_ephemeral", args)
	if wantSame(t, embedded, docker); len(docker.images()) != 1 {
		t.Errorf("got %d images", len(docker.images()))
	}
}

func TestCodeModeReturnsAudioAsABlockWhileItFits(t *testing.T) {
	result := newTestClient(t, codeModeOptions(t)).call("execute_code_with_wrappers", object{"code": `
		return [2e6, 8].map((size) => ({ type: 'audio', mimeType: 'audio/mpeg', data: 'A'.repeat(size) }))`}).
		want("", "returned-1.mp3 (1500000 bytes) is at")
	var sounds []string
	for _, block := range result.Content {
		if audio, ok := block.(*mcp.AudioContent); ok {
			sounds = append(sounds, fmt.Sprintf("%s%d", audio.MIMEType, audio.Data))
		}
	}
	if len(sounds) != 1 || sounds[0] != "audio/mpeg[0 0 0 0 0 0]" {
		t.Errorf("got %.100q", sounds)
	}
}
