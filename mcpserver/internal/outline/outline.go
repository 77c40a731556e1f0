package outline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/jsandbox/jsandbox/internal/sorting"
)

// Declarations are those of one package.
type Declarations struct{ all []declaration }

// Parse reads the text of declaration files, the entry file first.
func Parse(files ...string) Declarations {
	var all []declaration
	for _, text := range files {
		all = append(all, split(text, 0)...)
	}
	return Declarations{all}
}

// Outline returns at most limit bytes: every signature without its comments if they fit, and
// otherwise the signatures at the top level with the names of members, or only names.
func (d Declarations) Outline(limit int) string { return outline(merge(d.all), limit) }

// Symbol returns at most limit bytes on the declarations of name, which may be qualified, as
// Server.listen is. If there are none, it says which names are near.
func (d Declarations) Symbol(name string, limit int) string {
	var matches []declaration
	var text strings.Builder
	parts, everyName, lastPlace := strings.Split(name, "."), map[string]bool{}, ""
	walk(merge(d.all), nil, func(path []string, each declaration) {
		everyName[each.name] = true
		if len(path) < len(parts) || !slices.Equal(path[len(path)-len(parts):], parts) {
			return
		}
		if place := strings.Join(path, "."); place != lastPlace {
			text.WriteString("// " + place + "\n")
			lastPlace = place
		}
		matches = append(matches, each)
		text.WriteString(dedent(each.comment+"\n"+each.code) + "\n")
	})
	switch {
	case len(matches) == 0 && len(parts) > 1:
		return d.Symbol(strings.Join(parts[1:], "."), limit) // The first part may be a variable's name, as in _.chunk.
	case len(matches) == 0:
		return cut(fmt.Sprintf("// No declaration is named %.100q. The nearest are: %s\n",
			name, strings.Join(nearest(name, everyName), ", ")), limit)
	case text.Len() > limit && slices.ContainsFunc(matches, func(each declaration) bool { return each.members != nil }):
		return outline(matches, limit)
	}
	return cut(text.String(), limit)
}

func walk(list []declaration, path []string, visit func([]string, declaration)) {
	for _, each := range list {
		path := append(slices.Clip(path), each.name)
		visit(path, each)
		walk(each.members, path, visit)
	}
}

// merge joins the blocks that TypeScript would merge, which large packages spread over many files.
func merge(list []declaration) (merged []declaration) {
	blocks := map[string]int{}
	for _, each := range list {
		if at, seen := blocks[each.head]; seen && each.members != nil {
			merged[at].members = append(slices.Clip(merged[at].members), each.members...)
			merged[at].code += "\n" + each.code
			continue
		}
		if each.members != nil {
			blocks[each.head] = len(merged)
		}
		merged = append(merged, each)
	}
	for i := range merged {
		if merged[i].members != nil {
			merged[i].members = merge(merged[i].members)
		}
	}
	return merged
}

func outline(list []declaration, limit int) string {
	var text strings.Builder
	for signatureDepth := maxDepth + 1; signatureDepth >= 0; signatureDepth-- {
		text.Reset()
		if write(&text, list, "", signatureDepth, limit); text.Len() <= limit {
			break
		}
	}
	return cut(text.String(), limit)
}

// write gives signatures for so many levels, and below them names. It stops once it is past limit.
func write(text *strings.Builder, list []declaration, indent string, signatureDepth, limit int) {
	if signatureDepth == 0 {
		writeNames(text, list, indent, limit)
		return
	}
	for _, each := range list {
		if text.Len() > limit {
			return
		}
		text.WriteString(indent + oneLine(each.head))
		if each.members != nil {
			text.WriteString(" {\n")
			write(text, each.members, indent+" ", signatureDepth-1, limit)
			text.WriteString(indent + "}")
		}
		text.WriteString("\n")
	}
}

// writeNames puts the blocks with most members first, since they are most likely the package's API.
func writeNames(text *strings.Builder, list []declaration, indent string, limit int) {
	var names []string
	var blocks []declaration
	seen := map[string]bool{"": true}
	for _, each := range list {
		if each.members != nil {
			blocks = append(blocks, each)
		} else if !seen[each.name] {
			names, seen[each.name] = append(names, each.name), true
		}
	}
	if len(names) > 0 {
		text.WriteString(indent + strings.Join(names, ", ") + "\n")
	}
	sorting.Stable(blocks, func(a, b declaration) int { return len(b.code) - len(a.code) })
	for _, each := range blocks {
		if text.Len() <= limit {
			text.WriteString(indent + each.name + ":\n")
			writeNames(text, each.members, indent+" ", limit)
		}
	}
}

// oneLine drops the comments and line breaks within a signature.
func oneLine(code string) string {
	var text strings.Builder
	for i := 0; i < len(code); i++ {
		if next := skipTrivia(code, i); next > i {
			text.WriteByte(' ')
			i = next - 1
			continue
		}
		start := i
		if strings.IndexByte("\"'`", code[i]) >= 0 {
			i = endOfString(code, i)
		}
		text.WriteString(code[start : i+1])
	}
	return text.String()
}

func dedent(text string) string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "\n")
}

func nearest(name string, candidates map[string]bool) []string {
	const most, longest = 8, 100
	distances := map[string]int{}
	var names []string
	for candidate := range candidates {
		if candidate != "" && max(len(name), len(candidate)) <= longest {
			distances[candidate] = levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
			names = append(names, candidate)
		}
	}
	slices.Sort(names)
	sorting.Stable(names, func(a, b string) int { return distances[a] - distances[b] })
	return names[:min(most, len(names))]
}

func cut(text string, limit int) string {
	const marker = "\n// ... the rest is left out: ask for a narrower symbol\n"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, limit-len(marker))], "") + marker
}
