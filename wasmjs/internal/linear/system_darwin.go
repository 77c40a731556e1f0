//go:build !portablememory

package linear

import "os"

func namelessFile() (*os.File, error) { return unlinkedTemporaryFile() }

func preferHugePages([]byte) {}

// resetter is empty, since macOS does not tell which pages a guest has written to.
type resetter struct{}

func (*Image) enableReset()       {}
func (*Image) disableReset()      {}
func (*Image) reset(*region) bool { return false }
