package svg

import (
	"cmp"
	"slices"
	"strings"
)

// A chart often starts empty and grows, so the picture shows it as it is once its animations have ended.

// settleCSS returns the declarations that an element's animations leave behind.
func (r *renderer) settleCSS(declared []declaration) (final [][]declaration) {
	longhands := last(declared, "animation-name") + " " + last(declared, "animation-fill-mode")
	for _, animation := range parts(last(declared, "animation")+" "+longhands, ",") {
		r.work(10 * len(animation))
		words := parts(animation, spaces)
		has := func(word string) bool { return slices.Contains(words, word) }
		if (has("forwards") || has("both")) && !has("infinite") && !has("reverse") {
			for _, word := range words {
				final = append(final, r.lastFrames[word])
			}
		}
	}
	return final
}

// settleSMIL gives the parent of an animation element the value at which that stops, and reports whether it has one.
func settleSMIL(e *element) bool {
	name, values := strings.ToLower(e.attribute("attributename")), e.attribute("values")
	value := cmp.Or(strings.TrimSpace(values[strings.LastIndexByte(values, ';')+1:]), e.attribute("to"))
	begin := e.attribute("begin")
	startsByItself := begin == "" || begin[0] <= '9' || strings.Contains(begin, ".end")
	if value == "" || !startsByItself || e.attribute("repeatcount") == "indefinite" || e.attribute("href") != "" ||
		len(e.parent.attributes) >= mostAttributes {
		return false
	}
	if e.name == "animatetransform" {
		if value = cmp.Or(e.attribute("type"), "translate") + "(" + value + ")"; e.attribute("additive") == "sum" {
			before := e.parent.attribute(name)
			value = before[:min(len(before), longestExpression)] + value
		}
	}
	if e.attribute("fill") == "freeze" || e.name == "set" && e.attribute("dur") == "" {
		e.parent.attributes = append(e.parent.attributes, declaration{name: name, value: value})
	}
	return true
}
