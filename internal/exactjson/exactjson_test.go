package exactjson

import (
	"encoding/json"
	"testing"
)

var cases = []struct {
	data, value, bigInts string
	lossless             bool
}{
	{`725000000000000001`, `"725000000000000001"`, `true`, true},
	{`[9007199254740991, -9007199254740992]`, `[9007199254740991, "-9007199254740992"]`, `{"1":true}`, true},
	{
		`{"a":[],"b\"":[{},{"c":100000000000000000000}],"d":"725000000000000001", "e":725000000000000001}`,
		`{"a":[],"b\"":[{},{"c":"100000000000000000000"}],"d":"725000000000000001", "e":"725000000000000001"}`,
		`{"b\"":{"1":{"c":true}},"e":true}`, true,
	},
	{`[1.10, 0.0, -0, 1E3, 5e-324, 0.10000000000000001, 0.30000000000000004, true, false, null]`, "", "", true},
	{`[{"a": 1}, {"a": {"a": 2}}]`, "", "", true},
	{`{"a": 1, "\u0061": 2}`, "", "", false},
	{`[0.12345678901234567890123]`, "", "", false},
	{`[1234567890123456.7]`, "", "", false},
	{`[1e400]`, "", "", false},
	{`[1e-400]`, "", "", false},
}

func TestEncode(t *testing.T) {
	for _, c := range cases {
		if c.value == "" {
			c.value = c.data
		}
		got, lossless := Encode([]byte(c.data))
		if string(got.JSON) != c.value || string(got.BigInts) != c.bigInts || lossless != c.lossless {
			t.Errorf("%s: got %s, %s, %t", c.data, got.JSON, got.BigInts, lossless)
		}
	}
}

func TestEncodeGoLeavesFloatsAlone(t *testing.T) {
	data, _ := json.Marshal([]any{1e20, 1.2345678901234567e19, int64(1 << 53), int64(1<<53 + 1)})
	if got := EncodeGo(data); string(got.BigInts) != `{"3":true}` {
		t.Errorf("got %s, %s", got.JSON, got.BigInts)
	}
}

func FuzzEncode(f *testing.F) {
	for _, c := range cases {
		f.Add([]byte(c.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if json.Valid(data) {
			if got, _ := Encode(data); !json.Valid(got.JSON) || got.BigInts != nil && !json.Valid(got.BigInts) {
				t.Errorf("got %s, %s", got.JSON, got.BigInts)
			}
		}
	})
}
