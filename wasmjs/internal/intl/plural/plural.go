// Package plural chooses the plural category of a number, such as "one" or "few", by evaluating CLDR's rules.
// Part 3 of Unicode Technical Standard 35 defines their syntax and their operands.
package plural

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/internal/sorting"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

// Number is a number as it is shown, without its sign.
type Number struct {
	// Integer and Fraction are the digits before and after the point.
	Integer, Fraction string
	// Exponent is the power of ten that a compact or scientific form adds.
	Exponent int
}

type operands struct {
	// byLetter has the value of each operand at the place of its letter in the alphabet.
	byLetter [26]int
	// whole is the operand n, which ICU keeps as a double.
	whole float64
}

// mostDigits is how many digits of an operand ICU keeps, so that 1e21 counts as zero.
const mostDigits = 18

func (n Number) operands() operands {
	var values [26]int
	digits := n.Integer + n.Fraction
	point := len(n.Integer) + max(-400, min(n.Exponent, 400))
	if point < 0 {
		digits, point = strings.Repeat("0", -point)+digits, 0
	}
	digits += strings.Repeat("0", max(0, point-len(digits)))
	integer, fraction := tables.Int(digits[max(0, point-mostDigits):point]), digits[point:]
	kept := fraction[:min(len(fraction), mostDigits)]
	values['i'-'a'] = integer
	values['v'-'a'], values['w'-'a'] = len(fraction), len(strings.TrimRight(fraction, "0"))
	values['f'-'a'], values['t'-'a'] = tables.Int(kept), tables.Int(strings.TrimRight(kept, "0"))
	values['e'-'a'], values['c'-'a'] = n.Exponent, n.Exponent
	whole, _ := strconv.ParseFloat(digits[:point], 64) // No digits are zero, and too many are infinite.
	return operands{values, whole}
}

// relation is a test such as "n % 100 != 11..19".
type relation struct {
	operand byte
	modulus int
	negated bool
	ranges  [][2]int
}

func parseRelation(text string) relation {
	words := strings.Fields(text)
	parsed := relation{operand: text[0], negated: words[len(words)-2] == "!="}
	if words[1] == "%" {
		parsed.modulus = tables.Int(words[2])
	}
	for item := range strings.SplitSeq(words[len(words)-1], ",") {
		bounds := strings.Split(item, "..")
		parsed.ranges = append(parsed.ranges, [2]int{tables.Int(bounds[0]), tables.Int(bounds[len(bounds)-1])})
	}
	return parsed
}

func (r relation) holds(values *operands) bool {
	if r.operand == 'n' && values.byLetter['w'-'a'] > 0 {
		return r.negated // Ranges hold only whole numbers.
	}
	value := values.byLetter[r.operand-'a']
	switch {
	case r.operand == 'n' && r.modulus != 0:
		value = int(math.Mod(values.whole, float64(r.modulus)))
	case r.operand == 'n':
		value = int(min(values.whole, math.MaxInt32))
	case r.modulus != 0:
		value %= r.modulus
	}
	inRange := func(bounds [2]int) bool { return bounds[0] <= value && value <= bounds[1] }
	return slices.ContainsFunc(r.ranges, inRange) != r.negated
}

// Rules are the rules of a locale, in order. The zero value has only the category "other".
type Rules []rule

// rule gives its category to the numbers for which all its relations hold.
type rule struct {
	category  string
	relations []relation
}

// parsed holds the Rules for each text of the table.
var parsed sync.Map

// For returns a locale's rules for counting, or for ordinal numbers.
func For(locale string, ordinal bool) Rules {
	kind := "cardinal/"
	if ordinal {
		kind = "ordinal/"
	}
	text := tables.Plurals.Closest(kind, locale)
	if rules, ok := parsed.Load(text); ok {
		return rules.(Rules)
	}
	var rules Rules
	for _, column := range tables.Columns(text, 0) {
		category, condition, _ := strings.Cut(column, "=")
		if condition == "" {
			continue
		}
		for alternative := range strings.SplitSeq(condition, " or ") {
			next := rule{category: category}
			for test := range strings.SplitSeq(alternative, " and ") {
				next.relations = append(next.relations, parseRelation(test))
			}
			rules = append(rules, next)
		}
	}
	// A number with a negative exponent can fit two rules, and ICU tries them in the order of their names.
	sorting.Stable(rules, func(a, b rule) int { return strings.Compare(a.category, b.category) })
	parsed.Store(text, rules)
	return rules
}

// Category returns the category of a number.
func (r Rules) Category(n Number) string {
	values := n.operands()
	for _, rule := range r {
		if !slices.ContainsFunc(rule.relations, func(test relation) bool { return !test.holds(&values) }) {
			return rule.category
		}
	}
	return "other"
}

// Categories lists the categories that the rules can give.
func (r Rules) Categories() []string {
	return slices.DeleteFunc([]string{"zero", "one", "two", "few", "many", "other"}, func(category string) bool {
		return category != "other" && !slices.ContainsFunc(r, func(one rule) bool { return one.category == category })
	})
}
