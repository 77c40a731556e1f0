package typegen

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/job"
)

const orderSchema = `{
	"type": "object", "required": ["lines", "content-type"],
	"properties": {
		"lines": {"type": "array", "items": {"$ref": "#/$defs/line"}, "description": "Ends */ here\n\"quoted\""},
		"content-type": {"enum": ["a\"b", 1, null]},
		"__proto__": {"type": ["string", "null"]},
		"at": {"prefixItems": [{"type": "number"}, {"const": "x"}], "minItems": 1, "items": false},
		"size": {"type": "integer", "default": 5, "maximum": 9007199254740991},
		"tags": {"additionalProperties": {"anyOf": [{"type": "boolean"}, {"type": "array", "items": {"type":
			["string", "number"]}}]}}
	},
	"$defs": {"line": {"allOf": [{"properties": {"parts": {"items": {"$ref": "#/$defs/line"}}}}, {"properties":
		{"n": {"type": "number"}}, "required": ["n"]}]}}
}`

func order() *mcp.Tool {
	return &mcp.Tool{
		Name: "place-order", Description: "Places an order.", InputSchema: json.RawMessage(orderSchema),
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(true)},
		OutputSchema: json.RawMessage(`{"type": "object", "properties": {"id": {"type": "string"}}, "required": ` +
			`["id"]}`),
	}
}

func TestSignature(t *testing.T) {
	const want = `/** [destructive] Places an order. */
mcp.shop["place-order"](args: {
  /** Ends *\/ here "quoted" */
  lines: PlaceOrderInputLine[];
  "content-type": "a\"b" | 1 | null;
  __proto__?: string | null;
  at?: [number, "x"?];
  /** @default 5 */
  size?: number;
  tags?: { [key: string]: boolean | (string | number)[] };
}): Promise<{
  id: string;
}>;
type PlaceOrderInputLine = ({
  parts?: PlaceOrderInputLine[];
} & {
  n: number;
});
`
	if got := Signature("shop", order()); got != want {
		t.Errorf("got:\n%s", got)
	}
}

var oddSchemas = []string{
	orderSchema, `null`, `true`, `[]`, `{"type": 5, "properties": 1, "required": [1, "a"], "enum": []}`,
	`{"$ref": "#"}`, `{"properties": {"next": {"$ref": "#"}}, "additionalProperties": {"type": "string"}}`,
	`{"properties": {"a": {"$ref": "#/definitions/a"}}, "definitions": {"a": {"anyOf": [{"$ref": ` +
		`"#/definitions/b"}]}, "b": {"$ref": "#/definitions/a"}}}`,
	`{"properties": {"a": {"$ref": "https://example.com/x"}, "b": {"$ref": "#/properties/a~1b"}, "a/b": false, "": ` +
		`{"const": {"a": [1e30, -1]}}, "new": {}}}`,
	`{"properties": {"j": {"$ref": "#/$defs/*~1"}}, "$defs": {"*/": {"oneOf": [{"type": "null"}, {"items": ` +
		`[{"$ref": "#/$defs/*~1"}]}, {"additionalProperties": {"$ref": "#/$defs/*~1"}}]}}}`,
	strings.Repeat(`{"items": `, 500) + "{}" + strings.Repeat("}", 500),
}

var oddNames = []string{
	"delete", "default", "then", "fetch", "JSON", "Promise", "globalThis", "undefined", "__proto__", "get-item",
	"get_item", "getItem",
	"2fa", "", "日本", "*/ \"'`${x}\u2028", "$call",
}

func oddTools() []*mcp.Tool {
	tools := []*mcp.Tool{order()}
	for i, name := range oddNames {
		schema := json.RawMessage(oddSchemas[i%len(oddSchemas)])
		tools = append(tools,
			&mcp.Tool{Name: name, Description: name + "\n/ *" + name, InputSchema: schema, OutputSchema: schema})
	}
	return tools
}

func TestModulesPassTheStrictCompiler(t *testing.T) {
	tsc, _ := filepath.Abs("../../../assets/node_modules/.bin/tsc")
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("it needs tsc, from npm ci in assets: set JSANDBOX_TEST_ALL=1")
	}
	const use = `import { place_order, delete as remove } from "./shop";
		const placed = await place_order({ lines: [{ n: 1, parts: [{ n: 2 }] }], "content-type": null, at: [1] });
		export const id: string = placed.id + (await place_order.text({ lines: [], "content-type": 1 }));
		// @ts-expect-error
		await place_order({ lines: [{ parts: [] }], "content-type": null });
		// @ts-expect-error
		await remove();`
	cmd := exec.Command(tsc, "--strict", "--noEmit", "--target", "es2022", "--module", "preserve", "use.ts")
	cmd.Dir = t.TempDir()
	for name, text := range map[string]string{"shop.ts": Module("*/\n\"mcp", oddTools()), "use.ts": use} {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("tsc: %v\n%s", err, said)
	}
}

func TestReferencesThatDoubleStaySmall(t *testing.T) {
	definitions := `"d60": {"type": "string"}`
	for i := range 60 {
		definitions += fmt.Sprintf(`, "d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}], `+
			`"type": "string"}`, i, i+1)
	}
	tool := &mcp.Tool{Name: "a", InputSchema: json.RawMessage(`{"$ref": "#/$defs/d0", "$defs": {` + definitions + `}}`)}
	if size := len(Signature("s", tool)); size > 100<<10 {
		t.Errorf("the signature has %d bytes", size)
	}
}

// FuzzModule checks that whatever an upstream says stays text: the code parses, and no call of
// require gets out of a string or a comment.
func FuzzModule(f *testing.F) {
	for i, name := range oddNames {
		f.Add(name, name+"*/ require('x') /*", oddSchemas[i%len(oddSchemas)])
	}
	f.Fuzz(func(t *testing.T, name, description, schema string) {
		tools := []*mcp.Tool{{Name: name, Description: description, InputSchema: json.RawMessage(schema),
			OutputSchema: json.RawMessage(schema)}}
		for _, code := range []string{Module(name, tools), Script(name, tools, true), Script(name, tools, false)} {
			program, err := source.Prepare(code, source.Options{Value: job.IgnoreValue})
			if failed, ok := err.(*job.Error); ok && failed.Code == job.CodeLimit {
				return
			}
			if err != nil || program.UsesRequire {
				t.Fatalf("%v in:\n%s", err, code)
			}
		}
	})
}
