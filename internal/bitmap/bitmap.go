// Package bitmap decodes and shrinks a script's PNG, JPEG, GIF and WebP images, within a deadline and a memory limit.
// It reserves memory by the size in an image's header before it decodes, and the decoder reads its input in pieces,
// between which the deadline is checked.
package bitmap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"io"

	// These register their formats.
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/webp" // So does this.
)

// mostPixels bounds the work that a decoder does after its last read, where it cannot be stopped.
const mostPixels = 100_000_000

// ErrDamaged is wrapped by the errors for data that is no whole image.
var ErrDamaged = errors.New("it is truncated or damaged")

// Size returns the size that an image's header states, and its format.
func Size(data []byte) (size image.Point, format string, err error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || config.Width <= 0 || config.Height <= 0 {
		return size, format, ErrDamaged
	}
	return image.Pt(config.Width, config.Height), format, nil
}

// Decode decodes an image, once reserve has allowed the memory for it.
func Decode(ctx context.Context, data []byte, reserve func(bytes int64) error) (decoded image.Image, err error) {
	defer func() {
		if recover() != nil { // A bug in a decoder must not end the server.
			err = ErrDamaged
		}
	}()
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, ErrDamaged
	}
	pixels := int64(config.Width) * int64(config.Height)
	if pixels > mostPixels {
		return nil, fmt.Errorf("it has over %d pixels", mostPixels)
	}
	if err := reserve(pixels*bytesPerPixel(config, format, data) + 16*int64(config.Width)); err != nil {
		return nil, err
	}
	decoded, _, err = image.Decode(pacedReader{ctx, bytes.NewReader(data)})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("%w (%.80s)", ErrDamaged, err)
	case decoded.Bounds().Empty():
		return nil, ErrDamaged
	}
	return decoded, nil
}

// bytesPerPixel is the most that a decoder needs.
func bytesPerPixel(config image.Config, format string, data []byte) int64 {
	const interlaceAt = 28
	if format != "png" {
		return 24 // A progressive JPEG keeps four bytes for each sample.
	}
	size := int64(4)
	if config.ColorModel == color.RGBA64Model || config.ColorModel == color.NRGBA64Model ||
		config.ColorModel == color.Gray16Model {
		size = 8
	}
	if data[interlaceAt] != 0 {
		size *= 2
	}
	return size
}

// pacedReader gives a decoder its input in small pieces, so that it stops at the deadline.
type pacedReader struct {
	ctx    context.Context
	source io.Reader
}

func (p pacedReader) Read(into []byte) (int, error) {
	const piece = 512
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	return p.source.Read(into[:min(len(into), piece)])
}

// Shrink returns a copy whose sides are at most longestSide. Each of its pixels is the mean of those that it replaces.
func Shrink(ctx context.Context, from image.Image, longestSide int, reserve func(int64) error) (*image.RGBA, error) {
	area := from.Bounds()
	longest := max(area.Dx(), area.Dy(), longestSide)
	reduce := func(n, to, of int) int { return int(int64(n) * int64(to) / int64(of)) }
	width, height := max(1, reduce(area.Dx(), longestSide, longest)), max(1, reduce(area.Dy(), longestSide, longest))
	if err := reserve(4 * int64(width*(height+10)+area.Dx())); err != nil {
		return nil, err
	}
	to, row := image.NewRGBA(image.Rect(0, 0, width, height)), image.NewRGBA(image.Rect(0, 0, area.Dx(), 1))
	sums, counts := make([]uint64, 4*width), make([]uint64, width)
	for y := range height {
		clear(sums)
		clear(counts)
		for source := reduce(y, area.Dy(), height); source < reduce(y+1, area.Dy(), height); source++ {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			draw.Draw(row, row.Rect, from, area.Min.Add(image.Pt(0, source)), draw.Src)
			for x := range area.Dx() {
				target := reduce(x, width, area.Dx())
				counts[target]++
				for channel, value := range row.Pix[4*x:][:4] {
					sums[4*target+channel] += uint64(value)
				}
			}
		}
		for i, sum := range sums {
			to.Pix[y*to.Stride+i] = byte((sum + counts[i/4]/2) / counts[i/4])
		}
	}
	return to, nil
}
