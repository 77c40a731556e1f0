package intl

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// dictionary names each language's table, so that the linker leaves out all the others.
func dictionary(lang string) *display.Dictionary {
	return map[string]*display.Dictionary{
		"de": display.German, "en": display.English, "es": display.Spanish, "fr": display.French,
		"it": display.Italian, "ja": display.Japanese, "ko": display.Korean, "nl": display.Dutch,
		"pl": display.Polish, "pt": display.Portuguese, "ru": display.Russian, "sv": display.Swedish,
		"zh": display.Chinese,
	}[lang]
}

// displayName gives the library's name for a language, script or region, or "". The library's data
// is older than Node's, so the guest asks only where the tables of facts have no newer name.
func displayName(c *hostcall.Call) (any, error) {
	names, kind, code := dictionary(name(c, 0)), name(c, 1), name(c, 2)
	if names == nil {
		return "", nil
	}
	switch kind {
	case "language":
		if base, err := language.ParseBase(code); err == nil && base.String() == code {
			return names.Languages().Name(base), nil
		}
	case "script":
		if script, err := language.ParseScript(code); err == nil {
			return names.Scripts().Name(script), nil
		}
	case "region":
		if region, err := language.ParseRegion(code); err == nil && region.String() == code {
			return names.Regions().Name(region), nil
		}
	}
	return "", nil
}

// likelySubtags gives the script and the region that a tag most likely means.
func likelySubtags(c *hostcall.Call) (any, error) {
	tag := language.Raw.Make(name(c, 0))
	script, _ := tag.Script()
	region, _ := tag.Region()
	return []string{script.String(), region.String()}, nil
}
