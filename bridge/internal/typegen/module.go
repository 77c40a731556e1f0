package typegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge/internal/names"
)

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

/** Where the reply has strings that stand for BigInts. */
type $Places = true | { [key: string]: $Places };

function $restore(value: unknown, places: $Places | undefined): unknown {
  if (places === true) return globalThis.BigInt(value as string);
  const members = value as { [key: string]: unknown };
  for (const [key, within] of globalThis.Object.entries(places ?? {})) members[key] = $restore(members[key], within);
  return value;
}

function $stringify(value: unknown): string {
  const mark = "bigint" + globalThis.Math.random().toString().slice(2) + ":";
  const json = globalThis.JSON.stringify(value, (_, member) => (typeof member === "bigint" ? mark + member : member));
  return json.replace(new globalThis.RegExp('"' + mark + '(-?[0-9]+)"', "g"), "$1");
}

async function $call<T>(tool: string, args: unknown, want: "data" | "text"): Promise<T> {
  const response = await globalThis.fetch($bridge.url + "/call", {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: "Bearer " + $bridge.token },
    body: $stringify({ server: %s, tool, args, want }),
  });
  const reply = (await response.json()) as { error?: string; value?: unknown; bigints?: $Places };
  if (!response.ok) throw new globalThis.Error(reply.error);
  return $restore(reply.value, reply.bigints) as T;
}
`

var keptByTypeScript = []string{"globalThis", "Promise", "Object", "require", "exports", "undefined"}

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
		input, result := declare(tool.InputSchema, "Input"), textOrJSON
		if tool.OutputSchema != nil {
			result = declare(tool.OutputSchema, "Output").name
		}
		local, keyword := exported, "export function"
		if names.IsReserved(exported) || slices.Contains(keptByTypeScript, exported) {
			local, keyword = "$_"+exported, "function"
		}
		parameter, name := input.parameter(input.name), literal(tool.Name)
		fmt.Fprintf(&text, "\n%s%s %s(%s): Promise<%s> {\n  return $call(%s, args, \"data\");\n}\n",
			toolComment(tool, whole), keyword, local, parameter, result, name)
		fmt.Fprintf(&text, "%s.text = (%s): Promise<string> => $call(%s, args, \"text\");\n", local, parameter, name)
		if local != exported {
			fmt.Fprintf(&text, "export { %s as %s };\n", local, exported)
		}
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
		function := fmt.Sprintf("server[Symbol.for('jsandbox.wrapper')](%s)", literal(tools[i].Name))
		export(exported, function)
		if camel := names.Camel(tools[i].Name); !used[camel] && spellings[names.Fold(tools[i].Name)] == 1 {
			export(used.claim(camel), function)
		}
	}
	return text.String()
}
