package picture

import (
	"bytes"
	"context"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/job"
)

const drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>`

func noise(width, height int) (asPNG, asJPEG, asGIF []byte) {
	pixels := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels.Pix)
	var a, b, c bytes.Buffer
	_, _ = png.Encode(&a, pixels), jpeg.Encode(&b, pixels, nil)
	_ = gif.Encode(&c, pixels, &gif.Options{NumColors: 4}) // Each pixel is compared with every colour.
	return a.Bytes(), b.Bytes(), c.Bytes()
}

// add returns the size of each file's picture, and checks that all the memory is given back.
func add(ctx context.Context, t *testing.T, limits Limits, name string, contents ...[]byte) ([]image.Point, string) {
	t.Helper()
	var files []job.File
	for _, content := range contents {
		files = append(files, job.File{Path: name, Size: int64(len(content)), Content: content})
	}
	var held int64
	limits.Grow = func(bytes int64) bool { held += bytes; return true }
	limits.Shrink = func(bytes int64) { held -= bytes }
	notes := Add(ctx, files, limits)
	var sizes []image.Point
	for _, file := range files {
		if file.Picture != nil {
			decoded, format, err := image.Decode(bytes.NewReader(file.Picture.Content))
			if limits.Bytes -= len(file.Picture.Content); err != nil || file.Picture.MIMEType != "image/"+format {
				t.Fatal(format, err)
			}
			sizes = append(sizes, decoded.Bounds().Size())
		}
	}
	if held != 0 || limits.Bytes < 0 {
		t.Errorf("%d bytes are held, and %d left for pictures", held, limits.Bytes)
	}
	return sizes, strings.Join(notes, "\n")
}

var roomy = Limits{Bytes: 1 << 20, Memory: 64 << 20}

func TestOnlyWholeImagesAreShown(t *testing.T) {
	a, b, c := noise(40, 30)
	for _, whole := range [][]byte{a, b, c} {
		sizes, notes := add(t.Context(), t, roomy, "a", whole, whole[:len(whole)/2], whole[:len(whole)-3], whole[:11])
		if !slices.Equal(sizes, []image.Point{{40, 30}}) || strings.Count(notes, "truncated or damaged") != 3 {
			t.Errorf("%.4q: got %v, %s", whole, sizes, notes)
		}
	}
}

func TestAPNGOutlivesDamageOnlyToItsExtras(t *testing.T) {
	whole, _, _ := noise(40, 30)
	const afterHeader, endSize = 33, 12
	extra, beforeEnd := []byte("\x00\x00\x00\x03iCCPabc\x00\x00\x00\x00"), len(whole)-endSize
	marred := slices.Concat(whole[:afterHeader], extra, whole[afterHeader:beforeEnd], extra, whole[beforeEnd:])
	ruined := slices.Clone(whole)
	ruined[beforeEnd-1]++
	sizes, notes := add(t.Context(), t, roomy, "a", marred, ruined)
	if !slices.Equal(sizes, []image.Point{{40, 30}}) || strings.Count(notes, "truncated or damaged") != 1 {
		t.Errorf("got %v, %s", sizes, notes)
	}
	for size := range marred {
		if got := withoutDamagedExtras(marred[:size]); len(got) > size {
			t.Fatalf("%d bytes became %d", size, len(got))
		}
	}
}

func TestLargeImagesAreScaled(t *testing.T) {
	accepted, _, _ := noise(8000, 2)
	wide, _, _ := noise(8001, 2)
	_, tall, _ := noise(20, 15680)
	sizes, notes := add(t.Context(), t, roomy, "a", accepted, wide, tall)
	if !slices.Equal(sizes, []image.Point{{8000, 2}, {1568, 1}, {2, 1568}}) || !strings.Contains(notes, "8001 by 2") {
		t.Errorf("got %v, %s", sizes, notes)
	}
}

func TestLimits(t *testing.T) {
	late, cancel := context.WithCancelCause(t.Context())
	cancel(job.Errorf(job.CodeTimeout, "late"))
	small, _, _ := noise(40, 30)
	svg := []byte(drawing)
	for note, test := range map[string]struct {
		ctx      context.Context
		limits   Limits
		contents [][]byte
		shown    int
	}{
		"time ran out": {late, roomy, [][]byte{small, svg}, 1},
		"memory limit": {t.Context(), Limits{Bytes: 1 << 20, Memory: 1000}, [][]byte{small, svg}, 0},
		"no room":      {t.Context(), Limits{Bytes: len(small) + 9, Memory: 1 << 20}, [][]byte{small, small, svg}, 1},
		"at most 10":   {t.Context(), roomy, slices.Repeat([][]byte{svg}, 12), 10},
	} {
		sizes, notes := add(test.ctx, t, test.limits, "a.SVG", test.contents...)
		if len(sizes) != test.shown || !strings.Contains(notes, note) {
			t.Errorf("%s: got %v, %s", note, sizes, notes)
		}
	}
}
