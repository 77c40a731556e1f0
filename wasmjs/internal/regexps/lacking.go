package regexps

import (
	"regexp"
	"strings"
)

// lackingPrefix starts a reason of LowerSets that names a feature rather than a mistake.
const lackingPrefix = "lacks "

// Lacking takes the reason for which QuickJS or [LowerSets] refused a pattern. If V8 may accept the
// pattern, it names the feature that is lacking.
func Lacking(pattern, reason string) (feature string, ok bool) {
	switch {
	case reason == "invalid group" && regexp.MustCompile(`\(\?([ims]+-?[ims]*|-[ims]+):`).MatchString(pattern):
		return "a modifier such as (?i:)", true
	case reason == "duplicate group name" && strings.Contains(pattern, "|"):
		return "a group name that is used twice", true
	case reason == "too many captures" && strings.Contains(pattern, ")"):
		return "more than 254 groups", true
	case reason == "too many imbricated quantifiers":
		return "deeply nested quantifiers", true
	}
	return strings.CutPrefix(reason, lackingPrefix)
}
