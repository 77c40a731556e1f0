package svg

import (
	"math"
	"strings"

	"github.com/mazznoer/csscolorparser"
	"github.com/tdewolff/parse/v2/strconv"
)

// scanner reads the numbers of a list or a path, which need no separator where a sign or a point tells them apart.
type scanner []byte

func (s *scanner) skip() {
	for len(*s) > 0 && ((*s)[0] <= ' ' || (*s)[0] == ',') {
		*s = (*s)[1:]
	}
}

func (s *scanner) number() (value float64, ok bool) {
	s.skip()
	value, length := strconv.ParseFloat(*s)
	*s = (*s)[length:]
	return value, length > 0 && !math.IsInf(value, 0) && !math.IsNaN(value)
}

// numbers fills into, and returns how many numbers there were for it.
func (s *scanner) numbers(into []float64) int {
	for i := range into {
		value, ok := s.number()
		if !ok {
			return i
		}
		into[i] = value
	}
	return len(into)
}

// length converts a length to user units. A percentage is of whole. What is no length gives zero.
func (s *style) length(text string, whole float64) float64 {
	const longestCalculation = 128
	if strings.HasPrefix(text, "calc(") && len(text) <= longestCalculation {
		inner, _, _ := argumentsOf(text, "calc")
		return s.calculate(inner, whole)
	}
	unit := scanner(text[:min(len(text), 64)])
	value, ok := unit.number()
	if !ok {
		return 0
	}
	switch string(unit) {
	case "%":
		return value * whole / 100
	case "em":
		return value * s.fontSize
	case "ex", "ch":
		return value * s.fontSize / 2
	case "rem":
		return value * defaultFontSize
	case "pt":
		return value * 96 / 72
	case "pc":
		return value * 16
	case "in":
		return value * 96
	case "cm":
		return value * 96 / 2.54
	case "mm":
		return value * 96 / 25.4
	}
	return value
}

// lengths converts a list of them.
func (r *renderer) lengths(s *style, text string, whole float64) (list []float64) {
	const longest = 1 << 12
	r.work(len(text))
	for item := range split(text, spaces+",") {
		r.work(20 * len(item))
		if list = append(list, s.length(item, whole)); len(list) == longest {
			break
		}
	}
	return list
}

// fraction reads an opacity or an offset.
func fraction(text string, fallback float64) float64 {
	rest := scanner(text[:min(len(text), 64)])
	value, ok := rest.number()
	if !ok {
		return fallback
	}
	if string(rest) == "%" {
		value /= 100
	}
	return min(max(value, 0), 1)
}

// rgba is a colour with its alpha multiplied in. Each part is from 0 to 1.
type rgba struct{ r, g, b, a float32 }

func (c rgba) times(k float32) rgba { return rgba{c.r * k, c.g * k, c.b * k, c.a * k} }
func (c rgba) plus(d rgba) rgba     { return rgba{c.r + d.r, c.g + d.g, c.b + d.b, c.a + d.a} }

// straight returns the colour without its alpha multiplied in.
func (c rgba) straight() rgba {
	if c.a == 0 {
		return c
	}
	return rgba{c.r / c.a, c.g / c.a, c.b / c.a, c.a}
}

// parseColor reads any colour of CSS. current is the value of currentColor.
func (r *renderer) parseColor(text string, current rgba) (_ rgba, ok bool) {
	const longest, mostCached = 256, 1 << 12
	if c, ok := r.colors[text]; ok {
		return c, true
	}
	if len(text) > longest {
		return rgba{}, false
	}
	if strings.EqualFold(text, "currentColor") {
		return current, true
	}
	r.work(500)
	if inner, _, ok := argumentsOf(text, "color-mix"); ok {
		return r.mix(inner, current)
	}
	if inner, _, ok := argumentsOf(text, "light-dark"); ok && len(parts(inner, ",")) == 2 {
		return r.parseColor(parts(inner, ",")[0], current)
	}
	parsed, err := csscolorparser.Parse(text)
	if err != nil {
		return rgba{}, false
	}
	red, green, blue, alpha := parsed.RGBA()
	c := rgba{float32(red), float32(green), float32(blue), float32(alpha)}.times(1.0 / 0xffff)
	if len(r.colors) < mostCached {
		r.colors[text] = c
	}
	return c, true
}

// color is parseColor where a mistake is transparent.
func (r *renderer) color(text string, current rgba) rgba {
	c, ok := r.parseColor(text, current)
	if !ok {
		r.omit("the colour " + text)
	}
	return c
}

// transform reads a list of transforms, as an attribute or CSS has it. A mistake voids the whole list.
func (r *renderer) transform(text string, s *style) matrix {
	m := identity
	for text != "" && text != "none" {
		name, _, _ := strings.Cut(text, "(")
		inner, rest, _ := argumentsOf(text, name)
		r.work(200 + len(text) - len(rest))
		text = strings.TrimLeft(rest, ", \t\r\n")
		step, ok := transformStep(strings.ToLower(strings.TrimSpace(name)), transformArguments(inner, s))
		if !ok {
			r.omit("the transform " + name + "(" + inner[:min(len(inner), 80)] + ")")
			return identity
		}
		m = m.times(step)
	}
	return m
}

// transformArguments returns lengths in user units and angles in degrees.
func transformArguments(text string, s *style) (values []float64) {
	const most = 7
	for rest := scanner(text); len(values) < most; {
		value, ok := rest.number()
		if !ok {
			if len(rest) > 0 {
				return nil
			}
			break
		}
		end := 0
		for end < len(rest) && (rest[end] >= 'a' && rest[end] <= 'z' || rest[end] == '%') {
			end++
		}
		switch unit := string(rest[:end]); unit {
		case "", "deg":
		case "rad":
			value *= 180 / math.Pi
		case "turn":
			value *= 360
		default:
			value *= s.length("1"+unit, [2]float64{s.viewport.x, s.viewport.y}[len(values)%2])
		}
		values, rest = append(values, value), rest[end:]
	}
	return values
}

func transformStep(name string, v []float64) (_ matrix, ok bool) {
	const degree = math.Pi / 180
	switch n := len(v); {
	case name == "matrix" && n == 6:
		return matrix{v[0], v[1], v[2], v[3], v[4], v[5]}, true
	case name == "translate" && n == 2, name == "translate3d" && n == 3:
		return translation(v[0], v[1]), true
	case (name == "translate" || name == "translatex") && n == 1:
		return translation(v[0], 0), true
	case name == "translatey" && n == 1:
		return translation(0, v[0]), true
	case name == "translatez":
		return identity, true
	case name == "scale" && (n == 1 || n == 2):
		return scaling(v[0], v[n-1]), true
	case name == "scalex" && n == 1:
		return scaling(v[0], 1), true
	case name == "scaley" && n == 1:
		return scaling(1, v[0]), true
	case name == "rotate" && n == 1:
		return rotation(v[0] * degree), true
	case name == "rotate" && n == 3:
		return rotation(v[0] * degree).about(point{v[1], v[2]}), true
	case name == "skewx" && n == 1:
		return matrix{1, 0, math.Tan(v[0] * degree), 1, 0, 0}, true
	case name == "skewy" && n == 1:
		return matrix{1, math.Tan(v[0] * degree), 0, 1, 0, 0}, true
	}
	return identity, false
}

func (r *renderer) viewBoxOf(e *element) (_ box, ok bool) {
	var v [4]float64
	text := scanner(r.get(e, "viewbox"))
	if text.numbers(v[:]) < 4 || v[2] <= 0 || v[3] <= 0 {
		return box{}, false
	}
	return boxAt(v[0], v[1], v[2], v[3]), true
}

// fit maps a view box onto a viewport, as a value of preserveAspectRatio says.
func fit(view, port box, aspect string) matrix {
	x, y := port.width()/view.width(), port.height()/view.height()
	if strings.HasSuffix(aspect, "slice") {
		x, y = max(x, y), max(x, y)
	} else if aspect != "none" {
		x, y = min(x, y), min(x, y)
	}
	align := func(axis string) float64 {
		switch {
		case strings.Contains(aspect, axis+"Min"):
			return 0
		case strings.Contains(aspect, axis+"Max"):
			return 1
		}
		return 0.5
	}
	return matrix{x, 0, 0, y,
		port.min.x - view.min.x*x + align("x")*(port.width()-view.width()*x),
		port.min.y - view.min.y*y + align("Y")*(port.height()-view.height()*y)}
}
