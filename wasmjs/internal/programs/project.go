package programs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/job"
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
		{"author", encode("")}, {"license", encode("ISC")}, {"type", encode("commonjs")},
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

// list serves npm ls, for the project's own dependencies.
func (n *npm) list() error {
	if cmp.Or(n.flags["depth"], "0") != "0" {
		return lack("the flag --depth of npm ls")
	}
	wanted, err := n.wanted(true)
	if err != nil {
		return err
	}
	installed := n.installed()
	for _, word := range n.words {
		isIndirect := !slices.ContainsFunc(wanted, func(d job.Dependency) bool { return d.Name == word })
		if _, found := installed[deps.Modules+"/"+word]; found && isIndirect || splitSpec(word).Version != "" {
			return lack("npm ls of a version or of an indirect dependency")
		}
	}
	var lines, missing []string
	found := object{}
	for _, d := range wanted {
		switch p, isInstalled := installed[deps.Modules+"/"+d.Name]; {
		case len(n.words) > 0 && !slices.Contains(n.words, d.Name):
		case isInstalled:
			lines = append(lines, d.Name+"@"+p.Version)
			found.set(d.Name, map[string]string{"version": p.Version})
		case n.manifest.child("optionalDependencies").get(d.Name) == nil:
			lines = append(lines, "UNMET DEPENDENCY "+d.Name+"@"+d.Version)
			missing = append(missing, "missing: "+d.Name+"@"+d.Version)
		}
	}
	n.printList(lines, found)
	switch {
	case len(missing) > 0:
		return errors.New("code ELSPROBLEMS\n" + strings.Join(missing, "\n"))
	case len(lines) == 0 && len(n.words) > 0:
		return exitStatus(1)
	}
	return nil
}

func (n *npm) printList(lines []string, found object) {
	if n.has("json") {
		whole := pick(n.manifest, []string{"version", "name"})
		if len(found) > 0 {
			whole.set("dependencies", found)
		}
		_, _ = n.Stdout.Write(format(whole, nil))
		return
	}
	text := strings.TrimSpace(n.identity() + " " + n.root)
	if len(lines) == 0 {
		lines = []string{"(empty)"}
	}
	for _, line := range lines[:len(lines)-1] {
		text += "\n├── " + line
	}
	_, _ = fmt.Fprintf(n.Stdout, "%s\n└── %s\n\n", text, lines[len(lines)-1])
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
