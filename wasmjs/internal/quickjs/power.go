package quickjs

import (
	"encoding/binary"
	"math"
)

// Node takes pow from the system. glibc and the engine's C library share a method and its tables: x^y is 2^(y ln x /
// ln 2), where ln x is carried in two doubles and both steps start from a table of 128 entries. But on a processor
// that can fuse a multiplication and an addition, glibc does so, which changes about one result in a thousand. This
// file is a port of that routine with those operations fused. The float64 conversions forbid Go to fuse any others.
//
// The routine is from Arm's Optimized Routines: Copyright 2017-2018 Arm Limited, under the MIT licence. See NOTICE.md.

// doubleTable is an array of doubles in the guest's memory.
type doubleTable []byte

func (t doubleTable) bits(index int) uint64 { return binary.LittleEndian.Uint64(t[8*index:]) }
func (t doubleTable) at(index int) float64  { return math.Float64frombits(t.bits(index)) }

// The layout of the two tables, in doubles.
const (
	powerEntries = 128

	// Each entry of the first holds 1/c, a gap, and ln c in two parts, for a number c near 1.
	logLn2, logCoefficients, logEntries, logEntrySize = 0, 2, 9, 4
	// Each entry of the second holds a root of two, as a relative correction and as bits.
	expSteps, expRounder, expStep, expCoefficients, expEntries, expEntrySize = 0, 1, 2, 4, 14, 2
)

func (in *Instance) onPower(stack []uint64) {
	const fuel = 4
	x, y := math.Float64frombits(stack[0]), math.Float64frombits(stack[1])
	logarithms := in.view(uint32(stack[2]), 8*(logEntries+powerEntries*logEntrySize))
	powers := in.view(uint32(stack[3]), 8*(expEntries+powerEntries*expEntrySize))
	high, low := preciseLog(logarithms, x)
	product := float64(y * high)
	stack[0] = math.Float64bits(preciseExp(powers, product, math.FMA(y, low, math.FMA(y, high, -product))))
	in.burn(fuel)
}

// preciseLog returns ln x as a sum. With x = 2^k c (1 + r), that is k ln 2 + ln c + ln(1 + r).
func preciseLog(table doubleTable, x float64) (high, low float64) {
	const lowest = 0x3fe6955500000000 // The entries cover the numbers from this one, about 0.705, to its double.
	bits := math.Float64bits(x)
	if x < 0x1p-1022 {
		bits = math.Float64bits(x*0x1p52) - 52<<52
	}
	distance := int64(bits - lowest)
	k := distance >> 52
	entry := logEntries + logEntrySize*int(distance>>45&(powerEntries-1))
	r := math.FMA(math.Float64frombits(bits-uint64(k)<<52), table.at(entry), -1)

	base := math.FMA(float64(k), table.at(logLn2), table.at(entry+2))
	linear := base + r
	slope := float64(table.at(logCoefficients) * r)
	square := float64(slope * r)
	quadratic := linear + square
	lost := math.FMA(float64(k), table.at(logLn2+1), table.at(entry+3)) + (base - linear + r)
	lost = lost + math.FMA(slope, r, -square) + (linear - quadratic + square)

	pair := func(i int) float64 { return math.FMA(r, table.at(logCoefficients+i+1), table.at(logCoefficients+i)) }
	lost = math.FMA(r*square, math.FMA(square, math.FMA(square, pair(5), pair(3)), pair(1)), lost)
	high = quadratic + lost
	return high, quadratic - high + lost
}

// preciseExp returns exp(high + low). With that sum as n ln 2 / 128 + r, it is 2^(n / 128) exp(r).
func preciseExp(table doubleTable, high, low float64) float64 {
	size := math.Abs(high)
	switch {
	case size < 0x1p-54:
		return 1 + high
	case size >= 1024:
		return math.Exp(high) // Zero or infinity.
	}
	n := math.FMA(table.at(expSteps), high, table.at(expRounder)) - table.at(expRounder)
	r := math.FMA(n, table.at(expStep+1), math.FMA(n, table.at(expStep), high)) + low
	entry := expEntries + expEntrySize*int(int64(n)&(powerEntries-1))
	pair := func(i int) float64 { return math.FMA(r, table.at(expCoefficients+i+1), table.at(expCoefficients+i)) }
	square := r * r
	growth := math.FMA(square*square, pair(2), math.FMA(square, pair(0), table.at(entry)+r))
	scaleOver := func(power int64) float64 {
		return math.Float64frombits(table.bits(entry+1) + uint64(int64(n)<<45-power<<52))
	}
	switch {
	case size < 512:
		return math.FMA(scaleOver(0), growth, scaleOver(0))
	case high > 0:
		return math.FMA(scaleOver(1009), growth, scaleOver(1009)) * 0x1p1009
	}
	scale := scaleOver(-1022)
	added := float64(scale * growth)
	sum := scale + added
	if sum < 1 { // The result is subnormal. Adding 1 rounds it once, at its last bit.
		shifted := 1 + sum
		sum = shifted + (1 - shifted + sum + (scale - sum + added)) - 1
	}
	return sum * 0x1p-1022
}
