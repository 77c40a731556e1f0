package quickjs

import (
	"math"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/regexps"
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

// burn charges the guest for the host's work.
func (in *Instance) burn(amount int32) {
	if in.SetFuel(in.Fuel() - amount); in.Fuel() < 0 {
		in.host.Refuel()
	}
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
	text := place(in, lowered)
	stack[0] = in.call(cCompileRegExp, size, uint64(message), uint64(room), text.pointer(), uint64(len(lowered)),
		uint64(flags|abi.RegExpUnicode), realm)
	in.release(text)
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
