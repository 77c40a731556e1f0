package workspace

import (
	"io/fs"
	"path"
	"strings"

	"github.com/jsandbox/jsandbox/internal/fonts"
)

// fontFolder returns the read-only folder of fonts, which is built when a view first reaches it.
func (f *FS) fontFolder() *node {
	if f.fonts != nil {
		return f.fonts
	}
	newNode := func(mode fs.FileMode) *node {
		n := f.w.newNode(mode, f.root.born)
		n.builtIn = true
		return n
	}
	f.fonts = newNode(fs.ModeDir | 0o755)
	for _, font := range fonts.All() {
		dir := f.fonts
		for name := range strings.SplitSeq(path.Dir(string(font)), "/") {
			if dir.children[name].node == nil {
				dir.put(name, entry{node: newNode(fs.ModeDir | 0o755)})
			}
			dir = dir.children[name].node
		}
		file := newNode(0o644)
		file.size = int64(len(font.Bytes()))
		file.content = &content{owners: 1, borrowed: true, size: file.size, memory: font.Bytes()}
		dir.put(path.Base(string(font)), entry{node: file})
	}
	return f.fonts
}
