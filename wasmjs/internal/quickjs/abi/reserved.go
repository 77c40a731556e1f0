package abi

// The linker leaves the first kilobyte of memory unused, and our fixes keep their state there. Unlike a global, such
// state is part of the snapshot, and is reset with the memory after a job.
const (
	// UndefinedSlot holds undefined, for a cache to point to when a property is absent.
	UndefinedSlot = 200
	// CharacterTable points to the strings of one character that compiled code has needed.
	CharacterTable = 208
	// CompileEagerly is not zero if every function is to go to the second tier when it is first called.
	CompileEagerly = 212
	// HeapEnd is where the C library believes that the memory ends.
	HeapEnd = 216
	// NativeStackUsed is about how much of wazero's stack the large compiled functions that are running have taken.
	NativeStackUsed = 220

	// LastMatchRegExp and LastMatchInput hold references to the values of the last successful match, or zeros.
	LastMatchRegExp = 224
	LastMatchInput  = 232
	LastMatchIndex  = 240

	// InnermostJoin points to a list, on the stack, of the arrays that are being joined.
	InnermostJoin = 248

	// FreeListsStart and FreeListsEnd bound the heads and lengths of the lists in which freed small blocks wait.
	// Zeroing them forgets those blocks.
	FreeListsStart = 256
	FreeListsEnd   = FreeListsStart + LargestListed/2 + 8
	// LargestListed is the size of the largest block that has a list.
	LargestListed = 512

	// SharedText points to the text that is being parsed, while its functions are to refer to it rather than copy it.
	// Its length and its 64-bit name follow. KeptTexts starts the list of the texts that functions refer to.
	SharedText       = 528
	SharedTextLength = 532
	SharedTextName   = 536
	KeptTexts        = 544

	reservedEnd = 1024
)
