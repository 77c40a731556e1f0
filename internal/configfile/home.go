package configfile

import (
	"fmt"
	"os"
	"os/user"
	"strings"
)

// Home returns the user's home folder, or "" if there is none. It works without HOME too, because
// desktop clients start a server with very few variables.
func Home() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

// ExpandHome replaces a leading ~, $HOME, ${HOME} or %USERPROFILE% with the home folder. People
// write them in configuration, which passes through no shell.
func ExpandHome(path string) (string, error) {
	for _, spelling := range []string{"~", "$HOME", "${HOME}", "%USERPROFILE%"} {
		rest, found := strings.CutPrefix(path, spelling)
		if !found || rest != "" && !os.IsPathSeparator(rest[0]) {
			continue
		}
		home := Home()
		if home == "" {
			return "", fmt.Errorf("%s cannot be expanded, because the user has no home folder", spelling)
		}
		return home + rest, nil
	}
	return path, nil
}
