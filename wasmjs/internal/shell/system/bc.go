package system

import (
	"math/big"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// decimal is digits divided by ten to the power of scale. It does not change.
type decimal struct {
	digits *big.Int
	scale  int
}

func integer(n int) decimal { return decimal{digits: big.NewInt(int64(n))} }

// maxDigits keeps each operation, which cannot be stopped, to a few milliseconds.
const maxDigits = 20_000

// desk evaluates the part of bc that is used from a shell: expressions and variables.
type desk struct {
	*proc.Process
	rest      string
	variables map[string]decimal
	depth     int
}

func bc(p *proc.Process) {
	o := p.Options("l|mathlib q|quiet")
	d := desk{Process: p, variables: map[string]decimal{"scale": integer(map[bool]int{true: 20}[o.Has("l")])}}
	p.EachInput(append(o.Operands, "-"), func(file *proc.File) {
		for line := range file.Lines('\n') {
			for d.rest, _, _ = strings.Cut(line, "#"); strings.TrimSpace(d.rest) != ""; {
				if !d.take(";") {
					d.statement()
				}
			}
		}
	})
}

func (d *desk) take(operator string) (found bool) {
	d.Burn(3)
	d.rest, found = strings.CutPrefix(strings.TrimLeft(d.rest, " \t\r"), operator)
	return found
}

func (d *desk) word(chars string) string {
	d.take("")
	before := d.rest
	d.rest = strings.TrimLeft(d.rest, chars)
	d.Scan(4 * (len(before) - len(d.rest)))
	return before[:len(before)-len(d.rest)]
}

const nameChars = "abcdefghijklmnopqrstuvwxyz_0123456789"

func (d *desk) refuse() {
	if d.take(""); d.rest == "" || strings.Contains("*/%^);", d.rest[:1]) {
		d.Fatal("syntax error")
	}
	d.Lacks("more than expressions and variables in bc")
}

func (d *desk) checkName(name string) {
	if slices.Contains(strings.Fields("ibase obase last if while for define print halt"), name) {
		d.Lacks("the word " + name + " of bc")
	}
}

func (d *desk) statement() {
	start := d.rest
	name := d.word(nameChars)
	if name == "quit" {
		panic(proc.Exit(d.Status))
	}
	assigns := name != "" && !format.IsDigit(name[0]) && !d.take("==") && d.take("=")
	if !assigns {
		d.rest = start
	}
	value := d.level(0)
	if !d.take(";") && d.rest != "" {
		d.refuse()
	}
	if !assigns {
		d.print(value)
		return
	}
	d.checkName(name)
	d.Keep(64 + len(name) + value.digits.BitLen()/8)
	d.variables[strings.Clone(name)] = value
}

func (d *desk) print(n decimal) {
	d.Burn(n.digits.BitLen() * 4)
	text := new(big.Int).Abs(n.digits).String()
	if n.scale > 0 && n.digits.Sign() != 0 {
		text = strings.Repeat("0", max(n.scale-len(text), 0)) + text
		text = text[:len(text)-n.scale] + "." + text[len(text)-n.scale:]
	}
	if n.digits.Sign() < 0 {
		text = "-" + text
	}
	const width = 68
	for ; len(text) > width; text = text[width:] {
		d.Print(text[:width] + "\\\n")
	}
	d.Println(text)
}

// bcLevels lists the operators, loosest first.
var bcLevels = [][]string{{"||"}, {"&&"}, {"<=", ">=", "==", "!=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}, {"^"}}

func (d *desk) level(level int) decimal {
	if d.depth++; d.depth > maxExprSize {
		d.TooDeep("an expression of bc is", maxExprSize)
	}
	defer func() { d.depth-- }()
	if level == len(bcLevels) {
		return d.operand()
	}
	left := d.level(level + 1)
	for {
		i := slices.IndexFunc(bcLevels[level], d.take)
		if i < 0 {
			return left
		}
		if operator := bcLevels[level][i]; operator == "^" {
			left = d.power(left, d.count(d.level(level)))
		} else {
			left = d.apply(left, operator, d.level(level+1))
		}
	}
}

func (d *desk) operand() decimal {
	switch {
	case d.take("--") || d.take("++"):
		d.Lacks("-- and ++ in bc")
	case d.take("-"):
		return d.apply(integer(0), "-", d.level(len(bcLevels)))
	case d.take("sqrt("):
		n := d.closed()
		if n.digits.Sign() < 0 {
			d.Fatal("Runtime error: Square root of a negative number")
		}
		scale := max(d.scale(), n.scale)
		return decimal{new(big.Int).Sqrt(d.rescale(n, 2*scale).digits), scale}
	case d.take("("):
		return d.closed()
	}
	whole, fraction, _ := strings.Cut(d.word("0123456789."), ".")
	d.checkSize(len(whole) + len(fraction))
	if digits, ok := new(big.Int).SetString(whole+fraction, 10); ok {
		return decimal{digits, len(fraction)}
	}
	name := d.word(nameChars)
	if d.checkName(name); name == "" {
		d.refuse()
	}
	if value, ok := d.variables[name]; ok {
		return value
	}
	return integer(0)
}

func (d *desk) closed() decimal {
	inner := d.level(0)
	if !d.take(")") {
		d.refuse()
	}
	return inner
}

func (d *desk) checkSize(digits int) {
	if digits > maxDigits {
		d.Lacks("numbers of more than 20,000 digits in bc")
	}
	d.Burn(20 + 10*digits)
}

func (d *desk) count(n decimal) int {
	whole := d.rescale(n, 0).digits
	if whole.BitLen() > 30 {
		d.checkSize(1 << 30)
	}
	return int(whole.Int64())
}

func (d *desk) scale() int { return max(d.count(d.variables["scale"]), 0) }

func (n decimal) size() int { return max(n.digits.BitLen()*3/10+1, n.scale) }

// rescale cuts off or adds digits after the point.
func (d *desk) rescale(n decimal, scale int) decimal {
	d.checkSize(n.size() + max(scale-n.scale, 0))
	factor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(scale-n.scale, n.scale-scale))), nil)
	if scale < n.scale {
		return decimal{factor.Quo(n.digits, factor), scale}
	}
	return decimal{factor.Mul(n.digits, factor), scale}
}

func (d *desk) power(base decimal, exponent int) decimal {
	times := max(exponent, -exponent)
	d.checkSize(max(proc.Times(base.digits.BitLen(), times)*3/10, proc.Times(base.scale, times)))
	exact := decimal{new(big.Int).Exp(base.digits, big.NewInt(int64(times)), nil), base.scale * times}
	if exponent < 0 {
		return d.apply(integer(1), "/", exact)
	}
	return d.rescale(exact, min(exact.scale, max(d.scale(), base.scale)))
}

func (d *desk) apply(a decimal, operator string, b decimal) decimal {
	scale := max(a.scale, b.scale)
	switch operator {
	case "*":
		d.checkSize(a.size() + b.size())
		exact := decimal{new(big.Int).Mul(a.digits, b.digits), a.scale + b.scale}
		return d.rescale(exact, min(exact.scale, max(d.scale(), scale)))
	case "/", "%":
		if b.digits.Sign() == 0 {
			d.Fatal("Runtime error: Divide by zero")
		}
		quotient := decimal{new(big.Int).Quo(d.rescale(a, d.scale()+b.scale).digits, b.digits), d.scale()}
		if operator == "/" {
			return quotient
		}
		return d.apply(a, "-", decimal{new(big.Int).Mul(quotient.digits, b.digits), quotient.scale + b.scale})
	}
	x, y := d.rescale(a, scale).digits, d.rescale(b, scale).digits
	holds := false
	switch operator {
	case "+":
		return decimal{x.Add(x, y), scale}
	case "-":
		return decimal{x.Sub(x, y), scale}
	case "&&":
		holds = x.Sign() != 0 && y.Sign() != 0
	case "||":
		holds = x.Sign() != 0 || y.Sign() != 0
	default:
		holds = strings.Contains(strings.Replace(operator, "!=", "<>", 1), "<=>"[x.Cmp(y)+1:][:1])
	}
	return integer(map[bool]int{true: 1}[holds])
}
