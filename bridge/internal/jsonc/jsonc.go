// Package jsonc reads JSON as editors write it (any Unicode encoding, comments, trailing commas),
// and knows the line of every value.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Value is a value in a document. The zero Value is absent.
type Value struct {
	// Key is its name in its object.
	Key string
	Raw json.RawMessage

	document []byte
	offset   int
}

// Parse returns a document's value, which is absent if it holds only space and comments.
func Parse(data []byte) (Value, error) {
	fallback := unicode.UTF8.NewDecoder()
	if len(data) > 1 && data[1] == 0 {
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	} else if len(data) > 1 && data[0] == 0 {
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	document, _, err := transform.Bytes(unicode.BOMOverride(fallback), data)
	if err != nil {
		return Value{}, err
	}
	blankExtras(document)
	text := bytes.TrimLeft(document, " \t\r\n")
	if len(text) == 0 {
		return Value{}, nil
	}
	root := Value{document: document, offset: len(document) - len(text)}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(document, &root.Raw)); ok {
		root.offset = min(max(int(syntax.Offset)-1, 0), len(bytes.TrimRight(document, " \t\r\n")))
		if bytes.Contains([]byte(syntax.Error()), []byte("escape")) {
			return Value{}, root.Errorf(`%v (in a Windows path, write each \ as \\)`, syntax)
		}
		return Value{}, root.Errorf("%v", syntax)
	}
	return root, nil
}

// blankExtras overwrites comments and trailing commas with spaces, and so too what comes along when
// text is copied from a page: no-break spaces and the lines of a Markdown fence.
func blankExtras(text []byte) {
	comma := -1
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case rest[0] == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			comma = -1
		case bytes.HasPrefix(rest, []byte("\u00a0")):
			i += blank(rest[:len("\u00a0")]) - 1
		case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("```")):
			comment, _, _ := bytes.Cut(rest, []byte("\n"))
			i += blank(comment) - 1
		case bytes.HasPrefix(rest, []byte("/*")):
			end := bytes.Index(rest[2:], []byte("*/"))
			if end < 0 {
				return
			}
			i += blank(rest[:end+4]) - 1
		case rest[0] == ',':
			comma = i
		case comma >= 0 && (rest[0] == '}' || rest[0] == ']'):
			text[comma], comma = ' ', -1
		case rest[0] > ' ':
			comma = -1
		}
	}
}

func blank(text []byte) int {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
	return len(text)
}

// Errorf returns an error that starts with the value's line.
func (v Value) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s", 1+bytes.Count(v.document[:v.offset], []byte("\n")), fmt.Sprintf(format, args...))
}

// Present reports a value that is neither absent nor null.
func (v Value) Present() bool { return v.Raw != nil && string(v.Raw) != "null" }

// IsObject reports an object.
func (v Value) IsObject() bool { return v.Raw != nil && v.Raw[0] == '{' }

// IsArray reports an array.
func (v Value) IsArray() bool { return v.Raw != nil && v.Raw[0] == '[' }

// Members returns those of an object or an array, in order.
func (v Value) Members() []Value {
	if !v.IsObject() && !v.IsArray() {
		return nil
	}
	// Parse has checked the syntax.
	decoder := json.NewDecoder(bytes.NewReader(v.Raw))
	_, _ = decoder.Token()
	var members []Value
	for decoder.More() {
		member := Value{document: v.document}
		if v.IsObject() {
			key, _ := decoder.Token()
			member.Key, _ = key.(string)
		}
		if decoder.Decode(&member.Raw) != nil {
			break
		}
		member.offset = v.offset + int(decoder.InputOffset()) - len(member.Raw)
		members = append(members, member)
	}
	return members
}

// Name is the key as it is compared: in lower case, without spaces, hyphens and underscores.
func (v Value) Name() string { return fold(v.Key) }

func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_ \t\u00a0", r) {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// Get returns the last member whose key has the same [Value.Name].
func (v Value) Get(key string) (found Value) {
	for _, member := range v.Members() {
		if member.Name() == fold(key) {
			found = member
		}
	}
	return found
}
