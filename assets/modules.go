package assets

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// standInMark starts the file of a module that only stands in for Node's: it can be imported, and signals when it is
// used. The router sends a script that imports such a module to Docker without trying it first.
const standInMark = "// @stand-in"

// Modules names Node's built-in modules, without "node:". It is the one list of them: the host's resolver, the router
// and the Node layer all read it. Callers must not change it.
type Modules struct {
	// Own are those that have a file under node, outside node/internal. "fs/promises" is node/fs/promises.ts.
	Own []string `json:"-"`
	// StandIns are those of Own whose file starts with the line "// @stand-in".
	StandIns []string `json:"-"`
	// Prefixed are those of Own that a script must name with "node:".
	Prefixed []string `json:"prefixed"`
	// Legacy are the old names of parts of modules. They have no files.
	Legacy []string `json:"legacy"`
}

var modules = sync.OnceValue(func() *Modules {
	m := &Modules{
		Prefixed: []string{"sea", "sqlite", "test", "test/reporters"},
		Legacy: []string{
			"_http_agent", "_http_client", "_http_common", "_http_incoming", "_http_outgoing", "_http_server",
			"_stream_duplex", "_stream_passthrough", "_stream_readable", "_stream_transform", "_stream_wrap",
			"_stream_writable", "_tls_common", "_tls_wrap",
		},
	}
	// Reading embedded files cannot fail.
	_ = fs.WalkDir(files, "node", func(file string, _ fs.DirEntry, _ error) error {
		if file == "node/internal" {
			return fs.SkipDir
		}
		if name, ok := strings.CutSuffix(strings.TrimPrefix(file, "node/"), ".ts"); ok {
			m.Own = append(m.Own, name)
			if text, _ := files.ReadFile(file); bytes.HasPrefix(text, []byte(standInMark)) {
				m.StandIns = append(m.StandIns, name)
			}
		}
		return nil
	})
	slices.Sort(m.Own)
	return m
})

// NodeModules returns the modules of the Node layer.
func NodeModules() *Modules { return modules() }

// Has reports whether a specifier, with or without "node:", names one of the modules.
func (m *Modules) Has(specifier string) bool {
	name, hasPrefix := strings.CutPrefix(specifier, "node:")
	_, isOwn := slices.BinarySearch(m.Own, name)
	return isOwn && (hasPrefix || !slices.Contains(m.Prefixed, name)) || slices.Contains(m.Legacy, name)
}

// Missing returns the shortest specifier of each stand-in.
func (m *Modules) Missing() []string {
	specifiers := slices.Clone(m.StandIns)
	for i, name := range specifiers {
		if slices.Contains(m.Prefixed, name) {
			specifiers[i] = "node:" + name
		}
	}
	return specifiers
}
