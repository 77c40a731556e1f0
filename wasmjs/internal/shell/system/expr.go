package system

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/regex"
)

// exprLevels lists the operators of expr, loosest first.
var exprLevels = [][]string{{"|"}, {"&"}, {"<", "<=", "=", "==", "!=", ">=", ">"}, {"+", "-"}, {"*", "/", "%"}, {":"}}

// maxExprSize bounds the count of arguments, and the digits of a number.
const maxExprSize = 2000

type calculator struct{ *proc.Process }

func expr(p *proc.Process) {
	if p.Failure = 2; len(p.Args) > maxExprSize {
		p.Fatal("too many arguments")
	}
	result := calculator{p}.level(0)
	if len(p.Args) > 0 {
		p.Fatal("syntax error: unexpected argument '%s'", p.Args[0])
	}
	if p.Println(result); isNull(result) {
		p.Status = 1
	}
}

func isNull(text string) bool { return strings.Trim(text, "0") == "" }

func (c calculator) next() string {
	if len(c.Args) == 0 {
		c.Fatal("syntax error: missing argument")
	}
	word := c.Args[0]
	c.Args = c.Args[1:]
	return word
}

func (c calculator) level(level int) string {
	if level == len(exprLevels) {
		return c.operand()
	}
	left := c.level(level + 1)
	for len(c.Args) > 0 && slices.Contains(exprLevels[level], c.Args[0]) {
		operator := c.next()
		left = c.apply(left, operator, c.level(level+1))
	}
	return left
}

func (c calculator) operand() string {
	switch word := c.next(); word {
	case "(":
		inner := c.level(0)
		if c.next() != ")" {
			c.Fatal("syntax error: expecting ')'")
		}
		return inner
	case "length":
		return strconv.Itoa(format.Length(c.Budget, c.operand()))
	case "match":
		return c.apply(c.operand(), ":", c.operand())
	case "substr":
		text, start, length := c.operand(), c.Int(c.operand()), c.Int(c.operand())
		text = text[format.Offset(c.Budget, text, start-1):]
		return text[:format.Offset(c.Budget, text, min(start, 1)*length)]
	case "index":
		text, chars := c.operand(), c.operand()
		if c.Scan(proc.Times(len(text), len(chars))); !strings.ContainsAny(text, chars) {
			return "0"
		}
		return strconv.Itoa(format.Length(c.Budget, text[:strings.IndexAny(text, chars)]) + 1)
	default:
		return word
	}
}

func (c calculator) integer(text string) (*big.Int, bool) {
	if c.Burn(100); len(text) > maxExprSize {
		return nil, false
	}
	return new(big.Int).SetString(text, 10)
}

func (c calculator) apply(left, operator, right string) string {
	a, isA := c.integer(left)
	b, isB := c.integer(right)
	switch operator {
	case "|":
		if !isNull(left) {
			return left
		}
		return cmp.Or(right, "0")
	case "&":
		if isNull(left) || isNull(right) {
			return "0"
		}
		return left
	case ":":
		pattern := regex.MustCompile(c.Process, regex.Options{}, "^"+strings.TrimPrefix(right, "^"))
		match := append(pattern.Find(left, 0), 0, 0, 0, 0)
		if len(pattern.Names) > 1 {
			return left[max(match[2], 0):max(match[3], 0)]
		}
		return strconv.Itoa(format.Length(c.Budget, left[:match[1]]))
	case "+", "-", "*", "/", "%":
		if !isA || !isB {
			c.Fatal("non-integer argument")
		}
		if b.Sign() == 0 && (operator == "/" || operator == "%") {
			c.Fatal("division by zero")
		}
		return map[string]func(x, y *big.Int) *big.Int{
			"+": a.Add, "-": a.Sub, "*": a.Mul, "/": a.Quo, "%": a.Rem,
		}[operator](a, b).String()
	}
	order := strings.Compare(left, right)
	if isA && isB {
		order = a.Cmp(b)
	}
	if strings.Contains(strings.Replace(operator, "!=", "<>", 1), "<=>"[order+1:order+2]) {
		return "1"
	}
	return "0"
}
