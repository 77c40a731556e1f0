package svg

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/image/font/sfnt"

	"github.com/jsandbox/jsandbox/internal/fonts"
)

var errNoMemory = errors.New("no memory")

func drawWithin(ctx context.Context, source string, memory int64) (*Drawing, error) {
	return Draw(ctx, []byte(source), Options{LongestSide: 100, Reserve: func(bytes int64) error {
		if memory -= bytes; memory < 0 {
			return errNoMemory
		}
		return nil
	}})
}

func document(body string) string {
	return `<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100">` + body + `</svg>`
}

func mustDraw(t *testing.T, source string) *Drawing {
	t.Helper()
	drawing, err := drawWithin(t.Context(), source, 64<<20)
	if err != nil {
		t.Fatal(err)
	}
	return drawing
}

const (
	all      = `width="100" height="100"`
	redPixel = `data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx` +
		`0gAAAABJRU5ErkJggg==`
)

// pixels has bodies of documents, each with some of its pixels as "x,y=rgb".
var pixels = map[string]struct{ body, want string }{
	"edges":    {`<rect x="10.5" y="10" width="20" height="20"/>`, "9,20=fff 10,20=888 11,20=000 20,30=fff"},
	"outside":  {`<path d="M-1e6-1e6H1e6L50 50z" fill="red"/>`, "50,40=f00 10,5=f00 10,20=fff 90,20=fff"},
	"nonzero":  {`<path d="M0 0h90v90H0zM20 20h20v20H20z"/>`, "30,30=000"},
	"even-odd": {`<path d="M0 0h90v90H0zM20 20h20v20H20z" fill-rule="evenodd"/>`, "30,30=fff 50,50=000"},
	"arcs": {`<path d="M10 50a20 20 0 0140 0zM60 50a1 1 0 0 0 40 0z"/>`,
		"30,35=000 30,60=fff 80,65=000 80,40=fff"},
	"large arc": {`<path d="M50 20A30 30 0 1 1 20 50L50 50z"/>`, "35,35=fff 65,35=000 35,65=000 78,78=fff"},
	"curves":    {`<path d="M0 50Q25 0 50 50T100 50"/>`, "25,30=000 75,70=000 75,30=fff"},
	"bad path":  {`<path d="M0 0H50V50H0zM60 0H100V50 ? H60"/>`, "25,25=000 95,10=000 65,45=fff"},
	"rounded":   {`<rect ` + all + ` rx="30"/>`, "3,3=fff 96,96=fff 50,0=000 15,15=000"},
	"miter": {`<path d="M20 80V20H80" fill="none" stroke="red" stroke-width="20"/>`,
		"11,11=f00 20,85=fff 50,50=fff"},
	"round": {`<path d="M80 20H20V80" fill="none" stroke="red" stroke-width="20" stroke-linejoin="round"
		stroke-linecap="round"/>`, "11,11=fff 15,15=f00 20,87=f00 11,88=fff 25,25=f00"},
	"overlap": {`<path d="M0 50H100L50 0V100" fill="none" stroke="#000" stroke-opacity=".6" stroke-width="10"/>`,
		"50,50=666 20,50=666"},
	"dot": {`<path d="M50 50h0" stroke="red" stroke-width="9" stroke-linecap="round"/>`, "50,50=f00"},
	"dashes": {`<path d="M0 5H100" stroke="red" stroke-width="4" stroke-dasharray="10" stroke-dashoffset="-5"/>`,
		"2,5=fff 7,5=f00 17,5=fff 27,5=f00"},
	"fixed stroke": {`<path d="M0 5H9" transform="scale(10)" stroke="red" stroke-width="2"
		vector-effect="non-scaling-stroke"/>`, "20,50=f00 20,52=fff"},
	"transforms": {`<rect width="20" height="10" transform="translate(50)rotate(90)"/>
		<rect width="9" height="9" style="transform: translate(80px, 50%)"/>`, "45,15=000 55,5=fff 84,54=000"},
	"group opacity": {`<g opacity=".6"><rect ` + all + ` fill="red"/><rect width="50" height="50"/></g>`,
		"9,9=666 70,70=f66"},
	"cascade": {`<style>/* a */ g > .a { fill: red } rect { fill: lime } :where(#b) { fill: #000 }
		[data-c="1"] { fill: blue !important } rect:hover { fill: #000 } @keyframes k { to { fill: #000 } }</style>
		<g><rect class="z a" width="9" height="9" fill="#000"/><rect id="b" x="10" width="9" height="9"/>
		<rect data-c="1" x="20" width="9" height="9" style="fill: #000"/></g>`, "4,4=f00 14,4=0f0 24,4=00f"},
	"variables": {`<g style="--ink: hsl(240 100% 50%)" color="red"><rect width="9" height="9" fill="var(--ink)"/>
		<rect x="10" width="9" height="9" fill="var(--absent, currentColor)"/></g>`, "4,4=00f 14,4=f00"},
	"hidden": {`<rect ` + all + ` display="none"/><g visibility="hidden"><rect ` + all + `/>
		<rect width="9" height="9" visibility="visible"/></g><defs><rect ` + all + `/></defs>`, "4,4=000 50,50=fff"},
	"linear": {`<linearGradient id="a"><stop stop-color="red"/><stop offset="1" stop-color="blue"/></linearGradient>
		<linearGradient id="b" href="#a" x2="0" y2="1"/><rect ` + all + ` fill="url(#b)"/>`,
		"9,0=f00 9,99=00f 90,50=808"},
	"radial": {`<radialGradient id="a"><stop offset=".5" stop-color="red"/><stop offset=".5"/></radialGradient>
		<rect ` + all + ` fill="url(#a)"/>`, "50,30=f00 50,20=000"},
	"pattern": {`<pattern id="a" width="20" height="20" patternUnits="userSpaceOnUse"><rect width="10" height="20"/>
		</pattern><rect ` + all + ` fill="url(#a)"/>`, "45,50=000 55,50=fff"},
	"clip": {`<clipPath id="a" clipPathUnits="objectBoundingBox"><rect width=".5" height="1" fill="none"/></clipPath>
		<rect x="20" width="80" height="100" clip-path="url('#a')"/>`, "55,9=000 65,9=fff"},
	"mask": {`<mask id="a"><rect ` + all + ` fill="#fff"/><circle cx="50" cy="50" r="9"/></mask>
		<rect ` + all + ` fill="red" mask="url(#a)"/>`, "50,50=fff 9,9=f00"},
	"symbol": {`<symbol id="a" viewBox="0 0 1 1"><rect width="5" height="5"/></symbol>
		<use xlink:href="#a" x="50" width="20" height="20" fill="red"/>`, "60,10=f00 75,10=fff 45,10=fff"},
	"marker": {`<marker id="a" orient="auto" markerWidth="20" markerHeight="4" refY="2"><rect ` + all + ` fill="red"/>
		</marker><path d="M50 0V50" stroke="#000" marker-end="url(#a)"/>`, "50,65=f00 60,50=fff 50,75=fff"},
	"circles": {`<g id="a" clip-path="url(#c)"><use href="#a"/><rect width="9" height="9" fill="url(#p)"/></g>
		<clipPath id="c" clip-path="url(#c)"><use href="#a"/></clipPath><pattern id="p" href="#p" width="1" height="1">
		<use href="#a"/></pattern><rect y="50" ` + all + `/>`, "50,70=000"},
	"expressions": {`<style>svg { --h: 120; --a: color-mix(in srgb, var(--b, red) 40%, #fff); --w: calc(2 * 5px) }
		</style><rect width="calc(100% - (var(--w) + 30px)/2)" height="9" fill="hsl(var(--h) 100% 50%)"/>
		<rect y="10" width="9" height="9" style="fill: var(--a)"/>`, "78,4=0f0 82,4=fff 4,14=f99"},
	"positions": {`<style>rect { width: 9px; height: 9px } rect:nth-of-type(odd) { fill: red }
		g rect:nth-child(-n + 2) { fill: blue } rect:last-child { fill: lime }</style>
		<g><title/><rect/><rect x="10"/><rect x="20"/><rect x="30"/></g>`, "4,4=00f 14,4=000 24,4=f00 34,4=0f0"},
	"media": {`<style>@media screen { rect { fill: red } } @media (prefers-color-scheme: dark) { rect { fill: blue } }
		</style><rect ` + all + `/>`, "4,4=f00"},
	"animations": {`<style>.a { opacity: 0; animation: in 1s forwards } .b { animation: in 1s infinite both }
		@keyframes in { from { fill: blue } to { opacity: 1; fill: red; transform: rotate(90) } }
		</style><rect class="a" width="9" height="9"/>
		<rect class="b" x="10" width="9" height="9"/><rect x="20" width="9">
		<animate attributeName="height" values="0; 50" dur="1s" fill="freeze"/></rect>`, "4,4=f00 14,4=000 24,45=000"},
	"single transforms": {`<rect width="9" height="9" style="translate: 50px 0; scale: 2"/>`, "65,15=000 4,4=fff"},
	"path length": {`<path d="M0 5H100" stroke="red" stroke-width="4" pathLength="4" stroke-dasharray="3 1"/>`,
		"70,5=f00 80,5=fff"},
	"fading stop": {`<linearGradient id="a"><stop stop-color="red" stop-opacity="0"/>
		<stop offset="1" stop-color="blue"/></linearGradient><rect ` + all + ` fill="url(#a)"/>`, "50,9=b8b"},
	"blending": {`<rect width="50" height="9" fill="#ff0"/>
		<rect ` + all + ` fill="#0ff" style="mix-blend-mode:multiply"/>`, "4,4=0f0 70,4=0ff"},
	"shadows": {`<filter id="a" width="2"><feDropShadow dx="9" dy="0" stdDeviation="0" flood-color="red"/></filter>
		<rect width="20" height="20" filter="url(#a)"/>
		<rect y="40" width="40" height="50" style="filter: drop-shadow(20px 0 3px #00f)"/>`,
		"9,9=000 25,9=f00 32,9=fff 30,65=000 45,65=00f 60,65=99f 75,65=fff"},
	"filter steps": {`<filter id="a" width="2"><feOffset in="SourceAlpha" dx="20"/><feComponentTransfer result="b">
		<feFuncA type="linear" slope=".6"/></feComponentTransfer><feFlood flood-color="blue"/>
		<feComposite in2="b" operator="in"/><feMerge><feMergeNode/><feMergeNode in="SourceGraphic"/></feMerge></filter>
		<rect width="40" height="40" fill="red" filter="url(#a)"/>`, "30,9=f00 50,9=66f 65,9=fff"},
	"image": {`<image href="` + redPixel + `" width="100" height="50"/>`, "50,25=f00 10,25=fff"},
}

func TestPixels(t *testing.T) {
	for name, test := range pixels {
		t.Run(name, func(t *testing.T) {
			drawing := mustDraw(t, document(test.body))
			if len(drawing.Omitted)+len(drawing.Defects) > 0 {
				t.Error(drawing.Omitted, drawing.Defects)
			}
			for want := range strings.FieldsSeq(test.want) {
				var x, y int
				_, _ = fmt.Sscanf(want, "%d,%d", &x, &y)
				c := drawing.Image.RGBAAt(x, y)
				digit := func(value uint8) int { return (int(value) + 12) / 17 }
				if got := fmt.Sprintf("%d,%d=%x%x%x", x, y, digit(c.R), digit(c.G), digit(c.B)); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			}
		})
	}
}

// inkOf returns the box around the dark pixels.
func inkOf(picture *image.RGBA) (ink image.Rectangle) {
	for i := 0; i < len(picture.Pix); i += 4 {
		if x, y := i%picture.Stride/4, i/picture.Stride; picture.Pix[i] < 128 {
			ink = ink.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	return ink
}

// At this size Arial's H advances by 14.4, has bearings of 1.6, and is 13.8 high.
func TestTextIsPlaced(t *testing.T) {
	for body, want := range map[string]image.Rectangle{
		`<text x="50" y="50">H</text>`:                                                     image.Rect(52, 36, 63, 50),
		`<text x="50" y="50" text-anchor="end">` + "\n H  H \n" + `</text>`:                image.Rect(17, 36, 48, 50),
		`<text x="50" y="50" text-anchor="middle">H<tspan>H</tspan></text>`:                image.Rect(37, 36, 63, 50),
		`<text x="50" y="50" dominant-baseline="central">H</text>`:                         image.Rect(52, 43, 63, 57),
		`<text x="10" y="50" textLength="80">HH</text>`:                                    image.Rect(12, 36, 88, 50),
		`<text y="50" textLength="72" lengthAdjust="spacingAndGlyphs">H</text>`:            image.Rect(8, 36, 64, 50),
		`<text x="50" y="20" writing-mode="tb">HH</text>`:                                  image.Rect(43, 22, 57, 47),
		`<text x="50" y="50" direction="rtl">H</text>`:                                     image.Rect(37, 36, 48, 50),
		`<text y="50" font-family="Times,serif">HHHHH</text>`:                              image.Rect(1, 36, 64, 50),
		`<text y="20">H<tspan x="0" dy="1em">H</tspan></text>`:                             image.Rect(2, 6, 13, 40),
		`<text y="50" style="font: italic bold 40px/1 Arial; font-style: normal">H</text>`: image.Rect(3, 22, 26, 50),
		`<text y="50" font-family="Fira, monospace">iiiiH</text>`:                          image.Rect(2, 35, 59, 50),
		`<path id="a" d="M50 10V90"/><text><textPath href="#a">H</textPath></text>`:        image.Rect(50, 12, 64, 23),
	} {
		got := inkOf(mustDraw(t, document(`<g font-size="20">`+body+`</g>`)).Image)
		if !got.In(want.Inset(-1)) || !want.Inset(1).In(got) {
			t.Errorf("%s: the ink is in %v, want %v", body, got, want)
		}
	}
}

func TestTextFromRightToLeft(t *testing.T) {
	for written, seen := range map[string]string{
		"a אב 1.5 (גד) b": "a (דג) 1.5 בא b",
		"سلام بيت":        "\ufe96\ufef4\ufe91 \ufee1\ufefc\ufeb3",
	} {
		r := &renderer{ctx: t.Context(), reserve: func(int64) error { return nil }}
		r.typefaces.parsed = map[fonts.Font]*sfnt.Font{}
		s := initialStyle(point{})
		letters := r.joinArabic(r.appendLetters(nil, written, &run{style: s}))
		r.layOut(letters)
		if !slices.EqualFunc(letters, []rune(seen), func(l letter, c rune) bool {
			want, found := r.glyphFor(c, &s)
			return found && l.glyph == want
		}) {
			t.Errorf("%s is not drawn as %+q", written, seen)
		}
	}
}

func TestSizes(t *testing.T) {
	for root, want := range map[string]image.Point{
		`width="20" height="10"`:                       {40, 20},
		`width="0.25in" viewBox="0 0 2 1"`:             {48, 24},
		`width="100%" height="100%" viewBox="5 5 4 1"`: {100, 25},
		`width="1e9" height="1"`:                       {100, 1},
		``:                                             {75, 100},
	} {
		source := "\ufeff<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<!-- a --><svg " + root +
			`><rect width="300" height="400"/></svg>`
		if got := mustDraw(t, source).Image.Rect.Size(); got != want {
			t.Errorf("%s: got %v, want %v", root, got, want)
		}
	}
}

func TestWhatIsLeftOutIsListed(t *testing.T) {
	for body, want := range map[string]string{
		`<image href="file:///a.png"/>`:              "other files",
		`<use href="a.svg#a"/>`:                      "other files",
		`<rect ` + all + ` fill="url(a.svg#a)"/>`:    "other files",
		`<style>@import url(a.css);</style>`:         "@import",
		`<image href="data:image/png;base64,iVBO"/>`: "embedded image",
		`<path d="M0 0L5,NaN"/>`:                     "NaN",
		`<g style="transform: translate(0, 5)"/>`:    "lacks px",
		`<g transform="rotate(1,2)"/>`:               "transform",
		`<style>@media (width: 1px) {}</style>`:      "@media",
		`<g filter="sepia(1)"/>`:                     "filter",
		`<foreignObject/>`:                           "foreignObject",
		`<text>漢</text>`:                             "fonts lack",
		`<g fill="undefined"/>`:                      "colour undefined",
		`<text>R&D</text>`:                           "not well-formed",
	} {
		drawing := mustDraw(t, document(body))
		if said := slices.Concat(drawing.Omitted, drawing.Defects); len(said) != 1 || !strings.Contains(said[0], want) {
			t.Errorf("%s: got %q, want %q", body, said, want)
		}
	}
}

func TestHostileDocumentsAreStopped(t *testing.T) {
	doubling := `<rect id="0" ` + all + `/>`
	for i := range 60 {
		doubling += fmt.Sprintf(`<g id="%d"><use href="#%d"/><use href="#%[2]d"/></g>`, i+1, i)
	}
	nested := func(open string, depth int, inner string) string {
		return strings.Repeat(open, depth) + inner + strings.Repeat("</g>", depth)
	}
	for name, test := range map[string]struct {
		body string
		want error
	}{
		"references": {doubling, context.DeadlineExceeded},
		"dashes":     {`<path d="M0 0H1e11" stroke="red" stroke-dasharray="1"/>`, context.DeadlineExceeded},
		"selectors": {"<style>a" + strings.Repeat(" g", 30) + "{fill:red}</style>" + nested("<g>", 150, ""),
			context.DeadlineExceeded},
		"blurs": {strings.Repeat(`<rect `+all+` filter="`+strings.Repeat("drop-shadow(0 0 1e9px) ", 40)+`"/>`, 500),
			context.DeadlineExceeded},
		"layers":   {nested(`<g opacity=".5">`, 150, ""), errNoMemory},
		"curves":   {`<path d="M0 0` + strings.Repeat("t9e9 9e9 1 -9e9", 2000) + `"/>`, errNoMemory},
		"letters":  {"<text>" + strings.Repeat("a", 100_000) + "</text>", errNoMemory},
		"elements": {strings.Repeat("<g/>", 100_000), errNoMemory},
	} {
		timeout := time.Minute
		if test.want != errNoMemory {
			timeout = 50 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		if _, err := drawWithin(ctx, document(test.body), 4<<20); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
		cancel()
	}
	mustDraw(t, document(`<rect style="--a: var(--a) var(--a) var(--a) var(--a); fill: var(--a)"/>`))
	for _, source := range []string{"", "<html/>", "<svg", document(nested("<g>", 1000, ""))} {
		if _, err := drawWithin(t.Context(), source, 4<<20); err == nil || errors.Is(err, errFailed) {
			t.Errorf("%.20q: got %v", source, err)
		}
	}
}

func FuzzDraw(f *testing.F) {
	for _, test := range pixels {
		f.Add(test.body)
	}
	f.Add(`<text x="1 2" rotate="9" style="font: 9px a">a<textPath href="#a" startOffset="5%">b</textPath></text>`)
	f.Fuzz(func(t *testing.T, body string) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if _, err := drawWithin(ctx, document(body), 16<<20); errors.Is(err, errFailed) {
			t.Fatal(err)
		}
	})
}
