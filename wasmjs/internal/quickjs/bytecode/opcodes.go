package bytecode

// The numbers of QuickJS's instructions, in the build that go.mod pins. The scripts under
// testdata/node/errors check them.
const (
	opPushInt32        = 1
	opPushConstant     = 2
	opPushAtom         = 4
	opUndefined        = 6
	opNull             = 7
	opPushThis         = 8
	opFalse            = 9
	opTrue             = 10
	opObject           = 11
	opDrop             = 14
	opNip              = 15
	opDup              = 17
	opLastShuffle      = 32
	opConstruct        = 33
	opCall             = 34
	opTailCall         = 35
	opCallMethod       = 36
	opTailCallMethod   = 37
	opArrayFrom        = 38
	opApply            = 39
	opReturn           = 40
	opReturnUndefined  = 41
	opCheckBrand       = 45
	opReturnAsync      = 47
	opThrow            = 48
	opThrowError       = 49
	opEval             = 50
	opRegExp           = 52
	opGetGlobalIfAny   = 55
	opGetGlobal        = 56
	opPutGlobal        = 57
	opGetField         = 64
	opGetFieldKeeping  = 65
	opPutField         = 66
	opGetPrivate       = 67
	opPutPrivate       = 68
	opGetIndex         = 70
	opGetIndexKeeping  = 71
	opPutIndex         = 72
	opAppend           = 81
	opCopyProperties   = 82
	opDefineClass      = 85
	opDefineNamedClass = 86
	opGetLocal         = 87 // Then put and set, and all three for arguments and captured variables.
	opSetCaptured      = 95
	opGetLocalChecked  = 97
	opGetCapturedCheck = 100
	opIfFalse          = 104
	opIfTrue           = 105
	opGoto             = 106
	opCatch            = 107
	opEnterFinally     = 108
	opLeaveFinally     = 109
	opLeaveCatch       = 110
	opToObject         = 112
	opToKey            = 113
	opToKeyOfObject    = 114
	opForOf            = 126
	opForAwait         = 127
	opForOfNext        = 129
	opAwait            = 138
	opNegate           = 139
	opPlus             = 140
	opAddToLocal       = 147
	opComplement       = 148
	opNot              = 149
	opTypeOf           = 150
	opDelete           = 151
	opMultiply         = 153
	opPower            = 164
	opInstanceOf       = 169
	opIn               = 170
	opStrictEqual      = 173
	opStrictUnequal    = 174
	opIsNullish        = 175
	opPrivateIn        = 176
	opPushMinusOne     = 185
	opPushSeven        = 193
	opPushInt8         = 194
	opPushInt16        = 195
	opPushConstant8    = 196
	opPushEmptyString  = 198
	opGetLocal8        = 199
	opSetLocal8        = 201
	opGetTwoLocals     = 202
	opGetLocal0        = 203 // Like opGetLocal and its kin, each for the first four variables.
	opSetCaptured3     = 238
	opGetLength        = 239
	opIfFalse8         = 240
	opIfTrue8          = 241
	opGoto8            = 242
	opGoto16           = 243
	opCall0            = 244
	opCall3            = 247
	opIsUndefined      = 248
)

// The engine's own table gives each instruction's size and effect on the stack, in four bytes.
// Entries that only its compiler uses stand before the short forms.
const (
	compilerOnly = 19
	// TableSize is the size of that table.
	TableSize = 4 * (252 + compilerOnly)
)

// shuffled gives what an instruction from opNip to opLastShuffle leaves of the values a, b, c...
func shuffled(op byte) string {
	return [...]string{
		"b", "bc", "aa", "aab", "abab", "abcabc", "bab", "cabc", "dabcd", "bac", "cabd", "dabce",
		"ba", "cdab", "bca", "cab", "bcda", "bcdea",
	}[op-opNip]
}

func binaryOperator(op byte) string {
	return [...]string{
		"*", "/", "%", "+", "-", "<<", ">>", ">>>", "&", "^", "|", "**",
		"<", "<=", ">", ">=", "instanceof", "in", "==", "!=", "===", "!==",
	}[op-opMultiply]
}

type instruction struct {
	op           byte
	start, end   int
	pops, pushes int
	// operand is the first immediate, sign-extended.
	operand int32
}

type function struct{ code, table []byte }

// at returns an instruction of no size where there is none.
func (f function) at(start int) instruction {
	if start < 0 || start >= len(f.code) {
		return instruction{}
	}
	op := f.code[start]
	row := int(op)
	if op >= opPushMinusOne {
		row += compilerOnly
	}
	if 4*row+4 > len(f.table) {
		return instruction{}
	}
	entry := f.table[4*row:]
	in := instruction{op: op, start: start, end: start + int(entry[0]), pops: int(entry[1]), pushes: int(entry[2])}
	if in.end <= start || in.end > len(f.code) {
		return instruction{}
	}
	switch b := f.code[start+1 : in.end]; {
	case len(b) >= 4 && op != opEval:
		in.operand = int32(b[0]) | int32(b[1])<<8 | int32(b[2])<<16 | int32(b[3])<<24
	case len(b) >= 2:
		in.operand = int32(int16(b[0]) | int16(b[1])<<8)
	case len(b) == 1:
		in.operand = int32(int8(b[0]))
	}
	switch {
	case op >= opConstruct && op <= opArrayFrom, op == opEval:
		in.pops += int(uint16(in.operand))
	case op >= opCall0 && op <= opCall3:
		in.pops += int(op - opCall0)
	}
	return in
}

// index is the operand of an instruction that names a variable or a constant.
func (in instruction) index() uint32 {
	return uint32(in.operand) & uint32(uint64(1)<<(8*min(in.end-in.start-1, 4))-1)
}

func (in instruction) target() int { return in.start + 1 + int(in.operand) }

// IsThrow reports whether the last byte that a function ran is a throw statement.
func IsThrow(last byte) bool { return last == opThrow }
