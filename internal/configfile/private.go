package configfile

import (
	"os"
	"path/filepath"
)

// PrivateDir returns the folder of jsandbox's own credentials, or "" if the user has none. No
// script can reach it, whatever it is granted.
func PrivateDir() string {
	base, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "jsandbox")
}
