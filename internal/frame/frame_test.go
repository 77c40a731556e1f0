package frame

import (
	"bufio"
	"bytes"
	"encoding/json"
	"testing"
)

// Whatever comes first, it is read as a message or refused in one line of JSON, and the next
// line is read intact.
func FuzzLines(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"ping"}`,
		`{"params":{"a":"\"}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}"},"id":"x"}`,
		`]]]{"id":1`, "\ufeff\r", `{"id":[1]}`, "\xff\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const limit = 64
		data = bytes.ReplaceAll(data, []byte("\n"), nil)
		in := bufio.NewReaderSize(bytes.NewReader(append(data, "\nnext"...)), 16)
		line, tooLong, err := ReadLine(in, limit)
		if err != nil || tooLong && len(data) <= limit || !tooLong && len(line) > limit {
			t.Fatalf("got %q, %v, %v", line, tooLong, err)
		}
		if _, ok := Decode(line); !ok {
			if answer := Malformed(line); !json.Valid(answer) || bytes.Contains(answer, []byte("\n")) {
				t.Errorf("the refusal is %q", answer)
			}
		}
		if next, _, err := ReadLine(in, limit); string(next) != "next" {
			t.Errorf("the next line is %q, %v", next, err)
		}
	})
}
