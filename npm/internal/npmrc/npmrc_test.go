package npmrc

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const sample = "; comment\r\n# another\r\n" + `
registry = https://a.example/ ; trailing
//a.example/:_authToken=${TOKEN}
//b.example/:_password="cA==#"
quoted='x;y'
escaped=a\;b\${TOKEN}
unset=${NOPE}|${NOPE?}
flag
ca[]=one
ca[]=two
[section]
registry=ignored
`

func parsed(text string) *Config {
	c, _ := Load([]string{}, []string{"TOKEN=secret"})
	c.parse(text)
	return c
}

func TestSyntax(t *testing.T) {
	want := map[string]string{
		"registry": "https://a.example/", "//a.example/:_authToken": "secret", "//b.example/:_password": "cA==#",
		"quoted": "x;y", "escaped": "a;b${TOKEN}", "unset": "${NOPE}|", "flag": "true", "ca": "one\ntwo",
	}
	if c := parsed(sample); !maps.Equal(c.values, want) || !slices.Equal(c.Variables, []string{"TOKEN"}) {
		t.Errorf("got %q, with secrets in %v", c.values, c.Variables)
	}
}

func TestPrecedence(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{"global": "a=global\nb=global\nc-d=global",
		".npmrc": "b=user\nc-d=user\ncafile=~/ca.pem"} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Load(nil, []string{"HOME=" + home, "npm_config_globalconfig=~/global", "NPM_CONFIG_C_D=env",
		"npm_config_b=", "npm_config_//a.example/:_authToken=x"})
	if got := []string{c.Get("a"), c.Get("b"), c.Get("c-d"), c.Path("cafile")}; err != nil ||
		!slices.Equal(got, []string{"global", "user", "env", filepath.Join(home, "ca.pem")}) {
		t.Errorf("got %v, %v", got, err)
	}
	if !slices.Equal(c.Variables, []string{"npm_config_//a.example/:_authToken"}) {
		t.Errorf("the secret variables are %v", c.Variables)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-8 with a mark": "\ufeffa=b\r\n", "UTF-16": "\xff\xfea\x00=\x00b\x00\r\x00\n\x00",
	} {
		file := filepath.Join(t.TempDir(), "npmrc")
		_ = os.WriteFile(file, []byte(saved), 0o600)
		if c, err := Load([]string{file}, nil); err != nil || c.Get("a") != "b" {
			t.Errorf("%s: got %q, %v", name, c.values, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("a=\"\n='\n${=${TOKEN\n\\")
	f.Fuzz(func(t *testing.T, text string) {
		c := parsed(text)
		for key, value := range c.values {
			if strings.Contains(value, "secret") && !strings.Contains(text, "$") && !strings.ContainsAny(text, `s\`) {
				t.Fatalf("%q got a variable that the file does not name", key)
			}
		}
		if c.parse(text); !maps.Equal(c.values, parsed(text).values) {
			t.Fatal("reading a file twice changes its meaning")
		}
	})
}
