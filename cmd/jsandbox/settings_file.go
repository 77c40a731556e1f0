package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/viper"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/jsandbox/jsandbox/job"
)

// readSettingsFile returns the values in the named file, if any, by flag.
func readSettingsFile(name string, settings []setting) (map[string]given, error) {
	if name == "" {
		return nil, nil
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("the settings file (--config) cannot be read: %w", err)
	}
	values, err := parseSettings(name, data, settings)
	if err != nil {
		return nil, fmt.Errorf("settings file %s: %w", name, err)
	}
	return values, nil
}

func parseSettings(name string, data []byte, settings []setting) (map[string]given, error) {
	tidy := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(toUTF8(data)))
	// The fence of a Markdown block goes, and its lines stay, so that errors have the right numbers.
	tidy = regexp.MustCompile("(?m)^```\\w*[ \t]*$").ReplaceAllString(tidy, "")
	entries, err := decodeSettings(strings.ToLower(filepath.Ext(name)), []byte(tidy))
	if err != nil {
		return nil, err
	}
	values := map[string]given{}
	var mistakes []error
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		at := slices.IndexFunc(settings, func(s setting) bool { return s.hasKey(key) })
		if at < 0 {
			mistakes = append(mistakes, unknownKey(key))
			continue
		}
		s := settings[at]
		text, ok := textOf(entries[key], s)
		switch _, twice := values[s.flag]; {
		case s.flag == "config":
			mistakes = append(mistakes, errors.New("it cannot name another settings file"))
		case twice:
			mistakes = append(mistakes, fmt.Errorf("%s is set twice, in different spellings", s.flag))
		case !ok:
			mistakes = append(mistakes, fmt.Errorf("%s takes a plain value, such as %s", key, s.example))
		}
		values[s.flag] = given{text: text, origin: fmt.Sprintf("%s in %s", s.flag, name), dir: filepath.Dir(name)}
	}
	return values, errors.Join(mistakes...)
}

// toUTF8 decodes whatever an editor or PowerShell saved, and drops its byte-order mark.
func toUTF8(data []byte) []byte {
	fallback := unicode.UTF8.NewDecoder()
	switch bytes.IndexByte(data[:min(len(data), 2)], 0) { // UTF-16 without a mark.
	case 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	// These decoders replace what they cannot read, and never fail.
	data, _, _ = transform.Bytes(unicode.BOMOverride(fallback), data)
	return data
}

// decodeSettings goes by the extension, and failing that by what parses.
func decodeSettings(extension string, data []byte) (map[string]any, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	formats := []string{"yaml", "toml", "env"}
	switch {
	case extension == ".toml" || extension == ".env":
		formats = []string{extension[1:]}
	case extension == ".yaml" || extension == ".yml":
		formats = []string{"yaml"}
	case extension == ".json" || extension == ".jsonc" || bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		formats = []string{"json"}
	}
	var first error
	for _, format := range formats {
		entries, err := decodeAs(format, data)
		if err == nil {
			return entries, nil
		}
		if first == nil {
			first = fmt.Errorf("it is not valid %s: %w", strings.ToUpper(format), err)
		}
	}
	return nil, first
}

func decodeAs(format string, data []byte) (map[string]any, error) {
	codec, err := viper.NewCodecRegistry().Decoder(format)
	if err != nil {
		return nil, err
	}
	if format == "json" {
		if data, err = hujson.Standardize(append(data, '\n')); err != nil {
			return nil, err
		}
	}
	// Viper's codec rather than its store, which would merge keys that differ in case and drop empty lists.
	entries := map[string]any{}
	return entries, codec.Decode(data, entries)
}

// textOf words a decoded value as a flag would have it.
func textOf(value any, s setting) (text string, ok bool) {
	switch value := value.(type) {
	case nil:
		return "", true
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true
	case string, bool, int, int64, uint64:
		return fmt.Sprint(value), true
	case []any:
		if len(value) == 0 && s.parse.bare == job.All {
			return job.None, true // An empty list of grants must not fall back to the default.
		}
		entries := make([]string, len(value))
		for i, item := range value {
			if entries[i], ok = textOf(item, setting{}); !ok {
				return "", false
			}
		}
		return strings.Join(entries, ","), s.parse.kind == kindList
	}
	return "", false
}

// hasKey accepts the flag and the variables, in any letter case and with or without separators.
func (s setting) hasKey(key string) bool {
	return slices.ContainsFunc(append([]string{s.flag}, s.variableNames()...), func(name string) bool {
		return foldKey(name) == foldKey(key)
	})
}

func foldKey(key string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_ \t", r) {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

func unknownKey(key string) error {
	if foldKey(key) == "mcpservers" {
		return fmt.Errorf("unknown setting %q: a file of MCP servers is given with --servers", key)
	}
	return fmt.Errorf("unknown setting %q (see jsandbox --help)", key)
}
