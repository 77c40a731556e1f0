package configfile

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// outline shows a tree with the line of each key.
func outline(v Value) string {
	var members []string
	for _, member := range v.Members {
		if v.Kind == Object {
			members = append(members, fmt.Sprintf("%s@%d=%s", member.Key, member.Line, outline(member)))
		} else {
			members = append(members, outline(member))
		}
	}
	joined := strings.Join(members, " ")
	return map[Kind]string{
		Absent: "null", String: "'" + v.Text + "'", Number: v.Text, Bool: v.Text,
		List: "[" + joined + "]", Object: "{" + joined + "}",
	}[v.Kind]
}

var samples = map[string]string{
	".json": "{ // ours\n\"z\": {\n\"b\": \"é//\",\n\"a\": [1.5, true,], },\n\"y\": 7 } // end",
	".yaml": "# ours\nz:\n  b: é//\n  a: [1.5, True]\ny: 7",
	".toml": "# ours\n[z]\nb = 'é//'\na = [1.5, true]\n",
}

func TestEveryFormatKeepsOrderAndLinesInEveryEncoding(t *testing.T) {
	encodings := map[string]func(string) (string, error){
		"plain":    func(text string) (string, error) { return text, nil },
		"CRLF":     func(text string) (string, error) { return strings.ReplaceAll(text, "\n", "\r\n"), nil },
		"BOM":      unicode.UTF8BOM.NewEncoder().String,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
	}
	for extension, text := range samples {
		want := "{z@2={b@3='é//' a@4=[1.5 true]} y@5=7}"
		if extension == ".toml" {
			want = strings.Replace(want, " y@5=7", "", 1)
		}
		for encoding, encode := range encodings {
			data, _ := encode(text)
			for _, name := range []string{"file" + strings.ToUpper(extension), "file"} {
				if root, err := Parse(name, []byte(data)); err != nil || outline(root) != want {
					t.Errorf("%s as %s in %s: %s, %v", extension, name, encoding, outline(root), err)
				}
			}
		}
	}
}

func TestAnEmptyFileHasNoMembers(t *testing.T) {
	for name, text := range map[string]string{"a.json": " // none", "a.yaml": "# none", "a.toml": "", "a": "\n"} {
		if root, err := Parse(name, []byte(text)); err != nil || root.Members != nil {
			t.Errorf("%s: %s, %v", name, outline(root), err)
		}
	}
}

func TestErrorsNameTheCauseAndQuoteNoValue(t *testing.T) {
	latin1, _ := charmap.Windows1252.NewEncoder().String("// café\n{\"a\":\n\"données\"}")
	unmarked, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String("a: 1")
	for _, c := range [][3]string{
		{"a.json", "{\n\"a\": \"C:\\Users\\hunter2\"}", `line 2, column 6: a string has a line break or a bad escape`},
		{"a.json", "{\"a\": hunter2}", "line 1, column 7: expected a number"},
		{"a.json", "```json\n{}\n```", "line 1, column 1: invalid character '`'"},
		{"a.yaml", "```yaml\na: 1\n```", "Markdown fence"},
		{"a.yaml", "a:\u00a01\nb: 2", "no-break spaces"},
		{"a.json", "\n[]", "line 2: the file must hold an object"},
		{"a.json", latin1, "line 3: the file is not UTF-8"},
		{"a.yaml", unmarked, "save it as UTF-8"},
		{"a.yaml", "a: 1\na: 2", `"a" already defined`},
		{"a.yaml", "a: &a [*a]", "contains itself"},
		{"a.toml", "a = 1\nb = ", "line 2: it is not valid TOML"},
		{".env", "hunter2 x", "lines of NAME=value"},
	} {
		_, err := Parse(c[0], []byte(c[1]))
		if err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q\n got: %v\nwant: %s", c[1], err, c[2])
		}
	}
}

func TestExpandHome(t *testing.T) {
	t.Setenv("HOME", "/home/a")
	t.Setenv("USERPROFILE", "/home/a")
	for path, want := range map[string]string{
		"~": "/home/a", "~/b": "/home/a/b", "$HOME/b": "/home/a/b", "${HOME}/b": "/home/a/b",
		"%USERPROFILE%/b": "/home/a/b", "~b": "~b", "$HOMELY": "$HOMELY", "b/~": "b/~",
	} {
		if got, err := ExpandHome(path); got != want || err != nil {
			t.Errorf("%s: got %s, %v", path, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for extension, text := range samples {
		f.Add(extension, text)
	}
	f.Fuzz(func(t *testing.T, extension, text string) {
		if root, err := Parse("file"+extension, []byte(text)); err == nil && root.Present() && root.Kind != Object {
			t.Errorf("the root is %s", outline(root))
		}
	})
}
