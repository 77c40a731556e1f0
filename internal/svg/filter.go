package svg

import (
	"cmp"
	"image"
	"math"
	"slices"
	"strings"
)

// Filters are those that shadows, glows and the backgrounds of labels are made of. They work in sRGB.

// filtering is the state of one element's filter. Each step makes a new layer, which covers area.
type filtering struct {
	*renderer
	style *style
	m     matrix
	area  image.Rectangle
	made  []*layer
}

// mostSteps bounds the layers that a filter holds.
const mostSteps = 16

// applyFilters draws a layer through the value of the property filter, and the shadows of a text.
func (r *renderer) applyFilters(content *layer, value string, e *element, s *style, m matrix) *layer {
	steps := parts(value, spaces)
	if e.name == "text" {
		for _, shadow := range parts(s.textShadow, ",") {
			steps = append(steps, "text-shadow("+shadow+")")
		}
	}
	for _, step := range steps {
		f := filtering{renderer: r, style: s, m: m, made: []*layer{content}}
		name, _, _ := strings.Cut(step, "(")
		arguments, _, _ := argumentsOf(step, name)
		switch name {
		case "none":
		case "url":
			if definition := r.follow(step); definition != nil {
				content = cmp.Or(f.run(definition, e), content)
			}
		case "drop-shadow":
			content = f.shadowOfCSS(arguments, 1)
		case "text-shadow":
			content = f.shadowOfCSS(arguments, 0.5)
		default:
			r.omit("the filter " + name)
		}
		for _, l := range f.made {
			if l != content {
				r.recycle(l)
			}
		}
	}
	return content
}

func (f *filtering) shadowOfCSS(arguments string, blurScale float64) *layer {
	source, color := f.made[0], f.style.color
	var lengths []float64
	for _, word := range parts(arguments, spaces) {
		if word[0] == '#' || word[0] > '9' {
			color = f.color(word, color)
		} else {
			lengths = append(lengths, f.style.length(word, 0))
		}
	}
	lengths = append(lengths, 0, 0, 0)
	offset, deviation := point{lengths[0], lengths[1]}, lengths[2]*blurScale
	f.area = source.dirty.Inset(-toPixel((offset.length() + 3*deviation) * f.m.scale())).Intersect(f.scissor)
	return f.shadow(source, offset, deviation, color)
}

// toPixel rounds a distance that may be huge or no number.
func toPixel(distance float64) int {
	const far = 1 << 20
	if math.IsNaN(distance) {
		return 0
	}
	return int(math.Round(min(max(distance, -far), far)))
}

// run returns the result of a filter element, or nil if it has a step that is not supported.
func (f *filtering) run(definition, e *element) *layer {
	t, whole, units := template{definition}, f.style.viewport, f.m
	if t.attribute("filterunits", "") != "userSpaceOnUse" {
		extent := f.extentOf(e, *f.style)
		if whole, units = (point{1, 1}), f.m.times(extent.units()); !extent.hasArea() {
			f.omit("a straight line whose filter has no area, which a browser hides too")
			units = matrix{}
		}
	}
	corner := t.point(f.style, whole, "x", "y", "-10%", "-10%")
	size := t.point(f.style, whole, "width", "height", "120%", "120%")
	region := box{corner, corner.plus(size)}.outline().bounds(units)
	f.area = image.Rect(toPixel(region.min.x), toPixel(region.min.y), toPixel(region.max.x), toPixel(region.max.y)).
		Intersect(f.scissor)

	source := f.made[0]
	latest, named := source, map[string]*layer{"SourceGraphic": source}
	input := func(step *element, attribute string) *layer {
		name := step.attribute(attribute)
		if name == "SourceAlpha" && named[name] == nil {
			named[name] = f.paint(func(x, y int) rgba { return rgba{a: source.at(x, y).a} })
		}
		return cmp.Or(named[name], latest)
	}
	for _, step := range definition.children {
		if len(f.made) > mostSteps || len(step.children) > mostSteps {
			f.omit("a filter of many steps")
			return nil
		}
		if latest = f.step(step, input); latest == nil {
			f.omit("the filter " + step.name)
			return nil
		}
		named[cmp.Or(step.attribute("result"), " ")] = latest
	}
	return latest
}

func (f *filtering) step(e *element, input func(*element, string) *layer) *layer {
	number := func(e *element, name, fallback string) float64 {
		return f.style.length(cmp.Or(e.attribute(name), fallback), 0)
	}
	in := input(e, "in")
	flood, ok := f.parseColor(f.get(e, "flood-color"), f.style.color)
	if !ok {
		flood.a = 1
	}
	flood = flood.times(float32(fraction(f.get(e, "flood-opacity"), 1)))
	switch kind := cmp.Or(e.attribute("operator"), e.attribute("mode"), e.attribute("type")); e.name + " " + kind {
	case "fedropshadow ":
		return f.shadow(in, point{number(e, "dx", "2"), number(e, "dy", "2")}, number(e, "stddeviation", "2"), flood)
	case "fegaussianblur ":
		return f.blur(f.paint(in.at), number(e, "stddeviation", "0"))
	case "feoffset ":
		return f.paint(f.moved(in, point{number(e, "dx", "0"), number(e, "dy", "0")}))
	case "feflood ":
		return f.paint(func(int, int) rgba { return flood })
	case "fecomposite ", "fecomposite over", "feblend ", "feblend normal":
		return f.merge(input(e, "in2"), in)
	case "fecomposite in":
		mask := input(e, "in2")
		return f.paint(func(x, y int) rgba { return in.at(x, y).times(mask.at(x, y).a) })
	case "fecomposite out":
		mask := input(e, "in2")
		return f.paint(func(x, y int) rgba { return in.at(x, y).times(1 - mask.at(x, y).a) })
	case "femerge ":
		var layers []*layer
		for _, node := range e.children {
			layers = append(layers, input(node, "in"))
		}
		return f.merge(layers...)
	case "fecolormatrix ", "fecolormatrix matrix":
		weights, values := identityColors, scanner(e.attribute("values"))
		values.numbers(weights[:])
		return f.recolor(in, weights)
	case "fecomponenttransfer ":
		weights := identityColors
		for _, function := range e.children {
			row := slices.Index([]string{"fefuncr", "fefuncg", "fefuncb", "fefunca"}, function.name)
			if row < 0 || function.attribute("type") != "linear" {
				return nil
			}
			weights[6*row], weights[5*row+4] = number(function, "slope", "1"), number(function, "intercept", "0")
		}
		return f.recolor(in, weights)
	}
	return nil
}

// paint makes a layer from the colour of each pixel.
func (f *filtering) paint(at func(x, y int) rgba) *layer {
	l := f.newLayer()
	l.dirty, f.made = f.area, append(f.made, l)
	for y := f.area.Min.Y; y < f.area.Max.Y; y++ {
		f.work(20 * f.area.Dx())
		for x := f.area.Min.X; x < f.area.Max.X; x++ {
			if c := at(x, y); c.a > 0 {
				blend(l.Pix[l.PixOffset(x, y):], c)
			}
		}
	}
	return l
}

func (f *filtering) moved(l *layer, offset point) func(x, y int) rgba {
	offset = f.m.apply(offset).minus(f.m.apply(point{}))
	across, down := toPixel(offset.x), toPixel(offset.y)
	return func(x, y int) rgba { return l.at(x-across, y-down) }
}

// merge lays each layer over those before it.
func (f *filtering) merge(layers ...*layer) *layer {
	return f.paint(func(x, y int) (sum rgba) {
		for _, l := range layers {
			c := l.at(x, y)
			sum = c.plus(sum.times(1 - c.a))
		}
		return sum
	})
}

func (f *filtering) shadow(l *layer, offset point, deviation float64, color rgba) *layer {
	at := f.moved(l, offset)
	return f.merge(f.blur(f.paint(func(x, y int) rgba { return color.times(at(x, y).a) }), deviation), l)
}

// identityColors has a row of five weights for each of red, green, blue and alpha.
var identityColors = [20]float64{0: 1, 6: 1, 12: 1, 18: 1}

func (f *filtering) recolor(l *layer, weights [20]float64) *layer {
	return f.paint(func(x, y int) rgba {
		c := l.at(x, y).straight()
		row := func(i int) float32 {
			w := weights[5*i:]
			return float32(min(max(w[0]*float64(c.r)+w[1]*float64(c.g)+w[2]*float64(c.b)+w[3]*float64(c.a)+w[4], 0), 1))
		}
		return rgba{row(0), row(1), row(2), 1}.times(row(3))
	})
}

// blur changes a layer in place. Three moving averages in each direction come close to a Gaussian.
func (f *filtering) blur(l *layer, deviation float64) *layer {
	radius, area := min(toPixel(deviation*f.m.scale()-0.3), len(f.raster.spans)), f.area
	if radius <= 0 || area.Empty() {
		return l
	}
	sums := make([]int, max(area.Dx(), area.Dy())+1)
	average := func(line []byte, stride, count int) {
		f.work(30 * count)
		for range 3 {
			for i := range count {
				sums[i+1] = sums[i] + int(line[i*stride])
			}
			for i := range count {
				line[i*stride] = byte((sums[min(i+radius+1, count)] - sums[max(i-radius, 0)] + radius) / (2*radius + 1))
			}
		}
	}
	for channel := range 4 {
		corner := l.Pix[l.PixOffset(area.Min.X, area.Min.Y)+channel:]
		for y := range area.Dy() {
			average(corner[y*l.Stride:], 4, area.Dx())
		}
		for x := range area.Dx() {
			average(corner[4*x:], l.Stride, area.Dy())
		}
	}
	return l
}
