package backend

// An attempt whose Program has a Cell is a cell of a stateful session. Instance.Run then runs it among the variables
// of the cells before, and says in Outcome.Cell what became of them. All the cells of a session have one Network.

// Account is a share of the memory budget.
type Account interface {
	Grow(bytes int64) bool
	Shrink(bytes int64)
}

// CellOutcome is what became of a stateful session's variables.
type CellOutcome struct {
	State CellState
	// Fresh reports that the cell found no earlier cell's variables.
	Fresh bool
	// Closed reports that a rollback or a fork has closed what the heap had open, such as files and sockets.
	Closed bool
	// LeavesWork reports timers, servers or I/O that the cell did not wait for.
	LeavesWork bool
}

// CellState is the fate of the variables.
type CellState int

// The fates.
const (
	// NotRun means that the cell did not start.
	NotRun CellState = iota
	// Kept means that they are as the cell left them.
	Kept
	// RolledBack means that they are as before the cell. The router then takes back its changes to files.
	RolledBack
	// Lost means that the next cell starts without any.
	Lost
)

// Forker is a resident that can be copied.
type Forker interface {
	Resident
	// Fork returns an independent instance with the same variables. spec is the new session's. closed reports that
	// something is left out, as in [CellOutcome]. It is called between calls.
	Fork(spec Spec) (fork Resident, closed bool)
}
