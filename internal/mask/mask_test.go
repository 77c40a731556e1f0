package mask

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func sample() *Masker {
	m := &Masker{}
	m.Add(`s3"cr/et`)
	m.Add("tok-12345-tok")
	m.Add("12345678")
	m.AddBetween("PASSWORD=", "postgres", "")
	return m
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		`a s3"cr/et b`:                   "a [redacted] b",
		`{"a":"s3\"cr/et"}`:              `{"a":"[redacted]"}`,
		"?key=s3%22cr%2Fet":              "?key=[redacted]",
		"PASSWORD=postgres, postgres:16": "PASSWORD=[redacted], postgres:16",
	} {
		if got := sample().Text(text); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
	if got := (*Masker)(nil).Text("a"); got != "a" {
		t.Errorf("a nil masker gives %q", got)
	}
}

// The texts are what Node prints.
func TestASecretIsMaskedAsAScriptPrintsIt(t *testing.T) {
	const first, second = "MC4CAQAwBQYDK2VwBCIEIA", "n0tARealKey+0123456789/="
	m := &Masker{}
	m.Add(`p\a"ss w*rd!`)
	m.Add("-----BEGIN KEY-----\n" + first + "\n" + second + "\n-----END KEY-----\n")
	for text, want := range map[string]string{
		`{ a: 'p\\a"ss w*rd!' }`: "{ a: '[redacted]' }",
		`?a=p%5Ca%22ss+w*rd%21`:  "?a=[redacted]",
		`?a=p%5Ca%22ss%20w*rd!`:  "?a=[redacted]",
		`'-----BEGIN KEY-----\n' +` + "\n'" + first + `\n' +` + "\n'" + second + `\n'`: `'-----BEGIN KEY-----\n' +` +
			"\n'[redacted]\\n' +\n'[redacted]\\n'",
	} {
		if got := m.Text(text); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestJSONStaysValidAndInOrder(t *testing.T) {
	got := sample().JSON([]byte(`{"z":12345678,"a":["\u00733\"cr\/et","\\"]}`))
	if want := `{"z":12345678,"a":["[redacted]","\\"]}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestAStreamIsMaskedHoweverItIsSplit(t *testing.T) {
	random, m := rand.New(rand.NewPCG(1, 2)), sample()
	pieces := []string{`s3"cr/et`, "tok-12345-tok", "tok-", "1234", "PASSWORD=", "postgres", " ", "s"}
	for range 2000 {
		var text string
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		var out strings.Builder
		w := m.Writer(&out)
		for rest := text; rest != ""; {
			n := 1 + random.IntN(len(rest))
			_, _ = w.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		if err := w.Flush(); err != nil || out.String() != m.Text(text) {
			t.Fatalf("%q\n got: %q\nwant: %q", text, out.String(), m.Text(text))
		}
	}
}
