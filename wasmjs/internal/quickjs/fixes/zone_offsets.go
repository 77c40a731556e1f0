package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// keepOffsetSeconds fixes local times in a zone whose offset is not a whole number of minutes, as most were before
// 1900. QuickJS divides the offset by 60, and then multiplies it by 60,000 to get milliseconds.
func (r *rewriter) keepOffsetSeconds() error {
	toInstant, err := r.function("set_date_fields")
	if err != nil {
		return err
	}
	toLocal, err := r.function("get_date_fields")
	if err != nil {
		return err
	}
	set := indexOfOps(toInstant.Body, wasm.I32Load, wasm.I32Const, wasm.I32DivS, wasm.I32Const, wasm.I32Mul)
	read := indexOfOps(toLocal.Body,
		wasm.LocalGet, wasm.I32Load, wasm.I32Const, wasm.I32DivS, wasm.LocalTee, wasm.I64ExtendI32S, wasm.I64Const)
	if set < 0 || read < 0 || toInstant.Body[set+3].Value != 60_000 || toLocal.Body[read+6].Value != 60_000 {
		return errors.New("set_date_fields and get_date_fields do not round the zone's offset to minutes")
	}
	toInstant.Body[set+1].Value, toInstant.Body[set+3].Value = -1, 1000

	// The minutes are still needed for the text of the offset, so the seconds are loaded again.
	found := toLocal.Body[read:]
	toLocal.Body = slices.Replace(toLocal.Body, read+4, read+7,
		wasm.With(wasm.LocalSet, found[4].Value), found[0], found[1], found[5], wasm.With(wasm.I64Const, 1000))
	return nil
}
