package datetime

import "strings"

// numerals returns the function that writes a field's number. A pattern can name another numbering system than the
// locale's for all its fields, as in "hebr", or for one, as in "d=hanidays".
func (l *locale) numerals(f field, override string) func(int) string {
	if letter, system, ok := strings.Cut(override, "="); ok {
		override = ""
		if letter[0] == f[0] {
			override = system
		}
	}
	digits := l.digits
	switch override {
	case "hebr":
		return hebrewNumeral
	case "hanidays":
		return chineseDay
	case "romanlow":
		return func(n int) string { return strings.Fields("i ii iii iv v vi vii viii ix x xi xii xiii")[n-1] }
	case "jpanyear":
		return func(n int) string {
			if n == 1 {
				return "元"
			}
			return writeNumber([]rune("0"), n, 1)
		}
	case "hanidec":
		digits = digitsOf(override)
	}
	return func(n int) string {
		if n < 0 {
			return l.symbol("minusSign") + writeNumber(digits, -n, len(f))
		}
		return writeNumber(digits, n, len(f))
	}
}

func chineseDay(n int) string {
	units := []rune("十一二三四五六七八九")
	if n > 10 && n%10 == 0 {
		return string(units[n/10]) + "十"
	}
	return string([]rune("初十廿")[(n-1)/10]) + string(units[n%10])
}

// hebrewNumeral writes a day, or a year of the sixth millennium without its thousands.
func hebrewNumeral(n int) string {
	n %= 1000
	numeral := []rune(strings.Repeat("ת", n/400))
	add := func(symbols string, digit int) {
		if digit > 0 {
			numeral = append(numeral, []rune(symbols)[digit-1])
		}
	}
	add("קרש", n%400/100)
	tens, units := n/10%10, n%10
	if tens == 1 && (units == 5 || units == 6) {
		numeral, tens, units = append(numeral, 'ט'), 0, units+1 // The usual letters would spell a name of God.
	}
	add("יכלמנסעפצ", tens)
	add("אבגדהוזחט", units)
	// Custom rearranges the letters of a few numbers, and ends 80 with the final form of its letter.
	text := strings.NewReplacer("רצח", "רחצ", "שמד", "שדמ").Replace(string(numeral))
	if n == 304 {
		text = "דש"
	} else if n > 100 && n%100 == 80 {
		text = strings.TrimSuffix(text, "פ") + "ף"
	}
	numeral = []rune(text)
	if last := len(numeral) - 1; last > 0 {
		return string(numeral[:last]) + "״" + string(numeral[last])
	}
	return text + "׳"
}
