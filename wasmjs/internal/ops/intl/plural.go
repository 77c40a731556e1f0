package intl

import (
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
)

// operands describe a number as it is shown, which is what plural rules go by.
type operands struct {
	integer  int // beyond a million, a million and the last six digits
	fraction string
	exponent int // of a compact number
}

func lastDigits(digits string) int {
	const kept, million = 6, 1_000_000
	digits = strings.TrimLeft(digits, "0")
	n, _ := strconv.Atoi(digits[max(0, len(digits)-kept):]) // No digits are zero.
	if len(digits) > kept {
		n += million
	}
	return max(n, 0)
}

func newOperands(integer, fraction string, exponent int) operands {
	digits := integer + fraction
	point := len(integer) + max(-400, min(exponent, 400))
	if point < 0 {
		digits, point = strings.Repeat("0", -point)+digits, 0
	}
	digits += strings.Repeat("0", max(0, point-len(digits)))
	// Node keeps 18 digits, so that 1e21 counts as zero.
	return operands{lastDigits(digits[max(0, point-18):point]), digits[point:], exponent}
}

func (o operands) isWhole() bool { return strings.Trim(o.fraction, "0") == "" }

// like applies the library's rule for a language.
func (o operands) like(rules *plural.Rules, lang string) plural.Form {
	significant := strings.TrimRight(o.fraction, "0")
	return rules.MatchPlural(language.Make(lang), o.integer, len(o.fraction), len(significant),
		lastDigits(o.fraction), lastDigits(significant))
}

// cardinal amends the library's rules, which are older than Node's.
func cardinal(lang string, o operands) plural.Form {
	i, whole := o.integer, o.isWhole()
	switch lang {
	case "ca", "es", "fr", "it", "lld", "pt", "pt-PT", "scn", "vec":
		if o.exponent < 0 || o.exponent > 5 || (o.exponent == 0 && i != 0 && i%1_000_000 == 0 && o.fraction == "") {
			return plural.Many
		}
		if lang != "es" && lang != "fr" && lang != "pt" {
			lang = "en"
		}
	case "he":
		return choose(when{plural.One, (i == 1) == (o.fraction == "") && i <= 1}, when{plural.Two, i == 2 && o.fraction == ""})
	case "is", "mk":
		last := lastDigits(o.fraction)
		if lang == "is" {
			last = lastDigits(strings.TrimRight(o.fraction, "0"))
		}
		if o.fraction == "" || (lang == "is" && whole) {
			last = i
		}
		return choose(when{plural.One, last%10 == 1 && last%100 != 11})
	case "mt":
		return choose(when{plural.Other, !whole}, when{plural.One, i == 1}, when{plural.Two, i == 2},
			when{plural.Few, i == 0 || (i%100 >= 3 && i%100 <= 10)}, when{plural.Many, i%100 >= 11 && i%100 <= 19})
	case "kw":
		thousands := i%1000 == 0 && (i%100_000 <= 20_000 || i%20_000 == 0) && i%100_000 != 0
		return choose(when{plural.Other, !whole}, when{plural.Zero, i == 0}, when{plural.One, i == 1},
			when{plural.Two, i%20 == 2 || thousands || i%1_000_000 == 100_000},
			when{plural.Few, i%20 == 3}, when{plural.Many, i%20 == 1})
	case "sgs":
		return choose(when{plural.Many, !whole}, when{plural.Two, i == 2}, when{plural.Other, i%100/10 == 1},
			when{plural.One, i%10 == 1}, when{plural.Few, i%10 >= 2})
	case "an", "bal", "mr":
		lang = "tr"
	case "bho", "csw":
		lang = "pa"
	case "blo", "cv":
		lang = "ksh"
	case "ceb":
		lang = "fil"
	case "doi", "kok", "pcm":
		lang = "hi"
	case "ia", "ie", "lij", "sc":
		lang = "en"
	case "sat":
		lang = "se"
	}
	return o.like(plural.Cardinal, lang)
}

func ordinal(lang string, o operands) plural.Form {
	i, whole := o.integer, o.isWhole()
	switch lang {
	case "blo":
		return choose(when{plural.Zero, i == 0}, when{plural.One, i == 1}, when{plural.Few, i <= 6})
	case "gd":
		return choose(when{plural.Other, !whole || i > 13}, when{plural.One, i%10 == 1},
			when{plural.Two, i%10 == 2}, when{plural.Few, i%10 == 3})
	case "kw":
		return choose(when{plural.Other, !whole}, when{plural.One, i%20 >= 1 && i%20 <= 4}, when{plural.Many, i%100 == 5})
	case "lij", "scn":
		return choose(when{plural.Many, whole && (i == 8 || i == 11 || i/10 == 8 || i/100 == 8)})
	case "bal":
		lang = "fr"
	case "kok":
		lang = "mr"
	case "lld", "sc", "vec":
		lang = "it"
	}
	return o.like(plural.Ordinal, lang)
}

type when struct {
	form  plural.Form
	holds bool
}

func choose(rules ...when) plural.Form {
	for _, rule := range rules {
		if rule.holds {
			return rule.form
		}
	}
	return plural.Other
}

// pluralRule reads a locale and whether ordinals are meant.
func pluralRule(c *hostcall.Call) func(operands) plural.Form {
	locale, isOrdinal := name(c, 0), c.Bool(1)
	lang, _, _ := strings.Cut(locale, "-")
	if isOrdinal {
		return func(o operands) plural.Form { return ordinal(lang, o) }
	}
	if locale == "pt-PT" {
		lang = locale
	}
	return func(o operands) plural.Form { return cardinal(lang, o) }
}

func formName(form plural.Form) string {
	return [...]string{
		plural.Other: "other", plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many",
	}[form]
}

func pluralCategory(c *hostcall.Call) (any, error) {
	rule := pluralRule(c)
	integer, fraction := c.String(2), c.String(3)
	return formName(rule(newOperands(integer, fraction, c.Int(4)))), c.Burn(int64(len(integer) + len(fraction)))
}

// pluralCategories finds a rule's categories by trying it on numbers that reach them all.
func pluralCategories(c *hostcall.Call) (any, error) {
	rule := pluralRule(c)
	used := map[plural.Form]bool{plural.Other: true, rule(operands{integer: 1_000_000}): true}
	for i := range 25 {
		used[rule(operands{integer: i})] = true
		used[rule(operands{integer: i, fraction: "5"})] = true
	}
	var names []string
	for _, form := range []plural.Form{plural.Zero, plural.One, plural.Two, plural.Few, plural.Many, plural.Other} {
		if used[form] {
			names = append(names, formName(form))
		}
	}
	return names, c.Burn(5000)
}
