package quickjs

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fastpath"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/matcher"
	"github.com/jsandbox/jsandbox/wasmjs/internal/regexps"
)

// longestMatcher bounds the bytecode that is compiled. Most of a long one is the ranges of Unicode properties.
const longestMatcher = 256 << 10

// patternAt returns a pattern's bytecode without the names of its groups, or nil if it is too long.
func (in *Instance) patternAt(address uint32) []byte {
	length := in.load32(address + abi.PatternCodeLength)
	if length > longestMatcher {
		return nil
	}
	return bytes.Clone(in.view(address, abi.PatternCode+length))
}

// canonical returns the engine's way of folding case, with or without the u flag.
func (in *Instance) canonical(flags uint32) func(rune) rune {
	known := map[rune]rune{}
	return func(c rune) rune {
		if _, ok := known[c]; !ok {
			known[c] = rune(in.call(cCanonicalize, uint64(c), uint64(min(flags&abi.RegExpUnicode, 1))))
		}
		return known[c]
	}
}

// onCompileMatcher is called within a match, where it is safe to call the engine but not to run JavaScript.
func (in *Instance) onCompileMatcher(stack []uint64) {
	address, width, isUrgent := uint32(stack[0]), int(stack[1]&1), uint32(stack[2]) != 0
	stack[0] = 0
	bytecode := in.patternAt(address)
	if in.booting || in.tiering.mode == CompileNever || len(bytecode) < abi.PatternCode+abi.PatternStateSize {
		return
	}
	clear(bytecode[abi.PatternState : abi.PatternCode+abi.PatternStateSize])
	bytecode[abi.PatternState] = byte(width)
	in.burn(int32(len(bytecode) / 16))
	t, which := &in.tiering, recipient{pattern: string(bytecode)}
	if _, ok := t.matchers[which.pattern]; !ok {
		in.orderMatcher(which, bytecode, width)
	}
	if t.matchers[which.pattern] == fastpath.MatcherPending {
		if in.miss(1); isUrgent {
			in.hasten(which)
		}
	}
	stack[0] = uint64(t.matchers[which.pattern])
}

func (in *Instance) orderMatcher(which recipient, bytecode []byte, width int) {
	const perPattern = 4 << 10
	if kept := len(bytecode) + perPattern; !in.afford(kept) || !in.host.Grow(int64(kept)) {
		return
	}
	t := &in.tiering
	if t.matchers == nil {
		t.matchers = map[string]uint32{}
	}
	t.matchers[which.pattern] = 0
	program, err := matcher.Compile(bytecode, width, in.canonical(uint32(bytecode[abi.PatternFlags])))
	if err == nil && in.affordCode(program) {
		t.matchers[which.pattern] = fastpath.MatcherPending
		in.order(which, program)
	}
	t.saved = nil
	in.burn(int32(len(bytecode) + fuelPerByte*program.Size))
}

func (in *Instance) onResetCaptures(stack []uint64) {
	realm, address, sizeAddress := stack[0], uint32(stack[1]), uint32(stack[2])
	stack[0] = uint64(address)
	bytecode := in.patternAt(address)
	in.burn(int32(8 * len(bytecode)))
	fixed := matcher.ResetCaptures(bytecode)
	if fixed == nil {
		return
	}
	fixed = append(fixed, in.view(address, in.load32(sizeAddress))[len(bytecode):]...)
	if stack[0] = in.call(cRuntimeMalloc, realm, uint64(len(fixed))); uint32(stack[0]) == 0 {
		in.Abort(ErrMemory)
	}
	copy(in.view(uint32(stack[0]), uint32(len(fixed))), fixed)
	in.store32(sizeAddress, uint32(len(fixed)))
	in.call(cRuntimeFree, realm, uint64(address))
}

// onCompileNewer has the parameters of lre_compile, whose message it leaves alone if it cannot help.
func (in *Instance) onCompileNewer(stack []uint64) {
	size, message, room := uint32(stack[0]), uint32(stack[1]), uint32(stack[2])
	flags, realm := uint32(stack[5]), stack[6]
	pattern := in.view(uint32(stack[3]), uint32(stack[4]))
	stack[0] = 0
	if refusal := in.cString(message); refusal != "invalid group" && refusal != "duplicate group name" {
		return
	}
	compile := func(pattern string, flags uint32) uint32 {
		text := place(in, pattern)
		defer in.release(text)
		return uint32(in.call(cCompileRegExp, uint64(size), uint64(message), uint64(room), text.pointer(),
			uint64(len(pattern)), uint64(flags), realm))
	}
	const fuelPerByte, longest = 256, 64 << 10
	source := string(pattern[:min(len(pattern), longest)])
	in.burn(fuelPerByte * int32(len(source)))
	lowered, reason := regexps.LowerNewer(source, regexps.Modes{
		IgnoreCase: flags&abi.RegExpIgnoreCase != 0, Multiline: flags&abi.RegExpMultiline != 0,
		DotAll: flags&abi.RegExpDotAll != 0, Unicode: flags&abi.RegExpUnicode != 0,
	}, in.folder(flags, compile))
	if reason != "" {
		copy(in.view(message, room), reason+"\x00")
	}
	if reason != "" || lowered.Pattern == "" {
		return
	}
	if lowered.DropsIgnoreCase {
		flags = flags&^abi.RegExpIgnoreCase | abi.RegExpShowsIgnoreCase
	}
	address := compile(lowered.Pattern, flags)
	if stack[0] = uint64(address); address != 0 && len(lowered.Twins) > 0 {
		in.restoreNames(address, size, lowered.Twins)
	}
}

// restoreNames gives groups their real names back, which are shorter than the made-up ones.
func (in *Instance) restoreNames(address, sizeAddress uint32, twins map[int]int) {
	start := abi.PatternCode + in.load32(address+abi.PatternCodeLength)
	table := in.view(address+start, in.load32(sizeAddress)-start)
	names := strings.Split(string(table), "\x00")
	for twin, first := range twins {
		if twin <= len(names) {
			names[twin-1] = names[first-1]
		}
	}
	in.store32(sizeAddress, start+uint32(copy(table, strings.Join(names, "\x00"))))
}

// cased lists, in order, the characters that may have another case.
var cased = sync.OnceValue(func() (list []rune) {
	const lastCased = 0x1e943
	for c := range rune(lastCased + 1) {
		isNew := c > 0x1000 && !unicode.In(c, unicode.L, unicode.M, unicode.N, unicode.S, unicode.P) &&
			(c < 0x2000 || c>>8 == 0xa7 || c>>8 == 0x10d || c>>8 == 0x16e) // The engine may know more letters than Go.
		if isNew || unicode.SimpleFold(c) != c || unicode.In(c, unicode.Lu, unicode.Ll, unicode.Lt) {
			list = append(list, c)
		}
	}
	return list
})

// folder asks the engine what an atom matches when it ignores case, so that a modifier agrees with the flag.
func (in *Instance) folder(flags uint32, compile func(string, uint32) uint32) regexps.Folder {
	canonical, known := in.canonical(flags), map[string]string{}
	format, last := `\u{%x}`, rune(unicode.MaxRune)
	if flags&abi.RegExpUnicode == 0 {
		format, last = `\u%04x`, 0xffff
	}
	written := 0
	return func(atom string) (string, bool) {
		const fuel, mostWritten = 20_000, 16 << 20
		if _, ok := known[atom]; !ok {
			in.burn(fuel)
			address := compile(atom, flags&abi.RegExpUnicode|abi.RegExpIgnoreCase)
			if address == 0 {
				return "", false
			}
			ranges, ok := matcher.OneCharacter(in.patternAt(address))
			if in.js(cRuntimeFree, uint64(address)); !ok {
				return "", false
			}
			var class strings.Builder
			for _, r := range unfold(ranges, canonical) {
				if r.Low <= last {
					fmt.Fprintf(&class, format+"-"+format, r.Low, min(r.High, last))
				}
			}
			known[atom] = "[" + class.String() + "]"
		}
		if written += len(known[atom]); written > mostWritten {
			in.Abort(ErrMemory)
		}
		return known[atom], true
	}
}

// unfold returns the characters whose canonical forms are in some ranges.
func unfold(ranges []matcher.Range, canonical func(rune) rune) (unfolded []matcher.Range) {
	// Membership changes only at these points.
	var edges []rune
	for _, r := range ranges {
		edges = append(edges, r.Low, r.High+1)
	}
	flipped := map[rune]bool{}
	for _, c := range cased() {
		if matcher.Contains(ranges, canonical(c)) != matcher.Contains(ranges, c) {
			edges, flipped[c] = append(edges, c, c+1), true
		}
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	for i, edge := range edges[:max(len(edges)-1, 0)] {
		switch previous := len(unfolded) - 1; {
		case matcher.Contains(ranges, edge) == flipped[edge]:
		case previous >= 0 && unfolded[previous].High == edge-1:
			unfolded[previous].High = edges[i+1] - 1
		default:
			unfolded = append(unfolded, matcher.Range{Low: edge, High: edges[i+1] - 1})
		}
	}
	return unfolded
}
