// Package picture turns the images among a job's files into pictures that a model's API accepts.
//
// Such an API rejects a whole conversation over one image that is damaged or too large, and takes no SVG. So each
// bitmap is decoded to prove it whole, one that is too large is scaled down, and an SVG is drawn. It all happens on the
// host after the script has ended, and so is the same for every backend.
package picture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/bitmap"
	"github.com/jsandbox/jsandbox/internal/svg"
	"github.com/jsandbox/jsandbox/job"
)

const (
	// longestAccepted is the longest side that APIs accept, in pixels. They scale down what is over longestUseful.
	longestAccepted, longestUseful = 8000, 1568
	// mostMade bounds the pictures that are drawn or scaled for one job, and mostTime the time for all of its images.
	mostMade, mostTime = 10, 15 * time.Second
	// largestSVG is the size up to which a result holds the content of a file, wherever that was saved.
	largestSVG = 8 << 20
	// gracePixels are checked even after the deadline, so that a job that timed out still shows a small chart.
	gracePixels = 1 << 20
	mostNotes   = 5
)

// Limits bound the work for one job.
type Limits struct {
	// Bytes is the size of all the pictures together, and Memory is what making one of them may use.
	Bytes  int
	Memory int64
	// Grow and Shrink are the job's account in the server's memory budget.
	Grow   func(bytes int64) bool
	Shrink func(bytes int64)
}

// gallery makes the pictures of one result, and has what is left of the limits.
type gallery struct {
	Limits
	made, grace int
	held        int64
}

// Add sets the Picture of each file that is an image. It returns notes on those that it cannot show as they are.
func Add(ctx context.Context, files []job.File, limits Limits) (notes []string) {
	ctx, cancel := context.WithTimeoutCause(ctx, mostTime, fmt.Errorf("drawing took over %v", mostTime))
	defer cancel()
	g := gallery{Limits: limits, grace: gracePixels}
	for i := range files {
		file := &files[i]
		note, err := g.add(ctx, file)
		g.Shrink(g.held)
		g.held = 0
		if limit, ok := errors.AsType[*job.Error](err); ok && limit.Code == job.CodeTimeout {
			err = errors.New("the job's time ran out")
		}
		if err != nil {
			note = fmt.Sprintf("is not shown as a picture: %v.", err)
		}
		if file.Picture != nil {
			g.Bytes -= len(file.Picture.Content)
		}
		if note != "" && len(notes) < mostNotes {
			notes = append(notes, fmt.Sprintf("%.200s %s", file.Path, note))
		}
	}
	return notes
}

func (g *gallery) reserve(bytes int64) error {
	switch {
	case bytes < 0:
		g.Shrink(-bytes)
	case g.held+bytes > g.Memory:
		return errors.New("that would pass the job's memory limit")
	case bytes > 0 && !g.Grow(bytes):
		return errors.New("the server is short of memory")
	}
	g.held += bytes
	return nil
}

func (g *gallery) add(ctx context.Context, file *job.File) (note string, err error) {
	if file.Change == job.Deleted || file.Size == 0 {
		return "", nil
	}
	isSVG, isWhole := strings.EqualFold(path.Ext(file.Path), ".svg"), int64(len(file.Content)) == file.Size
	switch mimeType := http.DetectContentType(file.Content); {
	case isWhole && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mimeType):
		return g.addBitmap(ctx, file, mimeType)
	case isSVG && file.Size > largestSVG:
		return "", fmt.Errorf("it is over %d MiB", largestSVG>>20)
	case isSVG && isWhole:
		return g.addDrawing(ctx, file)
	}
	return "", nil
}

// begin counts a picture that has to be made.
func (g *gallery) begin() error {
	if g.made++; g.made > mostMade {
		return fmt.Errorf("a result has at most %d that are drawn or scaled", mostMade)
	}
	return nil
}

func (g *gallery) addBitmap(ctx context.Context, file *job.File, mimeType string) (note string, err error) {
	content := file.Content
	if mimeType == "image/png" {
		content = withoutDamagedExtras(content)
	}
	size, _, err := bitmap.Size(content)
	isAccepted := max(size.X, size.Y) <= longestAccepted
	switch {
	case err != nil || isAccepted && len(content) > g.Bytes:
		return "", err
	case !isAccepted:
		err = g.begin()
	case size.X*size.Y <= g.grace:
		ctx, g.grace = context.WithoutCancel(ctx), g.grace-size.X*size.Y
	}
	if err != nil {
		return "", err
	}
	decoded, err := bitmap.Decode(ctx, content, g.reserve)
	if err != nil {
		return "", err
	}
	if isAccepted {
		file.Picture = &job.Picture{MIMEType: mimeType, Content: content}
		return "", nil
	}
	file.Picture, err = g.encode(ctx, decoded)
	return fmt.Sprintf("is %d by %d pixels, so its picture is a smaller copy.", size.X, size.Y), err
}

func (g *gallery) addDrawing(ctx context.Context, file *job.File) (note string, err error) {
	if err := g.begin(); err != nil {
		return "", err
	}
	drawing, err := svg.Draw(ctx, file.Content, svg.Options{LongestSide: longestUseful, Reserve: g.reserve})
	if err != nil {
		return "", err
	}
	var remarks []string
	if len(drawing.Omitted) > 0 {
		remarks = append(remarks, "is drawn without: "+strings.Join(drawing.Omitted, "; ")+".")
	}
	if len(drawing.Defects) > 0 {
		remarks = append(remarks, "will not open in a browser: "+strings.Join(drawing.Defects, ", and ")+".")
	}
	file.Picture, err = g.encode(ctx, drawing.Image)
	return strings.Join(remarks, " It "), err
}

// encode returns the largest PNG that is of use and that there is room for.
func (g *gallery) encode(ctx context.Context, original image.Image) (*job.Picture, error) {
	const smallest = 400
	longest := max(original.Bounds().Dx(), original.Bounds().Dy())
	for side := min(longest, longestUseful); ; side = side * 2 / 3 {
		scaled, err := original, error(nil)
		if side < longest {
			if scaled, err = bitmap.Shrink(ctx, original, side, g.reserve); err != nil {
				return nil, err
			}
		}
		out := boundedBuffer{ctx: ctx, room: g.Bytes}
		if err = png.Encode(&out, scaled); err == nil {
			return &job.Picture{MIMEType: "image/png", Content: out.content.Bytes()}, nil
		} else if !errors.Is(err, errNoRoom) || side < smallest {
			return nil, err
		}
	}
}

var errNoRoom = errors.New("the result has no room left for it")

// boundedBuffer stops an encoder at the deadline, or when its output is too large.
type boundedBuffer struct {
	ctx     context.Context
	room    int
	content bytes.Buffer
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	switch {
	case b.ctx.Err() != nil:
		return 0, context.Cause(b.ctx)
	case b.content.Len()+len(data) > b.room:
		return 0, errNoRoom
	}
	return b.content.Write(data)
}
