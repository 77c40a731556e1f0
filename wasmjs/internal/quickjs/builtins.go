package quickjs

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fixes"
	"github.com/jsandbox/jsandbox/wasmjs/internal/regexps"
	"github.com/jsandbox/jsandbox/wasmjs/internal/timsort"
)

// toNumber converts a borrowed value. It fails with an exception thrown.
func (in *Instance) toNumber(realm uint64, v Value) (float64, bool) {
	if number, ok := v.AsNumber(); ok {
		return number, true
	}
	result := in.reserve(8)
	ok := int32(in.call(cToFloat, realm, result.pointer(), uint64(v))) == 0
	number := math.Float64frombits(in.load64(result.address))
	in.release(result)
	return number, ok
}

// The layout of what Array.prototype.sort works on.
const (
	sortSlotSize = 24
	slotPosition = 16

	sortRealm      = 0
	sortFailed     = 4
	sortComparator = 16
)

func (in *Instance) onSort(stack []uint64) {
	slots, count, state := uint32(stack[0]), uint32(stack[1]), uint32(stack[2])
	// Each level holds a stack of the host's. QuickJS's own sort holds none, and can throw a RangeError.
	const deepest = 200
	if stack[0] = uint64(uint32(Bool(in.depth < deepest))); in.depth >= deepest || count < 2 {
		return
	}
	// The slots' own size, which is checked here, bounds the host's copy.
	values := make([]Value, len(in.view(slots, min(count, math.MaxUint32/sortSlotSize)*sortSlotSize))/sortSlotSize)
	for i := range values {
		values[i] = Value(in.load64(slots + uint32(i)*sortSlotSize))
	}
	realm, comparator := uint64(in.load32(state+sortRealm)), Value(in.load64(state+sortComparator))
	if !in.sortNumbers(values, comparator) && !in.sortBy(realm, values, comparator) {
		in.store32(state+sortFailed, 1)
		return
	}
	for i, v := range values {
		slot := slots + uint32(i)*sortSlotSize
		in.store64(slot, uint64(v))
		in.store64(slot+slotPosition, math.MaxUint64) // A value still at its position would not be written back.
	}
}

// sortBy fails with an exception thrown.
func (in *Instance) sortBy(realm uint64, values []Value, comparator Value) bool {
	pair, ok := in.reserve(16), true
	timsort.Sort(values, func(a, b Value) bool {
		if !ok {
			return false
		}
		in.store64(pair.address, uint64(a))
		in.store64(pair.address+8, uint64(b))
		result := Value(in.call(cCall, realm, uint64(comparator), uint64(Undefined), 2, pair.pointer()))
		var order float64
		if ok = result != Exception; ok {
			order, ok = in.toNumber(realm, result)
			in.Free(result)
		}
		return order < 0
	})
	in.release(pair)
	return ok
}

// sortNumbers spares the calls of the commonest comparator, where they could not be observed. It
// reports whether it has sorted.
func (in *Instance) sortNumbers(values []Value, comparator Value) bool {
	const worthLooking, fuelForComparison = 12, 4
	if len(values) < worthLooking || slices.ContainsFunc(values, func(v Value) bool { _, ok := v.AsNumber(); return !ok }) {
		return false
	}
	source := in.js(cFunctionSource, uint64(comparator))
	if source == Exception {
		in.Free(in.Catch())
		return false
	}
	sign := signOfSubtraction(in.briefly(source))
	in.Free(source)
	if sign == 0 {
		return false
	}
	compared := 0
	timsort.Sort(values, func(a, b Value) bool {
		if compared++; compared%1024 == 0 {
			in.burn(1024 * fuelForComparison)
		}
		x, _ := a.AsNumber()
		y, _ := b.AsNumber()
		return sign*(x-y) < 0
	})
	in.burn(int32(compared % 1024 * fuelForComparison))
	return true
}

// signOfSubtraction gives 1 for the source `(a, b) => a - b`, -1 for its reverse, and 0 for all else.
func signOfSubtraction(source string) float64 {
	head, body, _ := strings.Cut(source, "=>")
	head, body = strings.ReplaceAll(head, " ", ""), strings.ReplaceAll(body, " ", "")
	a, b, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(head, "("), ")"), ",")
	if strings.Trim(a+b, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$") != "" {
		return 0
	}
	switch body {
	case a + "-" + b:
		return 1
	case b + "-" + a:
		return -1
	}
	return 0
}

// burn charges the guest for the host's work.
func (in *Instance) burn(amount int32) {
	if in.SetFuel(in.Fuel() - amount); in.Fuel() < 0 {
		in.host.Refuel()
	}
}

// onHypot scales by the largest argument and sums with compensation, which gives V8's last digit.
func (in *Instance) onHypot(stack []uint64) {
	realm, count, arguments := stack[0], uint32(stack[1]), uint32(stack[2])
	sizes, largest := make([]float64, 0, 4), 0.0
	for i := range count {
		number, ok := in.toNumber(realm, Value(in.load64(arguments+8*i)))
		if !ok {
			stack[0] = uint64(Exception)
			return
		}
		if sizes = append(sizes, math.Abs(number)); sizes[i] > largest {
			largest = sizes[i]
		}
	}
	in.burn(int32(count))
	if math.IsInf(largest, 1) {
		stack[0] = uint64(Number(largest))
		return
	}
	if largest == 0 {
		largest = 1
	}
	var sum, lost float64
	for _, size := range sizes {
		scaled := size / largest
		term := float64(scaled*scaled) - lost // The conversion forbids a fused operation.
		next := sum + term
		sum, lost = next, next-sum-term
	}
	stack[0] = uint64(Number(math.Sqrt(sum) * largest))
}

func onLog(_ *Instance, stack []uint64) {
	// On amd64, math.Log takes a subnormal number for the smallest normal one.
	const smallestNormal, shift = 0x1p-1022, 54
	x, scale := math.Float64frombits(stack[0]), 0.0
	if x > 0 && x < smallestNormal {
		x, scale = x*(1<<shift), shift*math.Ln2
	}
	stack[0] = math.Float64bits(math.Log(x) - scale)
}

// onCompileSets has the parameters of lre_compile.
func (in *Instance) onCompileSets(stack []uint64) {
	size, message, room, flags, realm := stack[0], uint32(stack[1]), uint32(stack[2]), uint32(stack[5]), stack[6]
	const fuelPerByte = 32
	in.burn(fuelPerByte * int32(min(uint32(stack[4]), 64<<10)))
	pattern := in.view(uint32(stack[3]), uint32(stack[4]))
	lowered, reason := regexps.LowerSets(pattern)
	if reason != "" {
		copy(in.view(message, room), reason+"\x00")
		stack[0] = 0
		return
	}
	if bytes.Contains(pattern, []byte(regexps.EmojiProperty)) {
		flags |= fixes.FlagEmoji
	}
	text := place(in, lowered)
	stack[0] = in.call(cCompileRegExp, size, uint64(message), uint64(room), text.pointer(), uint64(len(lowered)), uint64(flags|fixes.FlagUnicode), realm)
	in.release(text)
}

func (in *Instance) onCheckEmoji(stack []uint64) {
	const unitsForFuel = 16
	address, length := uint32(stack[0]), uint32(stack[1])
	in.burn(int32(length / unitsForFuel))
	stack[0] = 0
	if regexps.MayHoldListedEmoji(in.view(address, 2*length)) {
		in.host.Unsupported(regexps.EmojiProperty + " on a text with flags or joined emoji")
		stack[0] = 1
	}
}

// onRejectRegExp has the parameters of JS_ThrowSyntaxError, then the pattern.
func (in *Instance) onRejectRegExp(stack []uint64) {
	if details := uint32(stack[2]); details != 0 {
		if feature, ok := regexps.Lacking(in.briefly(Value(stack[3])), in.cString(in.load32(details))); ok {
			stack[0] = uint64(in.host.Unsupported(feature + " in a regular expression"))
			return
		}
	}
	stack[0] = in.call(cThrowSyntaxError, stack[:3]...)
}

// briefly returns a string's text, unless copying it would be much work, since that is not metered.
func (in *Instance) briefly(v Value) string {
	if in.Weight([]Value{v}) > 64<<10 {
		return "..."
	}
	text, _ := in.AsString(v)
	return text
}
