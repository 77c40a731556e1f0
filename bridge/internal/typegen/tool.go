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
	return len(list(schema["required"])) > 0 || schema["$ref"] != nil || schema["allOf"] != nil || schema["anyOf"] != nil || schema["oneOf"] != nil
}

func (c *converter) parameter(typ string) string {
	if c.needsArguments() {
		return "args: " + typ
	}
	return "args?: " + typ
}

// A wrapper gives the result's text, parsed if it is JSON. That is usually the structured content
// too, but a server may send other text beside it.
const orText = " | string"

// Signature shows how a script calls a tool, with its descriptions shortened.
func Signature(server string, tool *mcp.Tool) string {
	shorten := func(most int) func(string) string {
		return func(text string) string {
			text = strings.Join(strings.Fields(text), " ")
			if short := fmt.Sprintf("%.*s", most, text); short != text {
				return short + "…"
			}
			return text
		}
	}
	used := namespace{}
	input := newConverter(tool.InputSchema, pascal(tool.Name)+"Input", used, shorten(200))
	parameter, result, aliases := input.parameter(input.rootType()), unknown, input.declarations("")
	if tool.OutputSchema != nil {
		output := newConverter(tool.OutputSchema, pascal(tool.Name)+"Output", used, shorten(200))
		result = output.rootType() + orText
		aliases += output.declarations("")
	}
	return comment(shorten(600)(cmp.Or(tool.Description, tool.Title)), "") +
		"mcp" + member(server) + member(tool.Name) + "(" + parameter + "): Promise<" + result + ">;\n" + aliases
}

func member(name string) string {
	if names.Identifier(name) == name && name != "then" && name != "toJSON" {
		return "." + name
	}
	return "[" + literal(name) + "]"
}

// exportNames returns a distinct name for each tool. One whose name needs no change keeps it.
func exportNames(tools []*mcp.Tool, used namespace) []string {
	// A module that exports then cannot be imported dynamically.
	used["then"], used["default"] = true, true
	exported := make([]string, len(tools))
	for _, unchanged := range [...]bool{true, false} {
		for i, tool := range tools {
			if name := names.Identifier(tool.Name); (name == tool.Name) == unchanged {
				exported[i] = used.claim(name)
			}
		}
	}
	return exported
}

const runtime = `/** Where the calls go. The default is right inside a script; elsewhere, run "jsandbox bridge". */
export const $bridge = { url: "http://localhost:3000", token: "" };

interface $Reply {
  success: boolean;
  error?: string;
  isError?: boolean;
  content?: { type: string; text?: string }[];
  structuredContent?: unknown;
}

async function $call<T>(tool: string, args: unknown): Promise<T> {
  const server = %s;
  const response = await globalThis.fetch($bridge.url + "/call", {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: "Bearer " + $bridge.token },
    body: globalThis.JSON.stringify({ server, tool, args }),
  });
  const reply = (await response.json()) as $Reply;
  const content = reply.content ?? [];
  if (!reply.success || reply.isError) {
    throw new globalThis.Error(reply.error ?? "[" + server + "." + tool + "] " + content.map((block) => block.text ?? "").join("\n"));
  }
  if (content.length === 0) return (reply.structuredContent ?? content) as T;
  const text = content.length === 1 && content[0]?.type === "text" ? content[0].text : undefined;
  if (text === undefined) return content as T;
  try {
    return globalThis.JSON.parse(text) as T;
  } catch {
    return text as T;
  }
}
`

// Module returns a TypeScript module with a typed function for each tool, which calls the HTTP bridge.
func Module(server string, tools []*mcp.Tool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "// The tools of the MCP server %s, as written by jsandbox wrappers.\n\n", literal(server))
	fmt.Fprintf(&text, runtime, literal(server))
	used := namespace{}
	whole := func(text string) string { return text }
	for i, exported := range exportNames(tools, used) {
		tool := tools[i]
		declare := func(schema any, suffix string) *converter {
			c := newConverter(schema, used.claim(pascal(tool.Name)+suffix), used, whole)
			fmt.Fprintf(&text, "\nexport type %s = %s;\n%s", c.name, c.rootType(), c.declarations("export "))
			return c
		}
		input, result := declare(tool.InputSchema, "Input"), unknown
		if tool.OutputSchema != nil {
			result = declare(tool.OutputSchema, "Output").name + orText
		}
		text.WriteString("\n" + comment(cmp.Or(tool.Description, tool.Title), ""))
		function := fmt.Sprintf("(%s): Promise<%s> {\n  return $call(%s, args);\n}\n", input.parameter(input.name), result, literal(tool.Name))
		switch exported {
		case "globalThis", "Promise", "Object", "require", "exports": // TypeScript keeps these for itself.
		default:
			if !names.IsReserved(exported) {
				text.WriteString("export function " + exported + function)
				continue
			}
		}
		fmt.Fprintf(&text, "function $%s%sexport { $%[1]s as %[1]s };\n", exported, function)
	}
	return text.String()
}

// Script returns the JavaScript behind `import … from './<server>-wrappers'`. Each tool is also
// exported in camelCase, where no other tool has that name.
func Script(server string, tools []*mcp.Tool, module bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "const server = globalThis.mcp[%s];\n", literal(server))
	export := func(name string, value string) {
		if module {
			fmt.Fprintf(&text, "const $%s = %s; export { $%[1]s as %[1]s };\n", name, value)
		} else {
			fmt.Fprintf(&text, "Object.defineProperty(exports, %q, { enumerable: true, value: %s });\n", name, value)
		}
	}
	export("default", "server")
	used, spellings := namespace{}, map[string]int{}
	for _, tool := range tools {
		spellings[names.Fold(tool.Name)]++
	}
	for i, exported := range exportNames(tools, used) {
		function := fmt.Sprintf("(args) => server[Symbol.for('jsandbox.call')](%s, args)", literal(tools[i].Name))
		export(exported, function)
		if camel := names.Camel(tools[i].Name); !used[camel] && spellings[names.Fold(tools[i].Name)] == 1 {
			export(used.claim(camel), function)
		}
	}
	return text.String()
}
