package regexps

import "strings"

// lackingPrefix starts a reason of LowerSets that names a feature rather than a mistake.
const lackingPrefix = "lacks "

// Lacking takes the reason for which QuickJS, [LowerSets] or [LowerNewer] refused a pattern. If V8 may accept the
// pattern, it names the feature that is lacking.
func Lacking(pattern, reason string) (feature string, ok bool) {
	switch {
	case reason == "too many captures" && strings.Contains(pattern, ")"):
		return "more than 254 groups", true
	case reason == "too many imbricated quantifiers":
		return "deeply nested quantifiers", true
	}
	return strings.CutPrefix(reason, lackingPrefix)
}
