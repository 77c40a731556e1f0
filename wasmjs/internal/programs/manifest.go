package programs

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/sorting"
)

// object is a JSON object that keeps the order of its members, as npm does when it edits package.json.
type object []member

type member struct {
	name  string
	value json.RawMessage
}

var errNotObject = errors.New("it is not a JSON object")

func parseObject(text []byte) (o object, err error) {
	var whole json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &whole); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(whole))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return nil, errNotObject
	}
	for o = (object{}); decoder.More(); {
		token, _ := decoder.Token()
		name, _ := token.(string)
		o = append(o, member{name: name})
		if err := decoder.Decode(&o[len(o)-1].value); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// get returns nil for a missing member. Of two with one name the later counts.
func (o object) get(name string) json.RawMessage {
	for _, m := range slices.Backward(o) {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

// text and child are empty for a member that is missing or of another type.
func (o object) text(name string) (text string) {
	_ = json.Unmarshal(o.get(name), &text)
	return text
}

func (o object) child(name string) object {
	child, _ := parseObject(o.get(name))
	return child
}

func (o *object) set(name string, value any) {
	for i, m := range slices.Backward(*o) {
		if m.name == name {
			(*o)[i].value = encode(value)
			return
		}
	}
	*o = append(*o, member{name, encode(value)})
}

func (o *object) remove(name string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.name == name })
}

func (o object) sort() {
	sorting.Stable(o, func(a, b member) int { return strings.Compare(a.name, b.name) })
}

// MarshalJSON serves json.Marshaler.
func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(encode(m.name), []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// encode is for values that can always be written. Unlike json.Marshal, it leaves && in a script as it is.
func encode(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}

// format writes a value as npm does, with the indentation and the line ends of an earlier text, which may be nil.
func format(value any, earlier []byte) []byte {
	indent := "  "
	if _, second, found := bytes.Cut(earlier, []byte("\n")); found {
		if length := len(second) - len(bytes.TrimLeft(second, " \t")); length > 0 && length <= 8 {
			indent = string(second[:length])
		}
	}
	var text bytes.Buffer
	_ = json.Indent(&text, append(encode(value), '\n'), "", indent)
	if bytes.Contains(earlier, []byte("\r\n")) {
		return bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte("\r\n"))
	}
	return text.Bytes()
}

// nesting returns how deep the brackets of a text go, those in strings included.
func nesting(text []byte) (deepest int) {
	depth := 0
	for _, c := range text {
		switch c {
		case '{', '[':
			depth++
		case '}', ']':
			depth = max(depth-1, 0)
		}
		deepest = max(deepest, depth)
	}
	return deepest
}
