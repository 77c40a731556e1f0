package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/jsandbox/jsandbox/internal/configfile"
)

// serveToken returns the token that `serve` asks for, and the file that holds it, if any. Even on
// loopback it needs one, since every user and every program of the machine can connect there.
func (c *config) serveToken() (token, file string, err error) {
	switch {
	case c.noToken && (c.token != "" || c.tokenFile != ""):
		return "", "", errors.New("--no-token contradicts --token and --token-file: give only one of them")
	case c.noToken || c.token != "":
		return c.token, "", nil
	case c.tokenFile == "" && configfile.PrivateDir() == "":
		return "", "", errors.New("no folder is known to keep a token in: set SANDBOX_TOKEN, or give --token-file")
	}
	if file = c.tokenFile; file == "" {
		file = filepath.Join(configfile.PrivateDir(), "token")
	}
	if token, err = readToken(file, c.tokenFile == ""); errors.Is(err, fs.ErrNotExist) {
		if err = createToken(file); err == nil {
			token, err = readToken(file, false)
		}
	}
	if err != nil {
		return "", "",
			fmt.Errorf("the token file cannot be used: %w. Set SANDBOX_TOKEN, or give another --token-file", err)
	}
	return token, file, nil
}

// readToken checks the mode only of our own file: one that an operator names, such as a mounted
// secret, may be readable by a group on purpose.
func readToken(file string, mustBePrivate bool) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(file)
	if err == nil && mustBePrivate && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("other users can read %s; delete it, and a new token is made", file)
	}
	words := strings.Fields(configfile.Text(content))
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold the token and nothing else", file)
	}
	return words[0], err
}

// createToken links a finished file into place, so that servers which start together agree on one token.
func createToken(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".token-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, rand.Text()+rand.Text())
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err = os.Link(draft.Name(), file); errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
