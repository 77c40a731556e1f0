package programs

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/jsandbox/jsandbox/internal/deps"
)

func FuzzManifest(f *testing.F) {
	f.Add([]byte("\ufeff{\r\n\t\"b\": \"x && y\",\r\n\t\"a\": {\"c\": [1e400]}, \"b\": null}"))
	f.Add([]byte(`{"dependencies": {"a": {"version": "1.0.0", "dependencies": {"b": {"version": "2"}}}}}`))
	f.Add([]byte(`{"packages": {"": {}, "node_modules/": {"version": "1"}}} trailing`))
	f.Fuzz(func(t *testing.T, text []byte) {
		_, _ = deps.ParseLock(text)
		parsed, err := parseObject(text)
		if err != nil || nesting(text) > 64 {
			return
		}
		again, err := parseObject(format(parsed, text))
		if err != nil || !reflect.DeepEqual(encode(again), encode(parsed)) {
			t.Fatalf("%q became %q: %v", text, format(parsed, text), err)
		}
		names := []string{"a", "b"}
		if got := fieldAt(withField(parsed, names, json.RawMessage("7")), names); string(got) != "7" {
			t.Errorf("a field that was set holds %q", got)
		}
	})
}
