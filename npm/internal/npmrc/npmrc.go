// Package npmrc reads npm's configuration: .npmrc files and npm_config_ variables. The files look like INI,
// but npm has its own rules for quotes, comments and lists, which Go's INI libraries read differently.
package npmrc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/configfile"
)

// Config is the merged settings. It is not changed after Load.
type Config struct {
	// Files are the files that were looked for, whether or not they exist.
	Files []string
	// Variables are those that hold credentials.
	Variables []string

	values map[string]string
	env    map[string]string
	// fromEnv holds the settings that variables give, which beat those of the files.
	fromEnv map[string]string
}

// Load reads files, the last one winning, and then the environment. Nil files means those that npm
// would read. The Config is usable even with an error, which tells of an unreadable file.
func Load(files, environ []string) (*Config, error) {
	c := &Config{env: map[string]string{}, fromEnv: map[string]string{}, Files: files}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		c.env[name] = value
		if key, ok := variableKey(name); ok && value != "" {
			c.fromEnv[key] = value
			if isSecret(key, value) {
				c.Variables = append(c.Variables, name)
			}
		}
	}
	if files == nil {
		c, _ = c.read(c.usualFiles()) // npm too passes over a usual file that it cannot read.
		return c, nil
	}
	return c.read(files)
}

// Reload returns the settings as the same files have them now.
func (c *Config) Reload() *Config {
	now, _ := c.read(c.Files)
	return now
}

// read returns a new Config with the same environment.
func (c *Config) read(files []string) (_ *Config, failure error) {
	c = &Config{
		Files: files, Variables: slices.Clone(c.Variables), values: map[string]string{}, env: c.env, fromEnv: c.fromEnv,
	}
	for _, file := range files {
		text, err := readText(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = fmt.Errorf("cannot read npm's configuration: %w", err)
		}
		c.parse(text)
	}
	maps.Copy(c.values, c.fromEnv)
	slices.Sort(c.Variables)
	c.Variables = slices.Compact(c.Variables)
	return c, failure
}

func readText(file string) (string, error) {
	data, err := os.ReadFile(file)
	return configfile.Text(data), err
}

// Get returns a setting, or "". The values of a list are joined by newlines.
func (c *Config) Get(key string) string { return c.values[key] }

// Text returns a setting that npm lets users switch off with "false" or "null".
func (c *Config) Text(key string) string {
	if value := c.values[key]; value != "false" && value != "null" {
		return value
	}
	return ""
}

// Keys returns the names of all settings, sorted.
func (c *Config) Keys() []string { return slices.Sorted(maps.Keys(c.values)) }

// Env returns a variable, by its name as given or in lower case.
func (c *Config) Env(name string) string { return cmp.Or(c.env[name], c.env[strings.ToLower(name)]) }

// Path returns a setting that names a file, with ~ expanded.
func (c *Config) Path(key string) string { return c.expandHome(c.values[key]) }

func (c *Config) home() string { return cmp.Or(c.env["HOME"], c.env["USERPROFILE"], configfile.Home()) }

func (c *Config) expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(c.home(), rest)
	}
	return path
}

func variableKey(name string) (string, bool) {
	const prefix = "npm_config_"
	if len(name) <= len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) {
		return "", false
	}
	key := name[len(prefix):]
	if strings.HasPrefix(key, "//") {
		return key, true
	}
	return strings.ToLower(key[:1] + strings.ReplaceAll(key[1:], "_", "-")), true
}

func isSecret(key, value string) bool {
	key = strings.ToLower(key[strings.LastIndexByte(key, ':')+1:])
	isAddress := key == "registry" || strings.HasSuffix(key, "proxy")
	return strings.HasPrefix(key, "_") || key == "key" || isAddress && strings.Contains(value, "@")
}

func (c *Config) parse(text string) {
	lists := map[string]bool{}
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			return // npm takes no setting from a section.
		}
		key, value, hasValue := strings.Cut(line, "=")
		if key, _ = c.expand(unquote(key)); key == "" {
			continue
		}
		if !hasValue {
			value = "true"
		}
		value, used := c.expand(unquote(value))
		if isSecret(key, value) {
			c.Variables = append(c.Variables, used...)
		}
		key, isList := strings.CutSuffix(key, "[]")
		if isList && lists[key] {
			value = c.values[key] + "\n" + value
		}
		c.values[key], lists[key] = value, isList
	}
}

// unquote removes quotes, or else a trailing comment.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		var decoded string
		if json.Unmarshal([]byte(text), &decoded) == nil {
			return decoded
		}
		return text[1:last]
	}
	var plain strings.Builder
	for i := 0; i < len(text) && text[i] != ';' && text[i] != '#'; i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(`\;#`, text[i+1]) >= 0 {
			i++
		}
		plain.WriteByte(text[i])
	}
	return strings.TrimSpace(plain.String())
}

// expand replaces ${NAME} and ${NAME?}. As in npm, an unset NAME stays as written unless it has the mark.
func (c *Config) expand(text string) (expanded string, used []string) {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		written, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + text, used
		}
		text = after
		if before, escaped := strings.CutSuffix(before, `\`); escaped {
			out.WriteString(before + "${" + written + "}")
			continue
		}
		name, optional := strings.CutSuffix(written, "?")
		value, set := c.env[name]
		if !set && !optional {
			value = "${" + written + "}"
		}
		out.WriteString(before + value)
		used = append(used, name)
	}
}
