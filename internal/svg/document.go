package svg

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// deepest bounds the nesting of elements, in the document and through references.
const deepest = 200

// element is an XML element or, with no name, a run of text. Names are in lower case and have no prefix, since a DOM
// for HTML may have written them.
type element struct {
	name, text             string
	attributes             []declaration
	parent, previous, next *element
	children               []*element

	// declared has the attributes and then the declarations of CSS, weakest first. See [renderer.cascade].
	declared []declaration
	cascaded bool
	// active is set while the element is being drawn, which is how a circle of references shows.
	active bool
	// stops and image cache what a gradient and an image hold.
	stops []stop
	image *embedded
}

type declaration struct {
	name, value string
	important   bool
}

// mostAttributes keeps the search for one short.
const mostAttributes = 256

func (e *element) attribute(name string) string { return last(e.attributes, name) }

func last(declarations []declaration, name string) string {
	for _, d := range slices.Backward(declarations) {
		if d.name == name {
			return d.value
		}
	}
	return ""
}

// pacedReader gives a decoder its input in small pieces, so that it stops at the deadline.
type pacedReader struct {
	renderer *renderer
	source   io.Reader
}

func (p pacedReader) Read(into []byte) (int, error) {
	const piece, stepsPerByte = 4096, 16
	p.renderer.work(piece * stepsPerByte)
	return p.source.Read(into[:min(len(into), piece)])
}

// parse returns the root. It is as lenient as an HTML page would be, and notes where XML is not.
func (r *renderer) parse(source []byte) *element {
	source = bytes.TrimPrefix(source, []byte("\ufeff"))
	// The decoder collects all of an element's attributes before we can count them.
	const perByte, perAttribute = 3, 200
	r.hold(perByte*len(source) + perAttribute*bytes.Count(source, []byte("=")))
	top, err := r.parseXML(source, true)
	if err != nil {
		if !bytes.Contains(source, []byte("<!ENTITY")) { // The decoder does not expand those, and a browser does.
			r.Defects = append(r.Defects, fmt.Sprintf("it is not well-formed (%.120s)", err))
		}
		if top, err = r.parseXML(source, false); err != nil {
			r.fail(fmt.Errorf("it is not well-formed (%.120s)", err))
		}
	}
	var roots []*element
	r.byID = map[string]*element{}
	r.index(top, false, &roots)
	if len(roots) == 0 {
		r.fail(errors.New("it has no svg element"))
	}
	r.sortRules()
	root := slices.MaxFunc(roots, func(a, b *element) int { return len(a.children) - len(b.children) })
	if root.parent != top {
		r.Defects = append(r.Defects, fmt.Sprintf("its root is <%.20s>, not <svg>", top.firstElement().name))
		r.omit("what lies outside the main svg element")
	} else if !bytes.Contains(source, []byte("http://www.w3.org/2000/svg")) {
		r.Defects = append(r.Defects, `its root lacks xmlns="http://www.w3.org/2000/svg"`)
	}
	root.parent, root.previous, root.next = nil, nil, nil
	return root
}

func (e *element) firstElement() *element {
	return e.children[slices.IndexFunc(e.children, func(child *element) bool { return child.name != "" })]
}

func (r *renderer) parseXML(source []byte, strict bool) (top *element, err error) {
	const elementSize = 224
	decoder := xml.NewDecoder(pacedReader{r, bytes.NewReader(source)})
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if decoder.Strict = strict; !strict {
		decoder.Entity = xml.HTMLEntity
	}
	top = &element{}
	var previous *element
	for current, depth := top, 0; ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return top, nil
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth > deepest || len(token.Attr) > mostAttributes {
				r.fail(fmt.Errorf("an element is over %d deep or has over %d attributes", deepest, mostAttributes))
			}
			r.hold(elementSize)
			e := &element{name: strings.ToLower(token.Name.Local), parent: current, previous: previous}
			e.attributes = make([]declaration, len(token.Attr))
			for i, a := range token.Attr {
				e.attributes[i] = declaration{name: strings.ToLower(a.Name.Local), value: strings.TrimSpace(a.Value)}
			}
			current.children = append(current.children, e)
			if previous != nil {
				previous.next = e
			}
			current, previous = e, nil
		case xml.EndElement:
			current, previous, depth = current.parent, current, depth-1
		case xml.CharData:
			if slices.Contains([]string{"text", "tspan", "textpath", "a", "style"}, current.name) {
				r.hold(elementSize)
				current.children = append(current.children, &element{text: string(token)})
			}
		}
	}
}

// index finds the ids, the style sheets and the outermost svg elements.
func (r *renderer) index(e *element, inSVG bool, roots *[]*element) {
	r.work(20 * (1 + len(e.attributes)))
	if id := e.attribute("id"); id != "" && r.byID[id] == nil {
		r.byID[id] = e
	}
	switch {
	case e.name == "style":
		var sheet strings.Builder
		for _, child := range e.children {
			sheet.WriteString(child.text)
		}
		r.addSheet(sheet.String())
	case e.name == "svg" && !inSVG:
		*roots, inSVG = append(*roots, e), true
	case (strings.HasPrefix(e.name, "animate") || e.name == "set") && !settleSMIL(e), e.name == "script":
		r.omit("animations and scripts")
	}
	// This is the usual sign that a script has read a column as text, or under the wrong name.
	for _, name := range [...]string{"d", "points", "x", "y", "width", "height", "cx", "cy", "r", "x1", "y1"} {
		if value := e.attribute(name); strings.Contains(value, "NaN") || strings.Contains(value, "undefined") {
			r.omit("shapes whose coordinates are NaN or undefined")
		}
	}
	for _, child := range e.children {
		r.index(child, inSVG, roots)
	}
}

// follow returns the element that "#id" or "url(#id)" names. Nothing outside the document is ever looked up.
func (r *renderer) follow(reference string) *element {
	r.work(len(reference))
	if inner, ok := strings.CutPrefix(reference, "url("); ok {
		reference, _, _ = strings.Cut(inner, ")")
		reference = strings.Trim(reference, ` "'`)
	}
	id, isLocal := strings.CutPrefix(reference, "#")
	if !isLocal {
		if reference != "" && reference != "none" {
			r.omit("references to other files")
		}
		return nil
	}
	return r.byID[id]
}
