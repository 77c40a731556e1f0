package modules

import (
	"slices"
	"strings"
	"testing"
)

func TestScanExports(t *testing.T) {
	for code, want := range map[string]string{
		`exports.a = 1; module.exports.b = 2; exports["c d"] = 3; x.exports.no = 4`: "a,b,c d|",
		`exports.same == 1`: "|",
		`module.exports = { a, b: c, "d": e, f: 1 + 2, g }`: "a,b,d|",

		`module.exports = { ...require("./x"), y }`:                                                            "y|./x",
		`if (p) module.exports = require("./a"); else module.exports = require("./b")`:                         "|./b",
		`Object.defineProperty(exports, "v", { enumerable: true, get: function () { return m.v; } })`:          "v|",
		`Object.defineProperty(exports, "w", { get() { return m.w }, set(w) {} })`:                             "|",
		`Object.defineProperty(exports, "c", { get() { return call() } })`:                                     "|",
		`tslib.__exportStar(require("./s"), exports)`:                                                          "|./s",
		`var _m = require("m"); Object.keys(_m).forEach(function (key) { exports[key] = _m[key]; })`:           "|m",
		"const r = /exports.x = '/; // exports.y = 1\nconst s = `${a / 2} exports.z = 1`; exports.real = r, s": "real|",
	} {
		found, _ := ScanExports([]byte(code), nil)
		if got := strings.Join(found.Names, ",") + "|" + strings.Join(found.Reexports, ","); got != want {
			t.Errorf("%s\ngot %s, want %s", code, got, want)
		}
	}
}

func FuzzScanners(f *testing.F) {
	f.Add(`export const [a, {b: [c]}] = d; module.exports = { ...require("x") }`)
	f.Add(`{"exports": {".": [{"import": "./a"}, null]}, "imports": 3}`)
	f.Add("a #")
	f.Fuzz(func(t *testing.T, text string) {
		if found, err := ScanExports([]byte(text), nil); err != nil || !slices.IsSorted(found.Names) {
			t.Errorf("got %v, %v", found, err)
		}
		_, _ = parseManifest("/p", []byte(text))
	})
}

func TestExportsAreFoundAcrossBatches(t *testing.T) {
	for padding := 2*batch - 5; padding <= 2*batch; padding++ {
		found, err := ScanExports([]byte(strings.Repeat(";", padding)+"exports.late = 1"), nil)
		if err != nil || !slices.Equal(found.Names, []string{"late"}) {
			t.Errorf("after %d tokens: got %v, %v", padding, found.Names, err)
		}
	}
}
