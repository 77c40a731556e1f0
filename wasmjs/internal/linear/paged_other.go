//go:build !linux || portablememory

package linear

import (
	"errors"
	"os"
)

// IsPaged reports that a saved memory is a mapping of its checkpoint. That takes Linux's list of written pages.
func (*Memory) IsPaged() bool { return false }

func (*Memory) written(int) (written []extent, mapped int, isTracked bool) { return nil, 0, false }

func (*Memory) mapChunks(*os.File, []slot, int) error { return errors.ErrUnsupported }

type pageScanner struct{}

func freeSpace(*os.File, int64, int64) {}

func fileInMemory() *os.File { return nil }
