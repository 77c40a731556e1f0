package layout

import (
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/jsandbox/jsandbox/containers/internal/engine"
)

const (
	gateMount = "/run/jsandbox-large"
	// largeFiles is where a large FilesDir is mounted.
	largeFiles = gateMount + "/gate/files"
)

// Gate keeps a container from a mount until the host has been told that it will be read.
//
// Reads through a mount cannot be seen, and no mount can be added to a running container. So the mount is
// made beneath an empty folder of the host's that has no permissions. The container has that folder
// read-only and has no capabilities, so only the host can change its mode.
type Gate struct {
	dir string

	mu             sync.Mutex
	opened, sealed bool
}

// NewGate returns a closed gate, which the caller removes after the container.
func NewGate() (*Gate, error) {
	dir, err := os.MkdirTemp("", "jsandbox-gate-")
	if err != nil {
		return nil, err
	}
	g := &Gate{dir: dir}
	err = errors.Join(os.MkdirAll(filepath.Join(g.folder(), "files"), 0o755), os.Chmod(g.folder(), 0),
		os.Chmod(dir, 0o755))
	if err != nil {
		g.Remove()
		return nil, err
	}
	return g, nil
}

func (g *Gate) folder() string { return filepath.Join(g.dir, "gate") }

// Bind returns the gate's own mount.
func (g *Gate) Bind() engine.Bind { return engine.Bind{Source: g.dir, Target: gateMount} }

// Open calls before and lets the container through, unless the gate is sealed.
func (g *Gate) Open(before func()) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sealed {
		return nil
	}
	before()
	g.opened = true
	return os.Chmod(g.folder(), 0o755)
}

// Seal keeps the gate closed for good, and reports false if it is too late for that.
func (g *Gate) Seal() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sealed = !g.opened
	return g.sealed
}

// Remove deletes the gate, once the container is gone.
func (g *Gate) Remove() {
	_ = os.Chmod(g.folder(), 0o700)
	// Never recursively: if a mount showed here after all, that would delete the user's files.
	for _, empty := range []string{filepath.Join(g.folder(), "files"), g.folder(), g.dir} {
		_ = os.Remove(empty)
	}
}
