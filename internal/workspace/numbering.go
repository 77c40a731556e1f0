package workspace

import (
	"fmt"
	"path"
	"strings"
)

// numbering offers each numbered name once. Long names that are cut to the same one would
// otherwise each try all that the others took.
type numbering map[string]int

func (n numbering) next(name string) string {
	first := numbered(name, 1)
	n[first]++
	return numbered(name, n[first])
}

// numbered turns report.json into report-1.json, and logs.tar.gz into logs-1.tar.gz.
func numbered(name string, i int) string {
	dir, base := path.Split(name)
	extension := path.Ext(strings.TrimLeft(base, "."))
	if strings.HasSuffix(base, ".tar"+extension) {
		extension = ".tar" + extension
	}
	suffix := fmt.Sprintf("-%d%s", i, extension)
	stem := strings.TrimSuffix(base, extension)
	if room := max(maxName-len(suffix), 0); len(stem) > room {
		stem = strings.ToValidUTF8(stem[:room], "")
	}
	return dir + stem + suffix
}
