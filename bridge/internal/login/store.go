// Package login signs the user in to hosted MCP servers with OAuth, and keeps the tokens.
//
// The MCP SDK does discovery, client registration and PKCE. This package adds the loopback address
// that the browser returns to, a file that outlives the process, and refreshing. Several jsandbox
// processes share that file, and a refresh token is often good for one use, so every change is made
// under a lock.
package login

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// version is that of the file's format. Every release must read all earlier versions, of each of
// which testdata has an example.
const version = 1

type contents struct {
	Version int     `json:"version"`
	Logins  []Entry `json:"logins"`
}

// Key names a login. It has the address too, so that a token never goes to another server that a
// servers file happens to give the same name.
type Key struct {
	Server string `json:"server"`
	URL    string `json:"url"`
}

// Entry is one login: the tokens, and what it takes to refresh them.
type Entry struct {
	Key
	AccessToken  string    `json:"accessToken"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`

	TokenURL     string `json:"tokenUrl"`
	Resource     string `json:"resource,omitempty"`
	ClientID     string `json:"clientId"`
	ClientSecret string `json:"clientSecret,omitempty"`
}

// Store is the path of the file of logins, which only its owner can read.
type Store string

// Find returns a login, or nil if there is none.
func (s Store) Find(key Key) (*Entry, error) {
	logins, err := s.read()
	if i := slices.IndexFunc(logins, func(e Entry) bool { return e.Key == key }); i >= 0 {
		return &logins[i], nil
	}
	return nil, err
}

func (s Store) read() ([]Entry, error) {
	info, err := os.Stat(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("other users can read the logins in %s: delete that file", s)
	}
	data, err := os.ReadFile(string(s))
	if err != nil {
		return nil, err
	}
	var file contents
	if err := json.Unmarshal(data, &file); file.Version > version {
		return nil, fmt.Errorf("the logins in %s were saved by a newer jsandbox: upgrade, or delete that file", s)
	} else if err != nil || file.Version < 1 {
		return nil, fmt.Errorf("the logins in %s are damaged: delete that file", s)
	}
	return file.Logins, nil
}

// Update replaces a login with what change returns, while no other process can. Either may be nil,
// for no login. An error leaves the file as it is.
func (s Store) Update(ctx context.Context, key Key, change func(*Entry) (*Entry, error)) error {
	if err := os.MkdirAll(filepath.Dir(string(s)), 0o700); err != nil {
		return err
	}
	lock := flock.New(string(s) + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("the logins in %s cannot be locked: %w", s, err)
	}
	defer lock.Close()
	logins, err := s.read()
	if err != nil {
		return err
	}
	var earlier *Entry
	if i := slices.IndexFunc(logins, func(e Entry) bool { return e.Key == key }); i >= 0 {
		earlier, logins = new(logins[i]), slices.Delete(logins, i, i+1)
	}
	changed, err := change(earlier)
	if err != nil || changed == earlier {
		return err
	}
	if changed != nil {
		logins = append(logins, *changed)
	}
	return s.write(logins)
}

// write replaces the file in one step, so that a crash loses no login.
func (s Store) write(logins []Entry) error {
	data, err := json.MarshalIndent(contents{version, append([]Entry{}, logins...)}, "", "  ")
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(string(s)), ".logins-*") // Its mode is 0600.
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(append(data, '\n'))
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), string(s))
}
