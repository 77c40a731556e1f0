//go:build !unix

package workspace

import (
	"io/fs"
	"os"
)

const serverIsRoot = false

func maxHostFiles() int { return 1 << 14 }

func openedPath(_ *os.File, expected string) string { return expected }

func hostAccess(_ string, mode, want fs.FileMode) error {
	if mode&want != want {
		return fail("EACCES")
	}
	return nil
}
