package abi

// The bytecode of a regular expression starts with a header. The names of its groups follow the code.
const (
	PatternFlags        = 0
	PatternCaptureCount = 2
	PatternCodeLength   = 4
	PatternCode         = 8
	// We start the code with PatternStateSize bytes: a jump, and a word at PatternState for each width of text.
	PatternState     = PatternCode + 5
	PatternStateSize = 13
	// PatternSearchSize is the size of the loop that tries each position, which follows unless the flag y is set.
	PatternSearchSize = 11
)

// More flags of a compiled regular expression.
const (
	RegExpGlobal     = 1 << 0
	RegExpIgnoreCase = 1 << 1
	RegExpMultiline  = 1 << 2
	RegExpDotAll     = 1 << 3
	RegExpSticky     = 1 << 5
	RegExpIndices    = 1 << 6
	RegExpNamed      = 1 << 7
	// RegExpShowsIgnoreCase is ours. The pattern has the i flag, but was rewritten to match without it.
	RegExpShowsIgnoreCase = 1 << 14
)

// The results of lre_exec.
const (
	MatchInterrupted = -2
	MatchNoMemory    = -1
	MatchFailed      = 0
	MatchFound       = 1
)

// PatternOp is an opcode of a regular expression.
type PatternOp byte

// The opcodes. A jump's operand counts from the end of its instruction.
const (
	PatternChar8 PatternOp = 1 + iota
	PatternChar16
	PatternChar32
	PatternDot
	PatternAny
	PatternLineStart
	PatternLineEnd
	PatternGoto
	// PatternSplitJump tries its target first, and PatternSplitNext the next instruction.
	PatternSplitJump
	PatternSplitNext
	// PatternMatch also ends the body of a lookahead or of a PatternRepeat.
	PatternMatch
	PatternSaveStart
	PatternSaveEnd
	PatternSaveReset
	// PatternLoop counts down the top of the stack, and jumps unless that is then zero.
	PatternLoop
	PatternPush
	PatternDrop
	PatternBoundary
	PatternNotBoundary
	PatternReference
	PatternBackwardReference
	// PatternRange16 and PatternRange32 have a 16-bit count, and then pairs of inclusive bounds.
	PatternRange16
	PatternRange32
	PatternLookahead
	PatternNegativeLookahead
	PatternPushPosition
	PatternCheckAdvance
	PatternPrevious
	// PatternRepeat is a greedy loop over a body that has no choices. Its operands are the body's size, the least and
	// the most turns, and the number of characters in a turn.
	PatternRepeat
)

// PatternOpSizes has the size of each instruction, without its ranges.
const PatternOpSizes = "\x00\x02\x03\x05\x01\x01\x01\x01\x05\x05\x05\x01\x02\x02\x03\x05\x05\x01\x01\x01\x02\x02" +
	"\x03\x03\x05\x05\x01\x01\x01\x11"

// RegExpGetters gives the flag that each of the first properties of RegExp.prototype reads. The first two are `flags`
// and `source`.
var RegExpGetters = [...]int64{
	0, 0, RegExpGlobal, RegExpIgnoreCase, RegExpMultiline, RegExpDotAll, RegExpUnicode, RegExpUnicodeSets,
	RegExpSticky, RegExpIndices,
}
