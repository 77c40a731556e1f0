package jsandbox_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// drawWithResvg makes a labelled PNG file as a script would, with the sandbox's fonts.
const drawWithResvg = `
	import fs from 'node:fs';
	import { initWasm, Resvg } from '@resvg/resvg-wasm';
	await initWasm(fs.readFileSync('node_modules/@resvg/resvg-wasm/index_bg.wasm'));
	const folder = '/usr/share/fonts/truetype/liberation/';
	const fontBuffers = fs.readdirSync(folder).map((name) => fs.readFileSync(folder + name));
	const source = input.source.replace(/^<svg(?![^>]*xmlns=)/, '<svg xmlns="http://www.w3.org/2000/svg"');
	const options = { background: 'white', fitTo: { mode: 'width', value: input.width }, font: { fontBuffers } };
	fs.writeFileSync('chart.png', new Resvg(source, options).render().asPng());`

func pictureOf(t *testing.T, result *jsandbox.Result) image.Image {
	t.Helper()
	if len(result.Files) != 1 || result.Files[0].Picture == nil {
		t.Fatalf("there is no picture: %v %v", result.Error, result.Notes)
	}
	decoded, err := png.Decode(bytes.NewReader(result.Files[0].Picture.Content))
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

// wantLabelledChart compares the picture of a job's SVG file with what resvg draws for it.
// JSANDBOX_PICTURES names a folder in which to keep both, to look at.
func wantLabelledChart(t *testing.T, s *jsandbox.Sandbox, result *jsandbox.Result) {
	t.Helper()
	ours := pictureOf(t, result)
	reference := mustSucceed(t, s, job.Job{
		Code: drawWithResvg, Dependencies: []job.Dependency{{Name: "@resvg/resvg-wasm", Version: "2.6.2"}},
		Input:        map[string]any{"source": string(result.Files[0].Content), "width": ours.Bounds().Dx()},
		PictureBytes: 1 << 20, Limits: jsandbox.Limits{Timeout: 4 * time.Minute},
	})
	theirs := pictureOf(t, reference)
	if dir := os.Getenv("JSANDBOX_PICTURES"); dir != "" {
		name := filepath.Join(dir, result.Files[0].Path)
		_ = os.WriteFile(name+".png", result.Files[0].Picture.Content, 0o644)
		_ = os.WriteFile(name+".resvg.png", reference.Files[0].Content, 0o644)
	}
	// A label is about as high as a tile, so one that is missing or out of place shows in a tile's mean.
	const tile, tolerance = 24, 16
	shade := func(picture image.Image, left, top int) (sum int) {
		for i := range tile * tile {
			sum += int(color.GrayModel.Convert(picture.At(left+i%tile, top+i/tile)).(color.Gray).Y)
		}
		return sum / (tile * tile)
	}
	for top := 0; top+tile < ours.Bounds().Dy(); top += tile {
		for left := 0; left+tile < ours.Bounds().Dx(); left += tile {
			if a, b := shade(ours, left, top), shade(theirs, left, top); max(a-b, b-a) > tolerance {
				t.Fatalf("at %d, %d the picture's shade is %d, and resvg's is %d", left, top, a, b)
			}
		}
	}
}

// The charts of the other libraries are among the cases of data.jsonl.
func wantChartOfD3(t *testing.T, s *jsandbox.Sandbox) {
	t.Helper()
	wantLabelledChart(t, s, mustSucceed(t, s, job.Job{
		Code:         readText(t, "testdata/cases/d3-chart.js"),
		Dependencies: []job.Dependency{{Name: "d3", Version: "7.9.0"}, {Name: "linkedom", Version: "0.18.15"}},
		PictureBytes: 1 << 20, Limits: jsandbox.Limits{Timeout: 4 * time.Minute},
	}))
}

func TestPicturesAreMadeOnlyOnRequest(t *testing.T) {
	result := run(t, job.Job{Code: `require('fs').writeFileSync('a.svg', '<svg width="9" height="9"/>')`})
	if len(result.Files) != 1 || result.Files[0].Picture != nil || len(result.Notes) > 0 {
		t.Errorf("got %+v", result)
	}
}

func TestFontsAreReadOnly(t *testing.T) {
	wantOutput(t, run(t, job.Job{Value: job.IgnoreValue, Code: `
		const fs = require('fs'), folder = '/usr/share/fonts/truetype/dejavu', font = folder + '/DejaVuSansMono.ttf';
		fs.copyFileSync(font, '/tmp/copy');
		fs.writeFileSync('/tmp/copy', 'changed', { flag: 'r+' });
		console.log(fs.readFileSync(font).toString('hex', 0, 4), fs.readdirSync(folder).length);
		console.log([
			() => fs.appendFileSync(font, 'x'), () => fs.unlinkSync(font), () => fs.renameSync(font, '/tmp/a'),
			() => fs.chmodSync(font, 0), () => fs.mkdirSync(folder + '/a'), () => fs.linkSync(font, '/tmp/a'),
			() => fs.readFileSync(folder + '/Other.ttf'),
		].map((change) => { try { change() } catch (error) { return error.code } }).join())`,
	}), "00010000 2\nEROFS,EROFS,EROFS,EROFS,EROFS,EXDEV,ENOENT\n")
	wantCode(t, run(t, job.Job{Code: `require('fs').readdirSync('/usr/share')`}), job.CodePermission)
}
