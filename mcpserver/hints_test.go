package mcpserver

import "testing"

func TestHintsNameTheToolOrTheArgumentToUse(t *testing.T) {
	client := newTestClient(t, Options{})
	client.call("run_js_ephemeral", map[string]any{"code": "rows", "container_id": "a"}).
		want("exception", "stateful: true", `ignored them: "container_id"`)
	client.call("run_js_ephemeral", map[string]any{"code": "for (;;);", "timeout_ms": 1}).
		want("timeout", "raise timeout_ms, up to 30000")
	client.run("a b").want("syntax", "\nHint: 1 | a b\n            ^")
	client.call("run_js", map[string]any{"code": "1", "container_id": "default"}).
		want("not_found", "with sandbox_initialize")
	client.call("sandbox_initialize", map[string]any{"stateful": "yes"}).want("invalid_input", "must be a boolean")
}
