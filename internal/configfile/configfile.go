// Package configfile reads the files that people configure jsandbox with: the settings file, the
// servers file and the .env files that the servers file names.
//
// A library parses each format (JSON with comments, YAML, TOML and .env), and this package turns
// the result into one kind of tree, a [Value]. The tree keeps the order and the line of every key,
// so that callers can report a mistake where it was made without knowing the format.
package configfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes what an editor or a shell saved: UTF-8, or UTF-16 with a byte-order mark.
func Text(data []byte) string {
	// The decoders replace what they cannot read, and so never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return string(text)
}

// Parse returns the object that a file holds, which is absent if the file is empty. The extension
// of name gives the format. Without a known extension, the first format that fits is used.
func Parse(name string, data []byte) (Value, error) {
	return parse(data, formatsFor(name, Text(data)))
}

// ParseEnv is like [Parse] for a file of NAME=value lines, whatever the file's name is.
func ParseEnv(data []byte) (Value, error) { return parse(data, []format{parseEnv}) }

type format func(text []byte) (Value, error)

func formatsFor(name, text string) []format {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json", ".jsonc":
		return []format{parseJSON}
	case ".yaml", ".yml":
		return []format{parseYAML}
	case ".toml":
		return []format{parseTOML}
	case ".env":
		return []format{parseEnv}
	}
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") || strings.HasPrefix(text, "/") {
		return []format{parseJSON}
	}
	return []format{parseYAML, parseTOML, parseEnv}
}

const wrongEncoding = "the file is not UTF-8, nor UTF-16 with a byte-order mark; save it as UTF-8"

func parse(data []byte, formats []format) (Value, error) {
	text := []byte(Text(data))
	if bytes.IndexByte(text, 0) >= 0 {
		return Value{}, errors.New("line 1: " + wrongEncoding)
	}
	var first error
	for _, parseFormat := range formats {
		root, err := parseFormat(text)
		if err == nil && root.Present() && root.Kind != Object {
			err = root.Errorf("the file must hold an object of keys and values")
		}
		if err == nil {
			return root, checkEncoding(root)
		}
		first = cmp.Or(first, err)
	}
	// The parsers' messages do not point at what comes along when text is copied from a web page.
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		first = fmt.Errorf("%w (remove the ``` lines of the Markdown fence)", first)
	} else if bytes.ContainsRune(text, '\u00a0') {
		first = fmt.Errorf("%w (the file has no-break spaces: replace them with plain ones)", first)
	}
	return Value{}, first
}

// checkEncoding refuses a value that lost characters in decoding, since it would name the wrong file
// or hold the wrong password. The same damage in a comment does no harm.
func checkEncoding(v Value) error {
	if strings.ContainsRune(v.Key, utf8.RuneError) || strings.ContainsRune(v.Text, utf8.RuneError) {
		return v.Errorf(wrongEncoding)
	}
	for _, member := range v.Members {
		if err := checkEncoding(member); err != nil {
			return err
		}
	}
	return nil
}

// Kind is the type of a [Value].
type Kind int

// The kinds. A null counts as absent.
const (
	Absent Kind = iota
	String
	Number
	Bool
	List
	Object
)

// Value is one value in a file. The zero Value is absent.
type Value struct {
	// Key is the value's name in its object, as it was written. The items of a list have the list's key.
	Key  string
	Kind Kind
	// Text is the content of a string, the digits of a number, or "true" or "false".
	Text string
	// Members are the items of a list or the members of an object, in the order of the file.
	Members []Value
	// Line counts from 1. It is zero in a .env file, whose parser does not report lines.
	Line int
}

// Present reports whether v is neither missing nor null.
func (v Value) Present() bool { return v.Kind != Absent }

// IsScalar reports whether v is a string, a number or a boolean.
func (v Value) IsScalar() bool { return v.Kind == String || v.Kind == Number || v.Kind == Bool }

// Name returns v's key in the form of [Fold].
func (v Value) Name() string { return Fold(v.Key) }

// Get returns the last member of an object whose key matches, in the sense of [Fold].
func (v Value) Get(key string) (found Value) {
	key = Fold(key)
	for _, member := range v.Members {
		if v.Kind == Object && member.Name() == key {
			found = member
		}
	}
	return found
}

// Errorf returns an error that starts with v's line.
func (v Value) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if v.Line == 0 {
		return err
	}
	return fmt.Errorf("line %d: %w", v.Line, err)
}

// Fold returns a key as it is compared: in lower case, and without spaces, hyphens and underscores.
func Fold(key string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_ \t\u00a0", r) {
			return -1
		}
		return r
	}, strings.ToLower(key))
}
