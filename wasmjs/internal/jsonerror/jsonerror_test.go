package jsonerror

import (
	"encoding/json"
	"testing"
)

func FuzzFind(f *testing.F) {
	for _, seed := range []string{"", `{"a":[1,-2.5e+3,true,null,"\u00e9\n"],"b":{}}`, "[1,\r\n]", `"\x"`, "01",
		"tru", "{} x"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		const deepestInGo = 10_000
		found := Find(Units{Bytes: text})
		if len(text) < deepestInGo && (found == nil) != json.Valid(text) {
			t.Errorf("%q: got %+v", text, found)
		}
		if found != nil && (found.Position > len(text) || found.Column > found.Position+1) {
			t.Errorf("%q: %+v is outside it", text, found)
		}
		Find(Units{Bytes: text, Wide: true})
	})
}
