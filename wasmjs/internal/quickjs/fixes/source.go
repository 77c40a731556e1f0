package fixes

import "embed"

// Source is this package's own text. Cached results are keyed by it, so that no version number
// has to be remembered when a pass changes.
//
//go:embed *.go
var Source embed.FS
