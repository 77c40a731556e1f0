package failure

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// NewSessionHint is the hint for a session that is gone.
const NewSessionHint = "Start a new one."

var caretLine = regexp.MustCompile(`(?m)^ +\^$`)

// Labelled puts "Hint: " before a hint. The caret under a line of code moves along with that line.
func Labelled(hint string) string {
	const label = "Hint: "
	return label + caretLine.ReplaceAllString(hint, strings.Repeat(" ", len(label))+"$0")
}

// UndefinedName returns the variable that an error is about, if it is the ReferenceError of an unknown one.
func UndefinedName(failed *job.Error) string {
	if name, ok := strings.CutSuffix(failed.Message, " is not defined"); ok && failed.Name == "ReferenceError" {
		return name
	}
	return ""
}

// PackageHint returns the hint for a text in which Node says that a package is missing, and otherwise "".
func PackageHint(text string) string {
	match := missingPackage.FindStringSubmatch(head(text, 1000))
	switch {
	case match == nil:
		return ""
	case match[2] != "":
		return fmt.Sprintf(`Import %s by its bare name, and add {"name": %[1]q, "version": %q} to dependencies.`,
			match[1], match[2])
	}
	return fmt.Sprintf(`If %s is an npm package, add {"name": %[1]q} to dependencies.`, match[1])
}

// promptModules are those that people use without an import, as Node's prompt and node -e let them.
var promptModules = strings.Fields("assert child_process fs http https os path readline stream util vm zlib")

var missingPackage = regexp.MustCompile(
	`^Cannot find (?:package|module) '((?:@[\w.~-]+/)?\w[\w.~-]*)(?:@([^/']+))?[/']`)

// foreignImport matches Node's answer to the specifiers of Deno and of browsers.
var foreignImport = regexp.MustCompile(`Received protocol '(?:npm|jsr|https?):'|^Cannot find module ` +
	`'(?:npm|jsr|https?):`)

func hintFor(thrown *backend.Thrown) string {
	if hint := PackageHint(thrown.Message); hint != "" {
		return hint
	}
	switch name := UndefinedName(&job.Error{Name: thrown.Name, Message: thrown.Message}); {
	case slices.Contains(promptModules, name):
		return fmt.Sprintf("Start with: import %s from 'node:%[1]s'.", name)
	case strings.HasPrefix(thrown.Message, "crypto.") && strings.HasSuffix(thrown.Message, " is not a function"):
		return "The global crypto is Web Crypto. For Node's, start with: import crypto from 'node:crypto'."
	case foreignImport.MatchString(head(thrown.Message, 1000)):
		return `Import a package by its bare name, and list it in dependencies, as {"name": "lodash", "version": "4"}.`
	case thrown.Name == "TypeError" && strings.Contains(head(thrown.Stack, 1000), "at __decorateElement "):
		return "Decorators follow the JavaScript standard here. If this one was written for TypeScript's older kind, " +
			"add the line // @experimentalDecorators to the script."
	case strings.HasPrefix(thrown.Message, "ENOSPC: the disk limit"):
		return workspace.DiskLimitError(job.Limits{}).Hint
	case strings.HasPrefix(thrown.Message, "ENOSPC: the file limit"):
		return workspace.FileLimitError(job.Limits{}).Hint
	}
	switch thrown.Name + ": " + thrown.Message {
	case "ReferenceError: __dirname is not defined", "ReferenceError: __filename is not defined":
		return "This script is an ES module: use import.meta.dirname or import.meta.filename."
	case "ReferenceError: window is not defined", "ReferenceError: document is not defined":
		return "Scripts run on Node's API, not in a browser."
	case "ReferenceError: Deno is not defined", "ReferenceError: Bun is not defined":
		return "Scripts run on Node's API: use node:fs, process.env and the like."
	case "ReferenceError: print is not defined":
		return "Scripts are JavaScript: print with console.log()."
	case "Error: unable to open database file":
		return "The folder must exist, and with readOnly the file too. The user's files are under files/."
	case "RangeError: " + stackOverflow:
		return "Look for recursion that never ends. Calls nest about 5,000 deep in the embedded engine, " +
			"and twice that in Docker: for more, use a loop."
	}
	return ""
}
