package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/jsandbox/jsandbox/internal/configfile"
	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/job"
)

// parser parses a setting's text and stores the value.
type parser struct {
	// kind names the value in the help.
	kind string
	// bare is what the flag means when it is given no value.
	bare    string
	choices []string
	set     func(given) error
}

const (
	kindList = "list"
	kindBool = "bool"
)

// then adds a check of the value that p has stored.
func (p parser) then(check func() error) parser {
	set := p.set
	p.set = func(value given) error {
		if err := set(value); err != nil {
			return err
		}
		return check()
	}
	return p
}

func into[T any](kind string, target *T, parse func(string) (T, error)) parser {
	return parser{kind: kind, set: func(value given) (err error) {
		*target, err = parse(value.text)
		return err
	}}
}

func text(kind string, target *string) parser {
	return into(kind, target, func(text string) (string, error) { return text, nil })
}

func choice[T ~string](target *T, choices ...string) parser {
	p := into("word", target, func(text string) (T, error) {
		if text = strings.ToLower(text); slices.Contains(choices, text) {
			return T(text), nil
		}
		return "", fmt.Errorf("it must be one of %s", strings.Join(choices, ", "))
	})
	p.choices = choices
	return p
}

func boolean(target *bool) parser {
	p := into(kindBool, target, func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			return true, nil
		case "false", "no", "off", "0":
			return false, nil
		}
		return false, errors.New("it must be true or false")
	})
	p.bare = "true"
	return p
}

// orWord lets word stand for a value that p would refuse.
func orWord[T any](p parser, target *T, word string, value T) parser {
	set := p.set
	p.set = func(v given) error {
		if strings.EqualFold(v.text, word) || v.text == "0" {
			*target = value
			return nil
		}
		return set(v)
	}
	return p
}

// splitNumber cuts "1.5 GiB" into a positive number and a unit in lower case.
func splitNumber(text string) (number float64, unit string, ok bool) {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	return number, strings.ToLower(text[len(digits):]), err == nil && number > 0
}

// largest keeps the sums that are made of a setting far from overflow.
const largest = 1 << 60

func count[T int | int64](target *T) parser {
	return into("number", target, func(text string) (T, error) {
		number, unit, ok := splitNumber(text)
		if !ok || unit != "" || number != math.Trunc(number) || number > largest {
			return 0, errors.New("it must be a whole number above zero")
		}
		return T(number), nil
	})
}

func share(target *float64) parser {
	return into("number", target, func(text string) (float64, error) {
		number, unit, ok := splitNumber(text)
		if !ok || unit != "" || number < 0.01 || number > 1024 {
			return 0, errors.New("it must be a number of processors, from 0.01 to 1024")
		}
		return number, nil
	})
}

// size reads sizes as Docker does: every prefix is a power of 1024, and a bare number is bytes.
func size[T int | int64](target *T, least int64) parser {
	return into("size", target, func(text string) (T, error) {
		number, unit, ok := splitNumber(text)
		prefix := strings.TrimSuffix(strings.TrimSuffix(unit, "ib"), "b")
		power := slices.Index([]string{"", "k", "m", "g", "t"}, prefix)
		bytes := number * math.Pow(1024, float64(power))
		switch {
		case !ok || power < 0 || bytes > largest:
			return 0, errors.New("it must be a size above zero, with k, m or g for its unit")
		case bytes < float64(least):
			return 0, fmt.Errorf("it must be at least %d bytes, and a bare number counts bytes", least)
		}
		return T(bytes), nil
	})
}

// duration reads Go's durations, days, and a bare number in the given unit.
func duration(target *time.Duration, bare time.Duration) parser {
	return into("duration", target, func(text string) (time.Duration, error) {
		number, unit, ok := splitNumber(text)
		scale := map[string]time.Duration{"": bare, "sec": time.Second, "min": time.Minute, "d": 24 * time.Hour}[unit]
		nanoseconds := number * float64(scale)
		if !ok || scale == 0 {
			// It is zero if the text is malformed.
			parsed, _ := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
			nanoseconds = float64(parsed)
		}
		if nanoseconds < float64(time.Millisecond) || nanoseconds > largest {
			const format = "it must be a time above zero, with ms, s, m, h or d for its unit (a bare 1 is %v)"
			return 0, fmt.Errorf(format, bare)
		}
		return time.Duration(nanoseconds), nil
	})
}

func splitList(text string) []string {
	var entries []string
	for entry := range strings.SplitSeq(text, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func list(target *[]string) parser {
	return into(kindList, target, func(text string) ([]string, error) {
		// An empty list would mean the default, which may be the opposite of what was meant.
		if entries := splitList(text); entries != nil {
			return entries, nil
		}
		return nil, errors.New("the list has no entry")
	})
}

func patterns(target *[]string) parser {
	return list(target).then(func() error { return wildcard.Check(*target...) })
}

// permission reads a list of grants, passing each entry other than all and none through resolve.
func permission(target *[]string, resolve func(given) (string, error)) parser {
	return parser{kind: kindList, bare: job.All, set: func(value given) error {
		if err := list(target).set(value); err != nil {
			return err
		}
		for i, entry := range *target {
			var err error
			switch strings.ToLower(entry) {
			case job.All, "true", "*":
				(*target)[i] = job.All
			case job.None, "false":
				(*target)[i] = job.None
			default:
				(*target)[i], err = resolve(given{text: entry, dir: value.dir})
			}
			if err != nil {
				return err
			}
		}
		if slices.Contains(*target, job.None) && len(*target) > 1 {
			return errors.New("none cannot stand beside other entries")
		}
		return nil
	}}
}

func hostPath(target *string) parser {
	return parser{kind: "path", set: func(value given) (err error) {
		*target, err = resolvePath(value)
		return err
	}}
}

// folder reads the path of a folder, which need not exist yet.
func folder(target *string) parser {
	return hostPath(target).then(func() error {
		if info, err := os.Stat(*target); err == nil && !info.IsDir() {
			return errors.New("it is a file, not a folder")
		}
		return nil
	})
}

// resolvePath expands the home folder in a path and makes the path absolute.
func resolvePath(value given) (string, error) {
	name, err := configfile.ExpandHome(value.text)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(value.dir, name)
	}
	return filepath.Abs(name)
}
