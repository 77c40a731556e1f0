package guest

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

// native is a function of assets/node/internal/natives.ts. Unlike an op, it handles the engine's
// own values. It has one of its two fields.
type native struct {
	// reflect needs no job, so it may be called while the snapshot is built.
	reflect func(*Layer, arguments) quickjs.Value
	serve   func(*script, arguments) quickjs.Value
}

func natives() map[string]native {
	return withWebAssembly(map[string]native{
		"bind": {reflect: (*Layer).bind},
		"promiseDetails": {reflect: func(_ *Layer, a arguments) quickjs.Value {
			state, result := a.in.PromiseDetails(a.at(0))
			return a.in.NewArray(quickjs.Number(float64(state)), result)
		}},
		"proxyDetails": {reflect: func(_ *Layer, a arguments) quickjs.Value {
			return a.in.NewArray(a.in.ProxyDetails(a.at(0)))
		}},
		"previewEntries": {reflect: func(_ *Layer, a arguments) quickjs.Value {
			entries, arePairs := a.in.PreviewEntries(a.at(0))
			return a.in.NewArray(entries, quickjs.Bool(arePairs))
		}},
		"withoutItems": {reflect: func(_ *Layer, a arguments) quickjs.Value {
			return a.in.WithoutItems(a.at(0), a.at(1))
		}},
		"allowNew": {reflect: func(_ *Layer, a arguments) quickjs.Value {
			a.in.AllowNew(a.at(0))
			return quickjs.Undefined
		}},
		"interceptReactions": {reflect: func(_ *Layer, a arguments) quickjs.Value {
			a.in.InterceptReactions(a.at(0) == quickjs.Bool(true))
			return quickjs.Undefined
		}},
		"hasText": {reflect: func(_ *Layer, a arguments) quickjs.Value {
			return quickjs.Bool(a.in.HasText(a.text(0)))
		}},
		"lastMatch": {reflect: func(_ *Layer, a arguments) quickjs.Value {
			return a.in.NewArray(a.in.LastMatch())
		}},
		"activeFunction":    {reflect: (*Layer).activeFunction},
		"activeArguments":   {reflect: (*Layer).activeArguments},
		"activeStep":        {reflect: (*Layer).activeStep},
		"findJSONError":     {reflect: (*Layer).findJSONError},
		"textBeingCompiled": {reflect: (*Layer).textBeingCompiled},
		"homeObject":        {reflect: func(_ *Layer, a arguments) quickjs.Value { return a.in.HomeObject(a.at(0)) }},
		"importOf":          {serve: (*script).importOf},
		"runMicrotasks":     {serve: (*script).runMicrotasks},
		"poll":              {serve: (*script).poll},
		"resolve":           {serve: (*script).resolveNative},
		"loadCommonJS":      {serve: (*script).loadCommonJS},
		"compileMain":       {serve: (*script).compileMain},
		"evaluateMain":      {serve: (*script).evaluateMain},
		"evaluateModule":    {serve: (*script).evaluateModule},
		"checkModule":       {serve: (*script).checkModule},
		"importNow":         {serve: (*script).importNow},
		"loadPrelude":       {serve: (*script).loadPrelude},
		"newRealm":          {serve: (*script).newRealm},
		"setGlobal":         {serve: (*script).setGlobal},
		"collectGarbage":    {serve: (*script).collectGarbage},
		"evaluate":          {serve: (*script).evaluate},
	})
}

// Ops take the ids after the natives', two each: for waiting, and for running beside the guest.
func (l *Layer) opOf(id int) (index int, asynchronous, ok bool) {
	id -= len(l.natives)
	return id / 2, id%2 == 1, id >= 0 && id/2 < len(l.ops)
}

func (l *Layer) nameOf(id int) string {
	if index, _, ok := l.opOf(id); ok {
		return l.opNames[index]
	}
	return l.nativeNames[id]
}

func (l *Layer) bind(a arguments) quickjs.Value {
	name := a.text(0)
	index, found := slices.BinarySearch(l.opNames, name)
	if !found {
		return a.in.Throw(a.in.NewString("the host has no op " + name + "; add its package to wasmjs/ops.go"))
	}
	id := len(l.natives) + 2*index
	if a.at(1) == quickjs.Bool(true) {
		id++
	}
	return a.in.NewFunction(name, id)
}

func (s *script) runMicrotasks(arguments) quickjs.Value {
	for s.in.HasMicrotask() {
		if s.in.InterceptsReactions() {
			s.in.Free(s.callHook("leaveContext"))
		}
		if !s.in.RunMicrotask() {
			return quickjs.Exception
		}
	}
	return quickjs.Undefined
}
