package abi

// The linker leaves the first kilobyte of memory unused, and our fixes keep their state there. Unlike a global, such
// state is part of the snapshot, and is reset with the memory after a job.
const (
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

	reservedEnd = 1024
)
