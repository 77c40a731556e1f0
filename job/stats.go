package job

// Stats is what a sandbox is doing at one moment.
type Stats struct {
	// Running and Waiting count jobs. Those that wait for an install or a container are Waiting.
	Running, Waiting int
	Sessions         int
	// Containers includes the warm ones.
	Containers int
	// MemoryInUse is how many bytes of MemoryBudget jobs and sessions hold.
	MemoryInUse, MemoryBudget int64
}
