package jsandbox_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/jsandbox/jsandbox"
)

func TestLargeIntegersCrossExactly(t *testing.T) {
	const large = int64(1<<62 + 1)
	result := run(t, jsandbox.Job{
		Input: map[string]any{"id": large, "small": int64(5), "float": 1e20},
		Functions: map[string]jsandbox.Function{"next": func(_ context.Context, args []json.RawMessage) (any, error) {
			var id int64
			err := json.Unmarshal(args[0], &id)
			return []int64{id + 1}, err
		}},
		Code: `console.log(input.id, input.small, input.float, await next(input.id), await next(1))`,
	})
	const want = "4611686018427387905n 5 100000000000000000000 [ 4611686018427387906n ] [ 2 ]\n"
	if result.Stdout != want {
		t.Errorf("%q, %v", result.Stdout, result.Error)
	}
}

func TestAValueKeepsWhatJSONWouldDrop(t *testing.T) {
	result := run(t, jsandbox.Job{Code: `[new Map([['a', new Set([1])]]), new Map([[1, 2]]), new TypeError('b'),
		Promise.resolve(3), 4n]`})
	if want := `[{"a":[1]},[[1,2]],{"name":"TypeError","message":"b"},3,"4"]`; string(result.Value) != want {
		t.Errorf("%s, %v", result.Value, result.Error)
	}
}
