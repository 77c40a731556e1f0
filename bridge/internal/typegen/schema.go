// Package typegen writes TypeScript for MCP tools. Whatever an upstream says stays text: it is
// quoted, or made into a plain name, or put in a comment that it cannot end.
package typegen

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/bridge/internal/names"
)

// Past these limits, a schema is typed as unknown.
const (
	maxDepth = 24
	maxNodes = 5000
)

const unknown = "unknown"

// converter turns one JSON Schema, as encoding/json decodes it, into a type and the aliases that
// its references need.
type converter struct {
	root any
	// name is the name of the type, and the prefix of the names of its aliases.
	name  string
	names namespace
	// note shortens a description.
	note func(string) string

	aliases map[string]string // by reference
	pending []string
	nodes   int
}

// place is the position of a schema within a type.
type place struct {
	indent string
	depth  int
	// nested is set within an object or an array, the only places where a type may name itself.
	nested bool
	// open are the references being written out, outside such places.
	open []string
}

func (p place) inside(indent string) place {
	return place{indent: p.indent + indent, depth: p.depth, nested: true}
}

// declarations returns the aliases that the types made so far refer to.
func (c *converter) declarations(prefix string) string {
	var text strings.Builder
	for len(c.pending) > 0 {
		ref := c.pending[0]
		c.pending = c.pending[1:]
		text.WriteString(prefix + "type " + c.aliases[ref] + " = " +
			c.typeOf(c.resolve(ref), place{open: []string{ref}}) + ";\n")
	}
	return text.String()
}

func (c *converter) typeOf(value any, at place) string {
	return strings.Join(c.alternatives(value, at), " | ")
}

// alternatives returns the members of the union that a schema is.
func (c *converter) alternatives(value any, at place) []string {
	if value == false {
		return []string{"never"}
	}
	schema, ok := value.(map[string]any)
	c.nodes++
	if at.depth++; !ok || at.depth > maxDepth || c.nodes > maxNodes {
		return []string{unknown}
	}
	parts := [][]string{c.own(schema, at)}
	if ref, ok := schema["$ref"].(string); ok {
		parts = append(parts, c.reference(ref, at))
	}
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		var members []string
		for _, member := range list(schema[keyword]) {
			members = append(members, c.alternatives(member, at)...)
		}
		parts = append(parts, union(members))
	}
	for _, member := range list(schema["allOf"]) {
		parts = append(parts, c.alternatives(member, at))
	}
	result := intersection(parts)
	if schema["nullable"] == true {
		result = union(append(result, "null"))
	}
	return result
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

func union(members []string) []string {
	if len(members) == 0 || slices.Contains(members, unknown) {
		return []string{unknown}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(members, func(member string) bool {
		repeated := seen[member]
		seen[member] = true
		return repeated
	})
}

func intersection(parts [][]string) []string {
	parts = slices.DeleteFunc(parts, func(part []string) bool { return part[0] == unknown })
	switch len(parts) {
	case 0:
		return []string{unknown}
	case 1:
		return parts[0]
	}
	// TypeScript multiplies the unions out, and refuses a product that is too large.
	const largestProduct = 1000
	var factors []string
	product := 1
	for _, part := range parts {
		if product == 1 || product*len(part) <= largestProduct {
			product *= len(part)
			factors = append(factors, grouped(part))
		}
	}
	return []string{"(" + strings.Join(factors, " & ") + ")"}
}

func grouped(members []string) string {
	if len(members) == 1 {
		return members[0]
	}
	return "(" + strings.Join(members, " | ") + ")"
}

// own is the type that a schema gives without its references and combinations.
func (c *converter) own(schema map[string]any, at place) []string {
	values := list(schema["enum"])
	if value, ok := schema["const"]; ok {
		values = []any{value}
	}
	var members []string
	for _, value := range values {
		c.nodes++
		members = append(members, literal(value))
	}
	if members != nil {
		return union(members)
	}
	for _, kind := range kindsOf(schema) {
		switch kind {
		case "string", "number", "boolean", "null":
			members = append(members, kind)
		case "integer":
			members = append(members, "number")
		case "array":
			members = append(members, c.array(schema, at))
		case "object":
			members = append(members, c.object(schema, at))
		default:
			members = append(members, unknown)
		}
	}
	return union(members)
}

func kindsOf(schema map[string]any) []string {
	var kinds []string
	for _, value := range append(slices.Clone(list(schema["type"])), schema["type"]) {
		if kind, ok := value.(string); ok && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	switch {
	case kinds != nil:
		return kinds
	case schema["properties"] != nil || schema["additionalProperties"] != nil:
		return []string{"object"}
	case schema["items"] != nil || schema["prefixItems"] != nil:
		return []string{"array"}
	}
	return nil
}

// literal is a value as JSON, which is also the type that has only that value.
func literal(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return unknown
	}
	return strings.TrimSpace(text.String())
}

func (c *converter) array(schema map[string]any, at place) string {
	at = at.inside("")
	fixed, rest := list(schema["prefixItems"]), schema["items"]
	if items := list(rest); items != nil {
		fixed, rest = items, schema["additionalItems"]
	}
	others := grouped(c.alternatives(rest, at)) + "[]"
	if len(fixed) == 0 {
		return others
	}
	least, _ := schema["minItems"].(float64)
	var elements []string
	for i, item := range fixed {
		element := grouped(c.alternatives(item, at))
		if float64(i) >= least {
			element += "?"
		}
		elements = append(elements, element)
	}
	if most, bounded := schema["maxItems"].(float64); rest != false && (!bounded || most > float64(len(fixed))) {
		elements = append(elements, "..."+others)
	}
	return "[" + strings.Join(elements, ", ") + "]"
}

func (c *converter) object(schema map[string]any, at place) string {
	inner := at.inside("  ")
	properties, _ := schema["properties"].(map[string]any)
	var text strings.Builder
	written := map[string]bool{}
	write := func(key, mark string) {
		if !written[key] {
			written[key] = true
			text.WriteString(comment(c.note(describe(properties[key])), inner.indent))
			text.WriteString(inner.indent + propertyKey(key) + mark + ": " + c.typeOf(properties[key], inner) + ";\n")
		}
	}
	for _, value := range list(schema["required"]) {
		if key, ok := value.(string); ok {
			write(key, "")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		write(key, "?")
	}

	extra := schema["additionalProperties"]
	if schema["patternProperties"] != nil {
		extra = true
	}
	if len(written) == 0 {
		return "{ [key: string]: " + c.typeOf(extra, at.inside("")) + " }"
	}
	// An index signature must admit every named property too.
	if extra != nil && extra != false {
		text.WriteString(inner.indent + "[key: string]: unknown;\n")
	}
	return "{\n" + text.String() + at.indent + "}"
}

func propertyKey(key string) string {
	if names.Identifier(key) == key {
		return key
	}
	return literal(key)
}

// describe returns a schema's description, and the constraints that a type cannot express.
func describe(value any) string {
	schema, _ := value.(map[string]any)
	text, _ := schema["description"].(string)
	for _, keyword := range [...]string{"default", "format", "minimum", "maximum"} {
		// Schema generators give every integer the bounds of a double.
		if number, ok := schema[keyword].(float64); schema[keyword] != nil && (!ok || max(number, -number) < 1<<53-1) {
			text += " @" + keyword + " " + literal(schema[keyword])
		}
	}
	return text
}

func (c *converter) reference(ref string, at place) []string {
	target := c.resolve(ref)
	switch {
	case target == nil || slices.Contains(at.open, ref):
		return []string{unknown}
	case !at.nested:
		at.open = append(slices.Clone(at.open), ref)
		return c.alternatives(target, at)
	case c.aliases[ref] == "":
		last := ref[strings.LastIndex(ref, "/")+1:]
		c.aliases[ref] = c.names.claim(c.name + pascal(last))
		c.pending = append(c.pending, ref)
	}
	return []string{c.aliases[ref]}
}

// resolve follows a JSON Pointer within the schema. It never fetches anything.
func (c *converter) resolve(ref string) any {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	value := c.root
	for _, step := range steps[1:] {
		step = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		if object, ok := value.(map[string]any); ok {
			value = object[step]
		} else if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list(value)) {
			value = list(value)[i]
		} else {
			return nil
		}
	}
	return value
}

// namespace holds the names in use in one piece of TypeScript.
type namespace map[string]bool

func (n namespace) claim(name string) string {
	free := name
	for i := 2; n[free]; i++ {
		free = name + "_" + strconv.Itoa(i)
	}
	n[free] = true
	return free
}

func pascal(name string) string {
	name = names.Camel(name)
	return strings.ToUpper(name[:1]) + name[1:]
}

// comment returns text as a documentation comment on its own lines, or nothing for no text.
func comment(text, indent string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD"), "*/", `*\/`)
	lines := strings.FieldsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' || r == '\u2028' || r == '\u2029'
	})
	switch len(lines) {
	case 0:
		return ""
	case 1:
		return indent + "/** " + lines[0] + " */\n"
	}
	return indent + "/**\n" + indent + " * " + strings.Join(lines, "\n"+indent+" * ") + "\n" + indent + " */\n"
}
