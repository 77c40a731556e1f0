package npmrc

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Debian and Homebrew move the global file by an npmrc inside npm's own package.
func TestTheBuiltInFileMovesTheGlobalOne(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the layout is Unix's")
	}
	root := t.TempDir()
	in := func(name string) string { return filepath.Join(root, name) }
	err := cmp.Or(
		os.MkdirAll(in("npm/bin"), 0o700), os.WriteFile(in("npm/bin/npm-cli.js"), nil, 0o700),
		os.Symlink(in("npm/bin/npm-cli.js"), in("npm/npm")),
		os.WriteFile(in("npm/npmrc"), []byte("globalconfig="+in("global")), 0o600),
		os.WriteFile(in("global"), []byte("tag=global\nbefore=2020-01-01"), 0o600),
		os.WriteFile(in(".npmrc"), []byte("tag=user"), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	config, err := Load(nil, []string{"HOME=" + root, "PATH=" + in("npm")})
	if err != nil || config.Get("tag") != "user" || config.Get("before") != "2020-01-01" {
		t.Errorf("got %v from %v: %v", config.values, config.Files, err)
	}
}
