package mcpserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// kind is a type of JSON Schema.
type kind string

const (
	kindString  kind = "string"
	kindInteger kind = "integer"
	kindBoolean kind = "boolean"
	kindArray   kind = "array"
	kindObject  kind = "object"
)

// field describes one argument. It gives both the schema that is listed and the check that is
// made, so the two cannot drift apart. It stays within what every model's API accepts.
type field struct {
	name        string
	kind        kind
	required    bool
	description string
	// nonEmpty refuses a blank string or an empty array.
	nonEmpty bool
	enum     []string
	// open lets a value that is not in enum through, for the handler to refuse with its own message.
	open bool
	// maximum bounds an integer, if it is not zero. Every integer must be positive.
	maximum int64
	items   *field
	// fields are an object's known properties. Others are let through, since some clients add theirs.
	fields []field
	// example is shown when the value is wrong.
	example string
}

func (f field) schema() map[string]any {
	schema := map[string]any{"type": f.kind}
	if f.description != "" {
		schema["description"] = f.description
	}
	if f.enum != nil {
		schema["enum"] = f.enum
	}
	if f.items != nil {
		schema["items"] = f.items.schema()
	}
	if f.kind != kindObject {
		return schema
	}
	properties := map[string]any{}
	var required []string
	for _, property := range f.fields {
		properties[property.name] = property.schema()
		if property.required {
			required = append(required, property.name)
		}
	}
	schema["properties"] = properties
	if required != nil {
		schema["required"] = required
	}
	return schema
}

// check reports how value, found at path, fails to fit f.
func (f field) check(path string, value any) error {
	var err error
	switch {
	case kindOf(value) != f.kind:
		err = fmt.Errorf("%s must be %s, not %s", path, f.kind.withArticle(), describeValue(value))
	case f.kind == kindString:
		err = f.checkString(path, value.(string))
	case f.kind == kindInteger:
		err = f.checkInteger(path, value.(float64))
	case f.kind == kindArray:
		err = f.checkArray(path, value.([]any))
	case f.kind == kindObject:
		err = checkProperties(path+".", value.(map[string]any), f.fields)
	}
	if err != nil && f.example != "" {
		return fmt.Errorf("%w. Example: %s", err, f.example)
	}
	return err
}

func (f field) checkString(path, value string) error {
	if f.nonEmpty && strings.TrimSpace(value) == "" {
		return fmt.Errorf("%s must not be empty", path)
	}
	if f.enum != nil && !f.open && !slices.Contains(f.enum, value) {
		return fmt.Errorf("%s must be one of %s, not %s", path, strings.Join(f.enum, ", "), describeValue(value))
	}
	return nil
}

func (f field) checkInteger(path string, value float64) error {
	if f.maximum > 0 && (value < 1 || value > float64(f.maximum)) {
		return fmt.Errorf("%s must be from 1 to %d, not %s", path, f.maximum, describeValue(value))
	}
	if value < 1 {
		return fmt.Errorf("%s must be a positive number, not %s", path, describeValue(value))
	}
	return nil
}

func (f field) checkArray(path string, items []any) error {
	if f.nonEmpty && len(items) == 0 {
		return fmt.Errorf("%s must not be empty", path)
	}
	if f.items == nil {
		return nil
	}
	for i, item := range items {
		if err := f.items.check(path+"["+strconv.Itoa(i)+"]", item); err != nil {
			return err
		}
	}
	return nil
}

// checkProperties takes null for absent, as models that must fill in every property mean it.
func checkProperties(prefix string, object map[string]any, fields []field) error {
	for _, f := range fields {
		value := object[f.name]
		if value == nil && f.required {
			err := fmt.Errorf("%s%s is required, as %s", prefix, f.name, f.kind.withArticle())
			if unknown := unknownNames(object, fields); unknown != "" {
				err = fmt.Errorf("%w. Not known: %s", err, unknown)
			}
			return err
		}
		if value == nil {
			continue
		}
		if err := f.check(prefix+f.name, value); err != nil {
			return err
		}
	}
	return nil
}

// unknownNames lists the properties that are not among fields, which may be misspellings.
func unknownNames(object map[string]any, fields []field) string {
	const most = 5
	var names []string
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if len(names) < most && !slices.ContainsFunc(fields, func(f field) bool { return f.name == name }) {
			names = append(names, fmt.Sprintf("%.40q", name))
		}
	}
	return strings.Join(names, ", ")
}

func kindOf(value any) kind {
	switch value := value.(type) {
	case string:
		return kindString
	case bool:
		return kindBoolean
	case []any:
		return kindArray
	case map[string]any:
		return kindObject
	case float64:
		if value == math.Trunc(value) {
			return kindInteger
		}
	}
	return ""
}

func (k kind) withArticle() string {
	if k == kindString || k == kindBoolean {
		return "a " + string(k)
	}
	return "an " + string(k)
}

func describeValue(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return fmt.Sprintf("the string %.40q", value)
	case []any, map[string]any:
		return kindOf(value).withArticle()
	}
	return fmt.Sprint(value)
}

// arguments have been checked. Each getter gives the zero value for an absent name.
type arguments map[string]any

func parseArguments(raw json.RawMessage, fields []field) (arguments, error) {
	var value any
	if len(raw) > 0 {
		if err := json.Unmarshal(raw, &value); err != nil {
			return nil, fmt.Errorf("arguments cannot be read: %w", err)
		}
	}
	object, ok := value.(map[string]any)
	if !ok && value != nil {
		return nil, fmt.Errorf("arguments must be an object, not %s", describeValue(value))
	}
	return object, checkProperties("", object, fields)
}

func (a arguments) text(name string) string {
	value, _ := a[name].(string)
	return value
}

// integer saturates where JSON numbers stop being exact.
func (a arguments) integer(name string) int64 {
	value, _ := a[name].(float64)
	return int64(min(value, 1<<53))
}

func (a arguments) object(name string) arguments {
	value, _ := a[name].(map[string]any)
	return value
}

func (a arguments) texts(name string) []string { return itemsOf[string](a[name]) }

func itemsOf[T any](array any) []T {
	items, _ := array.([]any)
	var typed []T
	for _, item := range items {
		if value, ok := item.(T); ok {
			typed = append(typed, value)
		}
	}
	return typed
}
