package guest

import (
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

// These natives tell assets/node/internal/quickjs/messages what the engine's messages leave out.

func frameBelow(a arguments) (quickjs.Frame, bool) {
	further, _ := a.Number(1)
	return a.in.FrameBelow(a.at(0), int(further))
}

// activeFunction is null at a throw statement, and undefined where there is no frame.
func (*Layer) activeFunction(a arguments) quickjs.Value {
	switch frame, ok := frameBelow(a); {
	case !ok:
		return quickjs.Undefined
	case frame.IsThrowing():
		return quickjs.Null
	default:
		return frame.Function()
	}
}

func (*Layer) activeArguments(a arguments) quickjs.Value {
	if frame, ok := frameBelow(a); ok {
		return frame.Arguments()
	}
	return quickjs.Undefined
}

func (*Layer) activeStep(a arguments) quickjs.Value {
	if frame, ok := frameBelow(a); ok {
		return frame.Step()
	}
	return a.in.NewArray()
}

func (*Layer) findJSONError(a arguments) quickjs.Value {
	found := a.in.JSONError(a.at(0))
	if found == nil {
		return quickjs.Undefined
	}
	number := func(n int) quickjs.Value { return quickjs.Number(float64(n)) }
	return a.in.NewArray(a.in.NewString(found.Problem), number(found.Position), number(found.Line),
		number(found.Column))
}

func (*Layer) textBeingCompiled(a arguments) quickjs.Value {
	if text := a.in.Compiling(); text != "" {
		return a.in.NewString(text)
	}
	return quickjs.Undefined
}

// imported is how a module was last asked for.
type imported struct {
	name, specifier string
	commonJS        bool
}

// importLog holds the latest imports, among which is the one that fails to link.
type importLog []imported

func (l *importLog) add(name, specifier string) {
	const kept, longest = 1024, 1024
	if len(name)+len(specifier) > longest {
		return
	}
	if len(*l) == 2*kept {
		*l = append((*l)[:0], (*l)[kept:]...)
	}
	*l = append(*l, imported{name: name, specifier: specifier})
}

func (l importLog) markCommonJS(name string) {
	if last := len(l) - 1; last >= 0 && l[last].name == name {
		l[last].commonJS = true
	}
}

// importOf takes a module's name, which the engine may have cut short, and returns the specifier
// that it was last imported by and whether it is CommonJS.
func (s *script) importOf(a arguments) quickjs.Value {
	const cutAt = 60
	var found imported
	name := a.text(0)
	for _, entry := range s.imports {
		if entry.name == name || len(name) >= cutAt && strings.HasPrefix(entry.name, name) {
			entry.commonJS = entry.commonJS || found.commonJS && found.name == entry.name
			found = entry
		}
	}
	if found.name == "" {
		return quickjs.Undefined
	}
	return s.in.NewArray(s.in.NewString(found.specifier), quickjs.Bool(found.commonJS))
}
