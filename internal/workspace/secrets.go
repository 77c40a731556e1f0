package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// secrets are the hidden paths, resolved on first use.
type secrets struct {
	given []string
	paths []string
	files []fs.FileInfo
}

func (s *secrets) load() {
	if s.paths != nil {
		return
	}
	// These would give away the server's memory and variables, and the host's devices.
	s.paths = []string{"/proc", "/sys", "/dev"}
	for _, name := range s.given {
		absolute, err := filepath.Abs(name)
		if name == "" || err != nil {
			continue
		}
		// A hidden link is hidden itself, and so is what it leads to.
		link := filepath.Join(resolveLinks(filepath.Dir(absolute)), filepath.Base(absolute))
		s.paths = append(s.paths, link, resolveLinks(absolute))
		if info, err := os.Stat(absolute); err == nil {
			s.files = append(s.files, info)
		}
	}
	slices.Sort(s.paths)
	s.paths = slices.Compact(s.paths)
}

func hostWithin(name, dir string) bool {
	if runtime.GOOS != "linux" {
		name, dir = strings.ToLower(name), strings.ToLower(dir)
	}
	return within(guestForm(name), guestForm(dir))
}

// covers reports a hidden host path. With info it also knows a hidden file under another name.
func (s *secrets) covers(hostPath string, info fs.FileInfo) bool {
	s.load()
	return slices.ContainsFunc(s.paths, func(hidden string) bool { return hostWithin(hostPath, hidden) }) ||
		info != nil && slices.ContainsFunc(s.files, func(hidden fs.FileInfo) bool { return os.SameFile(hidden, info) })
}

func (s *secrets) beneath(hostPath string) []string {
	s.load()
	return slices.DeleteFunc(slices.Clone(s.paths), func(hidden string) bool { return !hostWithin(hidden, hostPath) })
}
