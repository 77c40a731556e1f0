package guest

import (
	"io/fs"
	"testing"
)

func TestPackagesFromWindowsCanBeRun(t *testing.T) {
	for _, test := range []struct {
		system string
		mode   fs.FileMode
		want   uint32
	}{{"windows", 0o444, 0o755}, {"windows", 0o666, 0o755}, {"linux", 0o444, 0o644}, {"darwin", 0o555, 0o755}} {
		if got := packedMode(test.mode, test.system); got != test.want {
			t.Errorf("%o on %s became %o, want %o", test.mode, test.system, got, test.want)
		}
	}
}
