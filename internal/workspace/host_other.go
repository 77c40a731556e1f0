//go:build !unix

package workspace

import "os"

const withoutWaiting = 0

func openedPath(_ *os.File, expected string) string { return expected }

func lockFolder(string) (unlock func()) { return func() {} }
