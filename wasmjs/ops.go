package wasmjs

import (
	"maps"
	"path"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/certificates"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/crypto"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/files"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/framing"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/http"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/intl"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/sockets"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/sqlite"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/text"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/url"
	"github.com/jsandbox/jsandbox/wasmjs/internal/ops/zlib"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell"
)

// ops gathers the host's side of Node's modules.
func ops() map[string]hostcall.Op {
	all := map[string]hostcall.Op{}
	maps.Copy(all, certificates.Ops())
	maps.Copy(all, crypto.Ops())
	maps.Copy(all, framing.Ops())
	maps.Copy(all, http.Ops())
	maps.Copy(all, sockets.Ops())
	maps.Copy(all, intl.Ops())
	maps.Copy(all, text.Ops())
	maps.Copy(all, zlib.Ops())
	maps.Copy(all, files.Ops(isProgram))
	maps.Copy(all, sqlite.Ops())
	maps.Copy(all, url.Ops())
	return all
}

// isProgram reports the path of one of the engine's own programs.
func isProgram(file string) bool {
	switch dir, name := path.Split(file); dir {
	case "/bin/", "/usr/bin/":
		return shell.Has(name)
	case "/usr/local/bin/":
		return name == "node" || name == "npm" || name == "npx"
	}
	return false
}

// constants gathers the lists by whose order the ops and the Node layer understand each other.
func constants() map[string]any {
	return map[string]any{
		"encodingNames": text.EncodingNames(),
		"flushModes":    zlib.FlushModes(),
		"httpMethods":   framing.Methods(),
		"urlParts":      url.PartNames(),
	}
}
