package typegen

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge/internal/names"
)

func newConverter(schema any, name string, used namespace, note func(string) string) *converter {
	// A caller's schema may be of any Go type.
	var root any
	if encoded, err := json.Marshal(schema); err == nil {
		_ = json.Unmarshal(encoded, &root) // What fails to decode is typed as unknown.
	}
	return &converter{root: root, name: name, names: used, note: note, aliases: map[string]string{}}
}

func (c *converter) rootType() string { return c.typeOf(c.root, place{open: []string{"#"}}) }

// needsArguments reports whether a call without any would fail the schema.
func (c *converter) needsArguments() bool {
	schema, _ := c.root.(map[string]any)
	return len(list(schema["required"])) > 0 || schema["$ref"] != nil || schema["allOf"] != nil ||
		schema["anyOf"] != nil || schema["oneOf"] != nil
}

func (c *converter) parameter(typ string) string {
	if c.needsArguments() {
		return "args: " + typ
	}
	return "args?: " + typ
}

// Mark is what a server says of a tool's effects.
type Mark string

// The marks.
const (
	Unmarked       Mark = ""
	ReadOnly       Mark = "read-only"
	NonDestructive Mark = "non-destructive"
	Destructive    Mark = "destructive"
)

// MarkOf reads a tool's annotations.
func MarkOf(tool *mcp.Tool) Mark {
	switch hints := tool.Annotations; {
	case hints == nil:
	case hints.ReadOnlyHint:
		return ReadOnly
	case hints.DestructiveHint != nil && *hints.DestructiveHint:
		return Destructive
	case hints.DestructiveHint != nil:
		return NonDestructive
	}
	return Unmarked
}

func toolComment(tool *mcp.Tool, note func(string) string) string {
	text := note(cmp.Or(tool.Description, tool.Title))
	if mark := MarkOf(tool); mark != Unmarked {
		text = strings.TrimSpace("[" + string(mark) + "] " + text)
	}
	return comment(text, "")
}

// The result of a tool without an output schema, as bridge/result.go decides it.
const (
	textOrJSON     = "string | object"
	textOrJSONNote = "its text, parsed if a JSON object or array; blocks if not one text"
)

func shorten(most int) func(string) string {
	return func(text string) string {
		text = strings.Join(strings.Fields(text), " ")
		if short := fmt.Sprintf("%.*s", most, text); short != text {
			return short + "…"
		}
		return text
	}
}

// Signature shows how a script calls a tool, with its descriptions shortened.
func Signature(server string, tool *mcp.Tool) string {
	used := namespace{}
	input := newConverter(tool.InputSchema, pascal(tool.Name)+"Input", used, shorten(200))
	parameter := input.parameter(input.rootType())
	result, aliases := "Promise<"+textOrJSON+">; // "+textOrJSONNote, input.declarations("")
	if tool.OutputSchema != nil {
		output := newConverter(tool.OutputSchema, pascal(tool.Name)+"Output", used, shorten(200))
		result = "Promise<" + output.rootType() + ">;"
		aliases += output.declarations("")
	}
	call := "mcp" + Member(server) + Member(tool.Name) + "(" + parameter + "): "
	return toolComment(tool, shorten(600)) + call + result + "\n" + aliases
}

// ResourceUsage shows how a script reads a resource, or those of a template.
func ResourceUsage(server, uri, description string) string {
	return comment(shorten(200)(description), "") + "mcp.readResource(" + literal(server) + ", " + literal(uri) +
		"): Promise<{ uri: string; text?: string; blob?: string }[]>;\n"
}

// PromptUsage shows how a script gets a prompt.
func PromptUsage(server, name, description string, arguments []*mcp.PromptArgument) string {
	var members []string
	for _, argument := range arguments {
		if argument != nil {
			members = append(members, literal(argument.Name)+map[bool]string{false: "?"}[argument.Required]+": string")
		}
	}
	return comment(shorten(200)(description), "") + "mcp.getPrompt(" + literal(server) + ", " + literal(name) +
		", args: {" + strings.Join(members, "; ") + "}): Promise<{ messages: { role: string; content: object }[] }>;\n"
}

// InstructionsUsage shows the start of a server's instructions, and how a script gets them whole.
func InstructionsUsage(server, instructions string) string {
	return comment(shorten(800)(instructions), "") + "mcp.getInstructions(" + literal(server) + "): Promise<string>;\n"
}

// Member returns the code that reads a property.
func Member(name string) string {
	if names.Identifier(name) == name && name != "then" && name != "toJSON" {
		return "." + name
	}
	return "[" + literal(name) + "]"
}
