package bridge

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/bridge/internal/names"
	"github.com/jsandbox/jsandbox/bridge/internal/upstream"
	"github.com/jsandbox/jsandbox/internal/configfile"
)

// referencePattern matches $${, which stands for ${; a reference in braces, whose default may hold
// others; and a bare $NAME.
var referencePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\$\{|\$\{(?:[^{}]|\{[^{}]*\})+\}|\$[A-Za-z_]\w*`)
})

// bareSetting matches a value such as "$TOKEN" or "Bearer $TOKEN".
var bareSetting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+ )?\$[A-Z_][A-Z\d_]*$`) })

// expanded reads a text and fills in its references. Only Gemini CLI expands a bare $NAME, which
// elsewhere may be part of a password or be meant for a shell.
func (e *entryReader) expanded(v configfile.Value) string {
	return e.expand(e.text(v), filepath.Base(filepath.Dir(e.path)) == ".gemini")
}

// expandedSetting reads the value of a variable or a header. One that is nothing but a bare
// reference is expanded in any file, since entries are copied from one client to another.
func (e *entryReader) expandedSetting(v configfile.Value) string {
	if bareSetting().MatchString(v.Text) {
		return e.expand(v.Text, true)
	}
	return e.expanded(v)
}

// expand notes each reference that it cannot fill. Such a server is never started.
func (e *entryReader) expand(text string, expandBare bool) string {
	return referencePattern().ReplaceAllStringFunc(text, func(reference string) string {
		name, isBraced := strings.CutPrefix(reference, "${")
		switch {
		case reference == "$${":
			return "${"
		case isBraced:
			name = strings.TrimSuffix(name, "}")
		case expandBare:
			name = reference[1:]
		default:
			return reference
		}
		name, fallback, hasFallback := strings.Cut(name, ":-")
		value, remedy := e.resolve(name)
		if hasFallback && value == "" {
			return e.expand(fallback, expandBare)
		}
		if remedy != "" {
			e.server.unset = append(e.server.unset, fmt.Sprintf("${%s}, which %s", name, remedy))
		}
		return value
	})
}

// resolve returns the value of a reference, or else says what is wrong with it.
func (e *entryReader) resolve(name string) (value, remedy string) {
	project, _ := e.projectFolder()
	switch name {
	case "userHome":
		return configfile.Home(), ""
	case "workspaceFolder", "workspaceRoot":
		return project, ""
	case "workspaceFolderBasename":
		return filepath.Base(project), ""
	case "/", "pathSeparator":
		return string(filepath.Separator), ""
	}
	if id, isInput := strings.CutPrefix(name, "input:"); isInput {
		return e.input(id)
	}
	if name = strings.TrimPrefix(name, "env:"); strings.Contains(name, ":") {
		return "", "only an editor can fill in: write its value instead"
	}
	if value, isSet := e.variable(name); isSet {
		return value, ""
	}
	return "", "is not set: set that variable for jsandbox, or write $${ to pass the text on as it is"
}

// input stands in for the question that VS Code would ask.
func (e *entryReader) input(id string) (value, remedy string) {
	var declared configfile.Value
	for _, inputs := range []configfile.Value{e.root.Get("inputs"), e.root.Get("mcp").Get("inputs")} {
		for _, input := range inputs.Members {
			if input.Get("id").Text == id {
				declared = input
			}
		}
	}
	variable := "SANDBOX_INPUT_" + strings.ToUpper(names.Identifier(id))
	value, isSet := e.variable(variable)
	if fallback := declared.Get("default"); !isSet && fallback.Present() {
		value = fallback.Text
	} else if !isSet {
		return "", "VS Code would ask for: set the variable " + variable + ` or give the input a "default"`
	}
	if declared.Get("password").Text == "true" {
		e.passwords = append(e.passwords, value)
	}
	return value, ""
}

// variable looks in jsandbox's environment, and then in the entry's own. Scripts are not shown a
// variable that the file reads, unless it is one of those that every server gets.
func (e *entryReader) variable(name string) (value string, isSet bool) {
	if !upstream.IsInherited(name) && name != "PWD" {
		e.secretVariables = append(e.secretVariables, name)
	}
	if value, isSet = os.LookupEnv(name); !isSet {
		value, isSet = e.server.Env[name]
	}
	return value, isSet
}
