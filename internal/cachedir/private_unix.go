//go:build unix

package cachedir

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/jsandbox/jsandbox/internal/option"
)

func checkPrivate(dir string) error {
	for folder := dir; ; folder = filepath.Dir(folder) {
		info, err := os.Stat(folder)
		if err != nil {
			return err
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 && int(stat.Uid) != os.Geteuid() {
			return fmt.Errorf("%s belongs to another user; choose a folder of your own with %s",
				folder, option.CacheDir)
		}
		// Above the folder, a group's write bit is usual where each user has a group, and a sticky
		// folder such as /tmp does not let others replace what is in it.
		exposed := info.Mode()&0o002 != 0 && info.Mode()&fs.ModeSticky == 0
		if exposed || folder == dir && info.Mode()&0o022 != 0 {
			return fmt.Errorf("other users can write to %s; run chmod go-w on it, or choose another with %s",
				folder, option.CacheDir)
		}
		if folder == filepath.Dir(folder) {
			return nil
		}
	}
}
