package modules

import (
	"bytes"
	"encoding/json"
	"path"
)

// manifest is what resolution needs of a package.json.
type manifest struct {
	dir              string
	name, main, kind string
	exports, imports *target
}

// target is a value of "exports" or "imports". The order of an object's keys matters.
type target struct {
	path     *string
	isList   bool
	isObject bool
	keys     []string
	values   []*target
}

// isNull is also true of a value of no allowed type.
func (t *target) isNull() bool { return t.path == nil && !t.isList && !t.isObject }

// manifestSize estimates from above the memory of a parsed package.json.
func manifestSize(text []byte) int {
	const valueSize = 128
	return len(text) +
		valueSize*(bytes.Count(text, []byte(","))+bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")))
}

func parseManifest(dir string, text []byte) (*manifest, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &fields); err != nil {
		return nil, failure("ERR_INVALID_PACKAGE_CONFIG", "Invalid package config %s.", path.Join(dir, "package.json"))
	}
	m := &manifest{dir: dir}
	for name, into := range map[string]*string{"name": &m.name, "main": &m.main, "type": &m.kind} {
		_ = json.Unmarshal(fields[name], into) // Node ignores these fields when they are not strings.
	}
	for name, into := range map[string]**target{"exports": &m.exports, "imports": &m.imports} {
		if parsed := parseTarget(json.NewDecoder(bytes.NewReader(fields[name]))); !parsed.isNull() {
			*into = parsed
		}
	}
	return m, nil
}

// parseTarget reads JSON that is known to be valid, and so of bounded depth.
func parseTarget(decoder *json.Decoder) *target {
	t := &target{}
	token, _ := decoder.Token()
	switch token := token.(type) {
	case string:
		t.path = &token
	case json.Delim:
		t.isList, t.isObject = token == '[', token == '{'
		for decoder.More() {
			if t.isObject {
				key, _ := decoder.Token()
				name, _ := key.(string)
				t.keys = append(t.keys, name)
			}
			t.values = append(t.values, parseTarget(decoder))
		}
		_, _ = decoder.Token()
	}
	return t
}
