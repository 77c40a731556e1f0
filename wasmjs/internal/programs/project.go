package programs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// initialize serves npm init. There is nobody to ask, so it takes the defaults with or without --yes.
func (n *npm) initialize() error {
	if len(n.words) > 0 {
		return lack("npm init with an initializer")
	}
	scripts := map[string]string{"test": `echo "Error: no test specified" && exit 1`}
	name := strings.ReplaceAll(strings.ToLower(strings.TrimLeft(path.Base(n.root), "._")), " ", "-")
	for _, field := range (object{
		{"name", encode(name)}, {"version", encode("1.0.0")}, {"description", encode("")},
		{"main", encode("index.js")}, {"scripts", encode(scripts)}, {"keywords", encode([]string{})},
		{"author", encode("")}, {"license", encode("ISC")}, {"type", encode(cmp.Or(n.flags["init-type"], "commonjs"))},
	}) {
		if n.manifest.get(field.name) == nil {
			n.manifest = append(n.manifest, field)
		}
	}
	if err := n.saveManifest(); err != nil {
		return err
	}
	n.printf("Wrote to %s/package.json:\n\n%s\n\n", n.root, format(n.manifest, nil))
	return nil
}

// editFields serves npm pkg, for names that are joined by dots.
func (n *npm) editFields() error {
	if err := n.needManifest(); err != nil {
		return err
	}
	if len(n.words) == 0 || !slices.Contains([]string{"get", "set", "delete"}, n.words[0]) {
		return lack("npm pkg without get, set or delete")
	}
	action, answers := n.words[0], object{}
	for _, word := range n.words[1:] {
		key, text, hasValue := strings.Cut(word, "=")
		names, value := strings.Split(key, "."), encode(text)
		const deepest = 16
		switch {
		case strings.Contains(key, "[") || len(names) > deepest:
			return lack("an index in npm pkg")
		case action == "get":
			if found := fieldAt(n.manifest, names); found != nil {
				answers.set(key, found)
			}
			continue
		case action == "delete":
			value = nil
		case !hasValue:
			return errors.New("code EUSAGE\nnpm pkg set expects a key=value pair of args")
		case n.has("json") && !json.Valid([]byte(text)):
			return fmt.Errorf("the value of %s is not JSON", key)
		case n.has("json"):
			value = json.RawMessage(text)
		}
		n.manifest = withField(n.manifest, names, value)
	}
	var shown any = answers
	switch {
	case action != "get":
		return n.saveManifest()
	case len(n.words) == 1:
		shown = n.manifest
	case len(n.words) == 2 && len(answers) == 1:
		shown = answers[0].value
	}
	_, err := n.Stdout.Write(format(shown, nil))
	return err
}

func fieldAt(o object, names []string) json.RawMessage {
	for _, name := range names[:len(names)-1] {
		o = o.child(name)
	}
	return o.get(names[len(names)-1])
}

// withField sets a field, or removes it if value is nil.
func withField(o object, names []string, value json.RawMessage) object {
	switch {
	case len(names) == 1 && value == nil:
		o.remove(names[0])
	case len(names) == 1:
		o.set(names[0], value)
	case value != nil || o.child(names[0]) != nil:
		o.set(names[0], withField(o.child(names[0]), names[1:], value))
	}
	return o
}
