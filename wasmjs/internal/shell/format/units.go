package format

import (
	"cmp"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Size parses a count with an optional unit, such as 10, 4K, 1MB or 2MiB.
func Size(p *proc.Process, text string) int {
	digits := strings.TrimRight(text, "bkKmMgGTiB")
	n, unit := p.Int(digits), strings.ToUpper(text[len(digits):])
	if unit == "" {
		return n
	}
	if text[len(digits):] == "b" {
		return proc.Times(n, 512)
	}
	base, power := map[string]int{"": 1024, "IB": 1024, "B": 1000}[unit[1:]], strings.IndexByte("KMGT", unit[0])+1
	if base == 0 || power == 0 {
		p.Fatal("invalid number: '%s'", text)
	}
	for range power {
		n = proc.Times(n, base)
	}
	return n
}

// Human formats a size as -h does, rounding up: 512, 1.5K, 12M.
func Human(bytes int64) string {
	size, unit := float64(bytes), -1
	for ; math.Ceil(size) >= 1024; unit++ {
		size /= 1024
	}
	switch tenths := math.Ceil(size * 10); {
	case unit < 0:
		return strconv.FormatInt(bytes, 10)
	case tenths < 100:
		return strconv.FormatFloat(tenths/10, 'f', 1, 64) + "KMGTPE"[unit:unit+1]
	}
	return strconv.Itoa(int(math.Ceil(size))) + "KMGTPE"[unit:unit+1]
}

// Duration parses a time such as 0.5, 10s or 2m.
func Duration(p *proc.Process, text string) time.Duration {
	const longest = 1e9
	number, unit := text, 1.0
	if n := NumberLength(text); n > 0 && n == len(text)-1 {
		number, unit = text[:n], map[byte]float64{'s': 1, 'm': 60, 'h': 3600, 'd': 86400}[text[n]]
	}
	seconds, err := strconv.ParseFloat(number, 64)
	if err != nil || unit == 0 || seconds < 0 || math.IsNaN(seconds) {
		p.Fatal("invalid time interval '%s'", text)
	}
	return time.Duration(min(seconds*unit, longest) * float64(time.Second))
}

// Mode formats a file's type and permissions as ls -l does.
func Mode(mode fs.FileMode) string {
	text := []byte(mode.Perm().String())
	switch {
	case mode.IsDir():
		text[0] = 'd'
	case mode&fs.ModeSymlink != 0:
		return "lrwxrwxrwx"
	case mode&fs.ModeNamedPipe != 0:
		text[0] = 'p'
	case mode&fs.ModeSocket != 0:
		text[0] = 's'
	case mode&fs.ModeDevice != 0:
		text[0] = 'c'
	}
	if mode&fs.ModeSticky != 0 {
		text[9] = "Tt"[mode&1]
	}
	return string(text)
}

// Zone returns the time zone of a process. Only a zone's name is looked up, never a path.
func Zone(p *proc.Process) *time.Location {
	name := strings.TrimPrefix(p.Env["TZ"], ":")
	if name == "" || name == "UTC" || name == "UTC0" {
		return time.UTC
	}
	p.Burn(20_000)
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		p.Lacks("the time zone " + name)
	}
	return zone
}

// Time formats a time as strftime does, with GNU's %N and %q. The result is held.
func Time(b *proc.Budget, t time.Time, layout string) string {
	out := proc.Buffer{Budget: b}
	for {
		plain, rest, found := strings.Cut(layout, "%")
		if out.Add(plain); !found {
			return out.Take()
		}
		b.Burn(40)
		after := strings.TrimLeft(rest, "-_^#:0123456789")
		if after == "" || len(rest)-len(after) > 3 {
			out.Add("%")
			layout = rest
			continue
		}
		flags := rest[:len(rest)-len(after)]
		switch layout = after[1:]; after[0] {
		case 'N':
			digits := strconv.Itoa(1e9 + t.Nanosecond())[1:]
			if n, _ := strconv.Atoi(flags); n > 0 && n < len(digits) {
				digits = digits[:n]
			}
			out.Add(digits)
		case 'q':
			out.Add(strconv.Itoa((int(t.Month()) + 2) / 3))
		default:
			out.Add(timefmt.Format(t, "%"+flags+after[:1]))
		}
	}
}

// CompareVersions orders names as sort -V does: runs of digits by their value, and a file's suffix last.
func CompareVersions(budget *proc.Budget, a, b string) int {
	if hiddenA, hiddenB := strings.HasPrefix(a, "."), strings.HasPrefix(b, "."); a == "" || b == "" {
		return len(a) - len(b)
	} else if hiddenA != hiddenB {
		return map[bool]int{true: -1, false: 1}[hiddenA]
	}
	if order := compareRuns(budget, withoutSuffix(a), withoutSuffix(b)); order != 0 {
		return order
	}
	return compareRuns(budget, a, b)
}

func withoutSuffix(name string) string {
	for {
		start := len(name)
		for start > 0 && (IsLetter(name[start-1]) || IsDigit(name[start-1]) || name[start-1] == '~') {
			start--
		}
		if start < 2 || start == len(name) || name[start-1] != '.' || IsDigit(name[start]) {
			return name
		}
		name = name[:start-1]
	}
}

func compareRuns(budget *proc.Budget, a, b string) int {
	weight := func(text string) int {
		switch {
		case text == "" || IsDigit(text[0]):
			return 0
		case text[0] == '~':
			return -1
		case IsLetter(text[0]):
			return int(text[0])
		}
		return 256 + int(text[0])
	}
	for a != "" || b != "" {
		budget.Burn(1)
		if order := weight(a) - weight(b); order != 0 {
			return order
		}
		if weight(a) != 0 {
			a, b = a[1:], b[1:]
			continue
		}
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		restA, restB := strings.TrimLeft(a, "0123456789"), strings.TrimLeft(b, "0123456789")
		x, y := a[:len(a)-len(restA)], b[:len(b)-len(restB)]
		if order := cmp.Or(len(x)-len(y), strings.Compare(x, y)); order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return 0
}
