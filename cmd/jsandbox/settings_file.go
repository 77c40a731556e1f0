package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/configfile"
	"github.com/jsandbox/jsandbox/job"
)

// readSettingsFile returns the values in the named file, if there is one, by the name of their flag.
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
	root, err := configfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	values := map[string]given{}
	var mistakes []error
	for _, entry := range root.Members {
		at := slices.IndexFunc(settings, func(s setting) bool { return s.hasKey(entry.Key) })
		if at < 0 {
			mistakes = append(mistakes, unknownKey(entry))
			continue
		}
		s := settings[at]
		text, ok := flagTextOf(entry, s)
		switch _, twice := values[s.flag]; {
		case s.flag == "config":
			mistakes = append(mistakes, entry.Errorf("it cannot name another settings file"))
		case twice:
			mistakes = append(mistakes, entry.Errorf("%s is set twice", s.flag))
		case !ok:
			mistakes = append(mistakes, entry.Errorf("%s takes a plain value, such as %s", entry.Key, s.example))
		}
		values[s.flag] = given{text: text, origin: fmt.Sprintf("%s in %s", s.flag, name), dir: filepath.Dir(name)}
	}
	return values, errors.Join(mistakes...)
}

// flagTextOf returns a value as it would be typed after the setting's flag.
func flagTextOf(value configfile.Value, s setting) (text string, ok bool) {
	if value.Kind != configfile.List {
		return value.Text, value.Kind != configfile.Object
	}
	if len(value.Members) == 0 && s.parse.bare == job.All {
		return job.None, true // An empty list of grants must not fall back to the default.
	}
	entries := make([]string, len(value.Members))
	for i, item := range value.Members {
		if entries[i], ok = flagTextOf(item, setting{}); !ok {
			return "", false
		}
	}
	return strings.Join(entries, ","), s.parse.kind == kindList
}

// hasKey accepts the flag and the variables, in any letter case and with or without separators.
func (s setting) hasKey(key string) bool {
	return slices.ContainsFunc(append([]string{s.flag}, s.variableNames()...), func(name string) bool {
		return configfile.Fold(name) == configfile.Fold(key)
	})
}

func unknownKey(entry configfile.Value) error {
	if entry.Name() == "mcpservers" {
		return entry.Errorf("unknown setting %q: a file of MCP servers is given with --servers", entry.Key)
	}
	return entry.Errorf("unknown setting %q (see jsandbox --help)", entry.Key)
}
