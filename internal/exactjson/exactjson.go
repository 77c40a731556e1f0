// Package exactjson carries JSON into a script without losing digits.
//
// JSON.parse rounds an integer above 2^53, such as a database key, in silence. So the host, where
// scanning is fast, finds those integers, sends each as a string, and lists where they are. The
// guest (assets/common/json.ts) parses the rest as usual and turns just those into BigInts.
package exactjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Value is Exact in assets/common/json.ts.
type Value struct {
	JSON json.RawMessage `json:"value"`
	// BigInts is true if JSON is a string that stands for a BigInt. For an object or an array that
	// holds such strings, it is an object with the same kind of value under their keys or indexes.
	BigInts json.RawMessage `json:"bigints,omitempty"`
}

// Bytes is like json.Marshal, but does not scan the value again.
func (v Value) Bytes() []byte {
	if v.BigInts == nil {
		return slices.Concat([]byte(`{"value":`), v.JSON, []byte("}"))
	}
	return slices.Concat([]byte(`{"value":`), v.JSON, []byte(`,"bigints":`), v.BigInts, []byte("}"))
}

// Encode makes a BigInt of every integer past Number.MAX_SAFE_INTEGER, so that all identifiers of
// one size have one type. It also reports whether nothing else is lost: no member to a repeated
// key, and no digit of a number that is not an integer. data must be valid JSON.
func Encode(data []byte) (_ Value, lossless bool) {
	s := scanner{data: data, needsBigInt: isUnsafe, checks: true}
	return s.run(), !s.lossy
}

// EncodeGo is for JSON that Go has marshalled, where a large float64 looks like an integer too. It
// makes a BigInt only of an integer that a Number would change.
func EncodeGo(data []byte) Value {
	s := scanner{data: data, needsBigInt: func(digits string) bool {
		number, _ := strconv.ParseFloat(digits, 64)
		return strconv.FormatFloat(number, 'f', -1, 64) != digits
	}}
	return s.run()
}

func isUnsafe(digits string) bool {
	number, err := strconv.ParseInt(digits, 10, 64)
	return err != nil || number >= 1<<53 || number <= -1<<53
}

type scanner struct {
	data        []byte
	at          int
	needsBigInt func(digits string) bool
	// checks says whether to look for the losses that lossy reports.
	checks, lossy bool

	// out is data up to copied, with quotes around its BigInts. places becomes Value.BigInts.
	out, places []byte
	copied      int
}

func (s *scanner) run() Value {
	if !s.value() {
		return Value{JSON: s.data}
	}
	return Value{JSON: append(s.out, s.data[s.copied:]...), BigInts: s.places}
}

// value scans one value and reports whether it has BigInts, whose places it has then written.
// encoding/json has limited the depth.
func (s *scanner) value() bool {
	switch s.skipSeparators() {
	case '{', '[':
		return s.container()
	case '"':
		s.text()
		return false
	}
	start := s.at
	for s.at < len(s.data) && !isSeparator(s.data[s.at]) && s.data[s.at] != '}' && s.data[s.at] != ']' {
		s.at++
	}
	const alwaysExact = 15 // digits
	token := s.data[start:s.at]
	if token[0] > '9' || len(token) <= alwaysExact && !bytes.ContainsAny(token, "eE") {
		return false
	}
	if bytes.ContainsAny(token, ".eE") {
		s.lossy = s.lossy || s.checks && !survives(string(token))
		return false
	}
	if !s.needsBigInt(string(token)) {
		return false
	}
	s.out = append(append(append(append(s.out, s.data[s.copied:start]...), '"'), token...), '"')
	s.copied, s.places = s.at, append(s.places, "true"...)
	return true
}

func (s *scanner) container() (found bool) {
	isObject, opening := s.data[s.at] == '{', byte('{')
	keys := map[string]bool{}
	s.at++
	for index := 0; s.skipSeparators() != '}' && s.data[s.at] != ']'; index++ {
		before := len(s.places)
		if s.places = append(s.places, opening); isObject {
			key := s.text()
			s.places = append(s.places, key...)
			if s.checks {
				name := unquote(key)
				s.lossy, keys[name] = s.lossy || keys[name], true
			}
		} else {
			s.places = append(strconv.AppendInt(append(s.places, '"'), int64(index), 10), '"')
		}
		if s.places = append(s.places, ':'); s.value() {
			found, opening = true, ','
		} else {
			s.places = s.places[:before]
		}
	}
	if s.at++; found {
		s.places = append(s.places, '}')
	}
	return found
}

// text returns a string with its quotes.
func (s *scanner) text() []byte {
	start := s.at
	for s.at++; s.data[s.at] != '"'; s.at++ {
		if s.data[s.at] == '\\' {
			s.at++
		}
	}
	s.at++
	return s.data[start:s.at]
}

func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // It is valid.
	return text
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func (s *scanner) skipSeparators() (next byte) {
	for isSeparator(s.data[s.at]) {
		s.at++
	}
	return s.data[s.at]
}

// survives reports whether the nearest float64, written with as many digits, is the same number.
func survives(token string) bool {
	significant := func(text string) string {
		text, _, _ = strings.Cut(strings.ToLower(text), "e")
		return strings.Trim(strings.Replace(text, ".", "", 1), "-0")
	}
	number, err := strconv.ParseFloat(token, 64)
	digits := significant(token)
	const mostDigits = 767 // of any float64
	return err == nil && len(digits) <= mostDigits &&
		(significant(strconv.FormatFloat(number, 'e', -1, 64)) == digits ||
			significant(strconv.FormatFloat(number, 'e', max(len(digits)-1, 0), 64)) == digits)
}
