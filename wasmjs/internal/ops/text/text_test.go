package text

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// decodeBase64 gives the encoder its text in pieces of the given size.
func decodeBase64(text []byte, size int) (data []byte) {
	for e := (encoder{encoding: encBase64}); len(text) > 0 && !e.ended; {
		piece := text[:min(size, len(text))]
		text = text[len(piece):]
		data = e.encode(data, units.String{Bytes: piece}, len(text) == 0)
	}
	return data
}

func FuzzBase64(f *testing.F) {
	for _, seed := range []string{"", "YQ==YQ==", "a-_ b\n", "Y", "YWJj\r\nZGVm\r\nZw==", "YWJjZA=\n=YWJj", "\xff=="} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := decodeBase64(data, len(data)); len(got) > len(data)*3/4 {
			t.Errorf("%q decodes to %d bytes", data, len(got))
		}
		for size := 1; size < 10; size++ {
			if got, want := decodeBase64(data, size), decodeBase64(data, len(data)); !bytes.Equal(got, want) {
				t.Errorf("%q in pieces of %d decodes to %q, not %q", data, size, got, want)
			}
		}
		for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			if got := decodeBase64(alphabet.AppendEncode(nil, data), 5); !bytes.Equal(got, data) {
				t.Errorf("%q comes back as %q", data, got)
			}
		}
	})
}

// Where a stream is cut must not change what valid input decodes to.
func FuzzDecodeCharset(f *testing.F) {
	for _, seed := range []string{"a€😀", "\x93\xfa\x96\x7b", "\x1b$BF|K\\\x1b(B", "\x3d\xd8\x00\xde", "\xf0\x9f",
		"\x1b$B0\x1b00", "\x1b$BF|\nF|"} {
		f.Add([]byte(seed), uint(len(seed)/2))
	}
	f.Fuzz(func(t *testing.T, data []byte, at uint) {
		cut := at % uint(len(data)+1)
		for _, name := range []string{"utf-8", "utf-16le", "windows-1252", "shift_jis", "gbk", "big5", "iso-2022-jp"} {
			decode := func(data []byte, resumed, final bool) decoded {
				result, err := decodeCharset(name, data, resumed, final)
				if err != nil || !utf8.ValidString(result.text) {
					t.Fatalf("%s: %q gives %q, %v", name, data, result.text, err)
				}
				return result
			}
			whole, first := decode(data, false, true), decode(data[:cut], false, false)
			rest := decode(append(bytes.Clone(first.carry), data[cut:]...), true, true)
			if whole.valid && first.text+rest.text != whole.text {
				t.Errorf("%s: %q cut at %d gives %q, not %q", name, data, cut, first.text+rest.text, whole.text)
			}
		}
	})
}

// The wanted texts are Node's.
func TestISO2022JP(t *testing.T) {
	t.Parallel()
	for input, want := range map[string]string{
		"\x1b$BF|K\\\x1b(Ba":  "日本a",
		"\x1b(J\\~":           "¥‾",
		"\x1b(I1\n1":          "ｱ\n1",
		"\x1b$BF|\r\nF|":      "日\r\nF|",
		"\x1b$B0\x1b00":       "\ufffd\ufffd旭",
		"\x1b$B0\x1b(Ba":      "\ufffda",
		"\x1b$B0 F|":          "\ufffd日",
		"\x1b$B F|":           "\ufffd日",
		"\x1b$B0\xa1F|":       "\ufffd日",
		"\x1b$B0":             "\ufffd",
		"\x1b$(D0!":           "\ufffd0!",
		"a\x1b$B\x1b(Bb":      "a\ufffdb",
		"\x1b$B\x1b(Bb":       "\ufffdb",
		"\x1b(B\x1b(B\x1b(Bb": "\ufffdb",
		"a\x0eb":              "a\ufffdb",
	} {
		got := decodeISO2022JP([]byte(input), false, true)
		if got.text != want || got.valid == strings.Contains(want, "\ufffd") {
			t.Errorf("%q gives %q, valid %v; want %q", input, got.text, got.valid, want)
		}
		for cut := 0; cut <= len(input); cut++ {
			first := decodeISO2022JP([]byte(input[:cut]), false, false)
			rest := decodeISO2022JP(append(first.carry, input[cut:]...), true, true)
			if text := first.text + rest.text; text != want {
				t.Errorf("%q cut at %d gives %q, want %q", input, cut, text, want)
			}
		}
	}
}

var errSpent = errors.New("the limit is spent")

// testMeter fails at a given call of Burn, as a deadline would.
type testMeter struct{ burns, memory int64 }

func (m *testMeter) Burn(int64) error {
	if m.burns--; m.burns < 0 {
		return errSpent
	}
	return nil
}

func (m *testMeter) Reserve(size int64) error {
	if m.memory -= size; m.memory < 0 {
		return errSpent
	}
	return nil
}

func (*testMeter) Release(int64) {}

func TestLongInputIsDecodedInPieces(t *testing.T) {
	t.Parallel()
	// Each unit's length is odd, so that the pieces end at different places in it.
	for name, unit := range map[string]string{
		"utf-8": "a€😀\xf0\x9f\xff", "utf-16le": "\x3d\xd8\x00\xde\x61", "windows-1252": "a\x80\x81",
		"shift_jis": "\x93\xfa\x96\x7b\xb1", "gbk": "\x81\x30\x81\x30\x80", "iso-2022-jp": "\x1b$BF|K\\\x1b(Ba",
	} {
		data := bytes.Repeat([]byte(unit), units.PieceSize)
		decode := func(meter testMeter, final bool) (decoded, error) {
			return decodeInPieces(&hostcall.Call{Job: &hostcall.Job{Meter: &meter}}, name, data, false, final)
		}
		for _, final := range []bool{true, false} {
			want, _ := decodeCharset(name, data, false, final)
			got, err := decode(testMeter{burns: 1000, memory: 1 << 30}, final)
			if err != nil || got.text != want.text || got.valid != want.valid || !bytes.Equal(got.carry, want.carry) {
				t.Errorf("%s, final %v: got %d bytes, want %d; error %v", name, final, len(got.text), len(want.text),
					err)
			}
		}
		if _, err := decode(testMeter{burns: 2, memory: 1 << 30}, true); !errors.Is(err, errSpent) {
			t.Errorf("%s went on past the deadline: %v", name, err)
		}
	}
	invalid := bytes.Repeat([]byte{0xff}, 4*units.PieceSize)
	call := &hostcall.Call{Job: &hostcall.Job{Meter: &testMeter{burns: 100, memory: 3 * int64(len(invalid))}}}
	if _, err := decodeInPieces(call, "utf-8", invalid, false, true); !errors.Is(err, errSpent) {
		t.Errorf("the text outgrew the memory limit: %v", err)
	}
}
