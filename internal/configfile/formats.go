package configfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/subosito/gotenv"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"github.com/jsandbox/jsandbox/internal/sorting"
)

// lineCounter turns offsets into lines. The offsets must not decrease, so that the text is read once.
type lineCounter struct {
	text           []byte
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	if offset > c.offset {
		c.breaks += bytes.Count(c.text[c.offset:offset], []byte("\n"))
		c.offset = offset
	}
	return c.breaks + 1
}

func parseJSON(text []byte) (Value, error) {
	text = append(slices.Clip(text), '\n') // A comment on the last line needs its end.
	if hujson.Extra(text).IsValid() {
		return Value{}, nil
	}
	root, err := hujson.Parse(text)
	if err == nil {
		return fromJSON("", root, &lineCounter{text: text}), nil
	}
	// The parser quotes a bad literal, which may be a secret.
	message, literal, isLiteral := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "invalid literal: ")
	if strings.HasPrefix(literal, `"`) {
		message += `a string has a line break or a bad escape (in a Windows path, write each \ as \\)`
	} else if isLiteral {
		message += "expected a number, true, false, null or a string in double quotes"
	}
	return Value{}, errors.New(message)
}

func fromJSON(key string, node hujson.Value, lines *lineCounter) Value {
	v := Value{Key: key, Line: lines.at(node.StartOffset)}
	switch node := node.Value.(type) {
	case *hujson.Object:
		v.Kind = Object
		for _, member := range node.Members {
			v.Members = append(v.Members, fromJSON(member.Name.Value.(hujson.Literal).String(), member.Value, lines))
		}
	case *hujson.Array:
		v.Kind = List
		for _, element := range node.Elements {
			v.Members = append(v.Members, fromJSON(key, element, lines))
		}
	case hujson.Literal:
		switch node.Kind() {
		case '"':
			v.Kind, v.Text = String, node.String()
		case '0':
			v.Kind, v.Text = Number, node.String()
		case 't', 'f':
			v.Kind, v.Text = Bool, node.String()
		}
	}
	return v
}

func parseYAML(text []byte) (Value, error) {
	var document yaml.Node
	err := yaml.Unmarshal(text, &document)
	if err == nil && len(document.Content) > 0 {
		// Only decoding finds repeated keys, and aliases that contain themselves or grow without bound.
		if err = document.Decode(new(any)); err == nil {
			return fromYAML("", document.Content[0]), nil
		}
	}
	if err != nil {
		err = fmt.Errorf("it is not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return Value{}, err
}

func fromYAML(key string, node *yaml.Node) Value {
	v := Value{Key: key, Line: node.Line}
	node = cmp.Or(node.Alias, node)
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		v.Kind = Object
		for pair := range slices.Chunk(node.Content, 2) {
			member := fromYAML(pair[0].Value, pair[1])
			member.Line = pair[0].Line
			v.Members = append(v.Members, member)
		}
	case node.Kind == yaml.SequenceNode:
		v.Kind = List
		for _, item := range node.Content {
			v.Members = append(v.Members, fromYAML(key, item))
		}
	case tag == "!!int" || tag == "!!float":
		v.Kind, v.Text = Number, node.Value
	case tag == "!!bool":
		v.Kind, v.Text = Bool, strings.ToLower(node.Value)
	case tag != "!!null":
		v.Kind, v.Text = String, node.Value
	}
	return v
}

func parseTOML(text []byte) (Value, error) {
	var root map[string]any
	if err := toml.Unmarshal(text, &root); err != nil {
		var at Value
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, _ = located.Position()
		}
		return Value{}, at.Errorf("it is not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	return fromTOML(Value{Line: 1}, root, "", tomlLines(text)), nil
}

// tomlLines returns the line on which each path of keys first appears. Decoding loses both lines and order.
func tomlLines(text []byte) map[string]int {
	lines, counter, table := map[string]int{}, lineCounter{text: text}, ""
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		expression, path := parser.Expression(), ""
		if expression.Kind == unstable.KeyValue {
			path = table
		}
		for keys := expression.Key(); keys.Next(); {
			path += "\x00" + string(keys.Node().Data)
			lines[path] = cmp.Or(lines[path], counter.at(int(keys.Node().Raw.Offset)))
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return lines
}

// fromTOML completes v, which has its key and its parent's line.
func fromTOML(v Value, decoded any, path string, lines map[string]int) Value {
	v.Line = cmp.Or(lines[path], v.Line)
	switch decoded := decoded.(type) {
	case map[string]any:
		v.Kind = Object
		for _, key := range slices.Sorted(maps.Keys(decoded)) {
			v.Members = append(v.Members, fromTOML(Value{Key: key, Line: v.Line}, decoded[key], path+"\x00"+key, lines))
		}
		sorting.Stable(v.Members, func(a, b Value) int { return a.Line - b.Line })
	case []any:
		v.Kind = List
		for _, item := range decoded {
			v.Members = append(v.Members, fromTOML(Value{Key: v.Key, Line: v.Line}, item, path, lines))
		}
	case int64:
		v.Kind, v.Text = Number, strconv.FormatInt(decoded, 10)
	case float64:
		v.Kind, v.Text = Number, strconv.FormatFloat(decoded, 'f', -1, 64)
	case bool:
		v.Kind, v.Text = Bool, strconv.FormatBool(decoded)
	default:
		v.Kind, v.Text = String, fmt.Sprint(decoded)
	}
	return v
}

func parseEnv(text []byte) (Value, error) {
	variables, err := gotenv.Unmarshal(string(text))
	if err != nil {
		// The parser's message quotes the line, which may hold a secret.
		return Value{}, errors.New("it cannot be read as lines of NAME=value")
	}
	root := Value{Kind: Object}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		root.Members = append(root.Members, Value{Key: name, Kind: String, Text: variables[name]})
	}
	return root, nil
}
