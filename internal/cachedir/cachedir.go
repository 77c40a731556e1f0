// Package cachedir guards the cache folder. It holds machine code, so whoever can write to it can
// run code as the user. On Unix, [Open] therefore refuses a folder that another user could write to or replace.
package cachedir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jsandbox/jsandbox/internal/option"
)

// Default returns jsandbox's folder in the user's cache, or "" if the user has none.
func Default() string {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "jsandbox")
}

// Open makes dir if need be and returns its real, absolute path. It refuses a folder that other
// users could write to or replace.
func Open(dir string) (string, error) {
	if dir == "" {
		return "", fmt.Errorf("no cache folder is known; name one with %s", option.CacheDir)
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		err = checkPrivate(dir)
	}
	if err != nil {
		return "", fmt.Errorf("the cache folder cannot be used: %w", err)
	}
	return dir, nil
}

// WriteFile replaces the file at path in one step, so that no process sees part of it.
func WriteFile(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".tmp-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
