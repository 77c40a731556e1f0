package fixes

import (
	"errors"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// These imports make Date behave as it does in Node.
const (
	// ImportWallOffset is like ImportZoneOffset, but takes what the zone's clocks show.
	ImportWallOffset = "wall_offset"
	// ImportParseDate takes over a string, or the exception value, and returns Date.parse's result.
	ImportParseDate = "parse_date"
)

// replaceWallOffset fixes local times near a change of offset, which QuickJS looks up as if they were UTC.
func (r *rewriter) replaceWallOffset() error {
	f, err := r.function("set_date_fields")
	if err != nil {
		return err
	}
	for i, instruction := range f.Body {
		if instruction.Op != wasm.Call {
			continue
		}
		if callee := r.Functions[instruction.Value]; strings.HasSuffix(callee.Name, "localtime_r") {
			lookUp := &wasm.Function{Name: "wall_time", Type: callee.Type, Body: r.localTimeBody(ImportWallOffset)}
			f.Body[i] = wasm.With(wasm.Call, r.Add(lookUp))
			return nil
		}
	}
	return errors.New("set_date_fields does not call localtime_r")
}

// replaceDateParser serves both Date.parse and new Date(text), so that Date itself needs no wrapper.
func (r *rewriter) replaceDateParser() error {
	const realm, arguments = 0, 3
	toString, err := r.Find("JS_ToString")
	if err != nil {
		return err
	}
	parse := r.addImport(ImportParseDate, wasm.Type{Params: []byte{wasm.I64}, Results: []byte{wasm.I64}})
	return r.replace("js_Date_parse", nil,
		wasm.With(wasm.LocalGet, realm), wasm.With(wasm.LocalGet, arguments), wasm.With(wasm.I64Load, 0),
		wasm.With(wasm.Call, toString), wasm.With(wasm.Call, parse),
	)
}

// redirectDateCall makes Date(), without new, use toString, to which the Node layer adds the zone's name.
func (r *rewriter) redirectDateCall() error {
	const realm, date = 0, 1
	f, err := r.function("js_date_constructor")
	if err != nil {
		return err
	}
	toString, err := r.Find("JS_ToString")
	if err != nil {
		return err
	}
	for i, instruction := range f.Body {
		if instruction.Op == wasm.Call && r.Functions[instruction.Value].Name == "get_date_string" {
			body := []wasm.Instruction{wasm.With(wasm.LocalGet, realm), wasm.With(wasm.LocalGet, date),
				wasm.With(wasm.Call, toString)}
			f.Body[i] = wasm.With(wasm.Call,
				r.Add(&wasm.Function{Name: "date_text", Type: r.Functions[instruction.Value].Type, Body: body}))
			return nil
		}
	}
	return errors.New("js_date_constructor does not call get_date_string")
}
