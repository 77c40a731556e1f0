package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
)

// arithmeticCommand is (( )) and let, whose errors only make them fail.
func (sh *shell) arithmeticCommand(list ...syntax.ArithmExpr) int {
	var last int64
	ok := sh.attempt(func() {
		for _, x := range list {
			last = sh.arithmetic(x)
		}
	})
	return statusOf(ok && last != 0)
}

func truth(ok bool) int64 { return int64(1 - statusOf(ok)) }

func (sh *shell) arithmetic(expression syntax.ArithmExpr) int64 {
	sh.enter()
	defer sh.leave()
	switch x := expression.(type) {
	case *syntax.Word:
		return sh.evaluate(sh.text(x))
	case *syntax.ParenArithm:
		return sh.arithmetic(x.X)
	case *syntax.UnaryArithm:
		return sh.unary(x)
	case *syntax.BinaryArithm:
		return sh.binary(x)
	}
	return 0
}

// maxValueDepth bounds how far a variable's value leads to others, as in bash.
const maxValueDepth = 1024

// evaluate returns the value of text, which may be a number, a name or any expression.
func (sh *shell) evaluate(text string) int64 {
	if text = strings.TrimSpace(text); text == "" {
		return 0
	}
	sh.Scan(32 + len(text))
	if n, ok := parseInteger(text); ok {
		return n
	}
	if sh.valueDepth >= maxValueDepth {
		sh.abandon("%s: expression recursion level exceeded", text)
	}
	sh.valueDepth++
	defer func(mark int) { sh.valueDepth--; sh.Release(mark) }(sh.Mark())
	if syntax.ValidName(text) {
		value, set := sh.lookup(text).element(first)
		if !set && sh.options["nounset"] {
			sh.exit(1, "%s: unbound variable", text)
		}
		return sh.evaluate(value)
	}
	x, err := syntax.NewParser().Arithmetic(sh.sourceOf(text))
	if word, ok := x.(*syntax.Word); err != nil || ok && word.Lit() == text || strings.ContainsAny(text, "$`") {
		sh.abandon("%s: syntax error in expression", text)
	}
	return sh.arithmetic(x)
}

// parseInteger reads 12, 012, 0x1f or 2#101. Like bash, it lets a large number wrap around.
func parseInteger(text string) (n int64, ok bool) {
	text, negative := strings.CutPrefix(text, "-")
	if text == "" || !format.IsDigit(text[0]) {
		return 0, false
	}
	base := 10
	if prefix, digits, found := strings.Cut(text, "#"); found {
		if base, _ = strconv.Atoi(prefix); base < 2 || base > 64 || digits == "" {
			return 0, false
		}
		text = digits
	} else if len(text) > 1 && text[0] == '0' {
		if base = 8; text[1]|0x20 == 'x' {
			base, text = 16, text[2:]
		}
	}
	if base <= 36 {
		text = strings.ToLower(text)
	}
	for i := range len(text) {
		digit := strings.IndexByte("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_"[:base], text[i])
		if digit < 0 {
			return 0, false
		}
		n = n*int64(base) + int64(digit)
	}
	if negative {
		n = -n
	}
	return n, true
}

// update assigns to the variable that target names.
func (sh *shell) update(target syntax.ArithmExpr, change func(old func() int64) int64) int64 {
	word, ok := target.(*syntax.Word)
	if !ok {
		sh.abandon("attempted assignment to non-variable")
	}
	var name string
	var index syntax.ArithmExpr
	if e, ok := word.Parts[0].(*syntax.ParamExp); ok && !e.Dollar.IsValid() {
		name, index = e.Param.Value, e.Index
	} else if name, index = sh.splitName(sh.text(word)); !syntax.ValidName(name) {
		sh.abandon("%s: attempted assignment to non-variable", name)
	}
	at := sh.subscriptOf(name, index)
	n := change(func() int64 {
		text, _ := sh.lookup(name).element(at)
		return sh.evaluate(text)
	})
	if index != nil {
		sh.writable(name).makeArray(indexed)
	}
	sh.setElement(name, at, strconv.FormatInt(n, 10), false)
	return n
}

func (sh *shell) unary(x *syntax.UnaryArithm) int64 {
	switch x.Op {
	case syntax.Not:
		return truth(sh.arithmetic(x.X) == 0)
	case syntax.BitNegation:
		return ^sh.arithmetic(x.X)
	case syntax.Minus:
		return -sh.arithmetic(x.X)
	case syntax.Plus:
		return sh.arithmetic(x.X)
	}
	step := 2*truth(x.Op == syntax.Inc) - 1
	n := sh.update(x.X, func(old func() int64) int64 { return old() + step })
	if x.Post {
		return n - step
	}
	return n
}

func (sh *shell) binary(x *syntax.BinaryArithm) int64 {
	operator := x.Op.String()
	switch operator {
	case "=":
		return sh.update(x.X, func(func() int64) int64 { return sh.arithmetic(x.Y) })
	case "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=":
		return sh.update(x.X, func(old func() int64) int64 {
			return sh.calculate(operator[:len(operator)-1], old(), sh.arithmetic(x.Y))
		})
	case "&&":
		return truth(sh.arithmetic(x.X) != 0 && sh.arithmetic(x.Y) != 0)
	case "||":
		return truth(sh.arithmetic(x.X) != 0 || sh.arithmetic(x.Y) != 0)
	case "?":
		branches := x.Y.(*syntax.BinaryArithm)
		if sh.arithmetic(x.X) != 0 {
			return sh.arithmetic(branches.X)
		}
		return sh.arithmetic(branches.Y)
	}
	return sh.calculate(operator, sh.arithmetic(x.X), sh.arithmetic(x.Y))
}

func (sh *shell) calculate(operator string, a, b int64) int64 {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/", "%":
		if b == 0 {
			sh.abandon("division by 0")
		}
		if operator == "/" {
			return a / b
		}
		return a % b
	case "**":
		if b < 0 {
			sh.abandon("exponent less than 0")
		}
		power := int64(1)
		for ; b > 0; a, b = a*a, b/2 {
			if b%2 == 1 {
				power *= a
			}
		}
		return power
	case "&":
		return a & b
	case "|":
		return a | b
	case "^":
		return a ^ b
	case "<<":
		return a << (b & 63)
	case ">>":
		return a >> (b & 63)
	case ",":
		return b
	case "==", "-eq":
		return truth(a == b)
	case "!=", "-ne":
		return truth(a != b)
	case "<", "-lt":
		return truth(a < b)
	case ">", "-gt":
		return truth(a > b)
	case "<=", "-le":
		return truth(a <= b)
	case ">=", "-ge":
		return truth(a >= b)
	}
	sh.abandon("%s: syntax error in expression", operator)
	return 0
}
