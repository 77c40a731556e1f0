package resolve

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/npm/internal/registry"
)

const sampleVersions = "0.0.1 0.0.2 0.1.0 1.0.0-rc.1 1.0.0 1.2.0 1.2.3-beta.2 1.2.3 1.3.0 2.0.0-0 2.0.0 2.1.0 3.0.0"

// The expectations were recorded from the semver package that npm uses, in its loose mode.
func TestRangesAgreeWithNpm(t *testing.T) {
	for text, want := range map[string]string{
		"x":                       "0.0.1 0.0.2 0.1.0 1.0.0 1.2.0 1.2.3 1.3.0 2.0.0 2.1.0 3.0.0",
		"1":                       "1.0.0 1.2.0 1.2.3 1.3.0",
		"1.x":                     "1.0.0 1.2.0 1.2.3 1.3.0",
		"1.2.*":                   "1.2.0 1.2.3",
		"1.X.X":                   "1.0.0 1.2.0 1.2.3 1.3.0",
		"~1":                      "1.0.0 1.2.0 1.2.3 1.3.0",
		"~1.2":                    "1.2.0 1.2.3",
		"~> 1.2":                  "1.2.0 1.2.3",
		"^0.0.1":                  "0.0.1",
		"^0.0":                    "0.0.1 0.0.2",
		"^0":                      "0.0.1 0.0.2 0.1.0",
		"^0.x":                    "0.0.1 0.0.2 0.1.0",
		"^ 1.2.0":                 "1.2.0 1.2.3 1.3.0",
		"^1.2.3-beta.1":           "1.2.3-beta.2 1.2.3 1.3.0",
		"~1.2.3-beta.1":           "1.2.3-beta.2 1.2.3",
		">1":                      "2.0.0 2.1.0 3.0.0",
		">1.2":                    "1.3.0 2.0.0 2.1.0 3.0.0",
		"<=1.2":                   "0.0.1 0.0.2 0.1.0 1.0.0 1.2.0 1.2.3",
		"<2":                      "0.0.1 0.0.2 0.1.0 1.0.0 1.2.0 1.2.3 1.3.0",
		">= 1.0.0 < 2":            "1.0.0 1.2.0 1.2.3 1.3.0",
		"1.0.0 - 2":               "1.0.0 1.2.0 1.2.3 1.3.0 2.0.0 2.1.0",
		"1.2 - 2.0.0":             "1.2.0 1.2.3 1.3.0 2.0.0",
		"v1.2.3":                  "1.2.3",
		"=v1.2.3":                 "1.2.3",
		"1.2.3+build":             "1.2.3",
		"^1||^3":                  "1.0.0 1.2.0 1.2.3 1.3.0 3.0.0",
		"1 || >=2.0.0-0":          "1.0.0 1.2.0 1.2.3 1.3.0 2.0.0-0 2.0.0 2.1.0 3.0.0",
		"^1.0.0-0 || ^2.0.0-0":    "1.0.0-rc.1 1.0.0 1.2.0 1.2.3 1.3.0 2.0.0-0 2.0.0 2.1.0",
		">=1.0.0-rc.1":            "1.0.0-rc.1 1.0.0 1.2.0 1.2.3 1.3.0 2.0.0 2.1.0 3.0.0",
		">=1.0.0-0 <2.0.0":        "1.0.0-rc.1 1.0.0 1.2.0 1.2.3 1.3.0",
		"^1.0.0 || ^1.2.3-beta.1": "1.0.0 1.2.0 1.2.3-beta.2 1.2.3 1.3.0",
		"<2.0.0-1":                "0.0.1 0.0.2 0.1.0 1.0.0 1.2.0 1.2.3 1.3.0 2.0.0-0",
		">=0.0.0-0":               "0.0.1 0.0.2 0.1.0 1.0.0 1.2.0 1.2.3 1.3.0 2.0.0 2.1.0 3.0.0",
		">=*":                     "0.0.1 0.0.2 0.1.0 1.0.0 1.2.0 1.2.3 1.3.0 2.0.0 2.1.0 3.0.0",
		">2 <1":                   "",
		"1.0.0 ||":                "0.0.1 0.0.2 0.1.0 1.0.0 1.2.0 1.2.3 1.3.0 2.0.0 2.1.0 3.0.0",
		"^v1.2":                   "1.2.0 1.2.3 1.3.0",
		">=1.x":                   "1.0.0 1.2.0 1.2.3 1.3.0 2.0.0 2.1.0 3.0.0",
		"2.x || 1.0.0-rc.1":       "1.0.0-rc.1 2.0.0 2.1.0",
		"* || ^1.2.3-beta":        "0.0.1 0.0.2 0.1.0 1.0.0 1.2.0 1.2.3 1.3.0 2.0.0 2.1.0 3.0.0",
		">=1.0.0 || insiders":     "1.0.0 1.2.0 1.2.3 1.3.0 2.0.0 2.1.0 3.0.0",
		"01.2.3":                  "1.2.3",
	} {
		var got []string
		if versions := parseRange(text); versions != nil {
			for version := range strings.FieldsSeq(sampleVersions) {
				if versions.has(version) {
					got = append(got, version)
				}
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q takes %v, want %s", text, got, want)
		}
	}
}

func FuzzPick(f *testing.F) {
	f.Add("a", "^1.0.0 || 2.x",
		`{"dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"engines":["node"],"os":"linux",`+
			`"dependencies":{"b":1}}}}`)
	f.Add("@s/a", "npm:b@next", `{"dist-tags":null,"versions":{"x":null},"time":{"unpublished":{}}}`)
	f.Fuzz(func(t *testing.T, name, text, document string) {
		spec, err := ParseSpec(name, text)
		if err != nil {
			return
		}
		if !fs.ValidPath(name) || !fs.ValidPath(spec.Name) || strings.Count(name, "/") > 1 {
			t.Fatalf("%q or %q is no safe path", name, spec.Name)
		}
		p, err := registry.ParsePackument(spec.Name, []byte(document))
		if err != nil {
			return
		}
		if m, err := (Rules{}).Pick(p, spec); err == nil {
			if edgesOf(m, false); !spec.Accepts(m.Name, m.Version) {
				t.Fatalf("%q chose %q", text, m.Version)
			}
		}
	})
}
