package backend

import (
	"fmt"

	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// The errors of limits are made here, so that both backends say the same.

// MemoryError reports that a script passed its memory limit.
func MemoryError(limit int64) *job.Error {
	return job.Errorf(job.CodeMemory, "The script ran out of memory: the limit is %s.", Size(limit)).
		WithHint("Hold less at once, for example by streaming or working in batches, or raise " +
			option.Memory.String() + ".")
}

// BudgetError reports that all jobs together have used up the memory.
func BudgetError() *job.Error {
	return job.Errorf(job.CodeBusy, "The memory that all running jobs share is used up.").
		WithHint("Try again shortly, or raise " + option.MemoryBudget.String() + ".")
}

// FuelError reports that a script passed its fuel limit.
func FuelError(limit int64) *job.Error {
	return job.Errorf(job.CodeFuel, "The script ran out of fuel: the limit is %d.", limit).
		WithHint("Look for an endless loop, do less work, or raise the fuel limit.")
}

// StackError reports an overflow of the stack that the script could not catch.
func StackError() *job.Error {
	return job.Errorf(job.CodeLimit, "Maximum call stack size exceeded: the stack limit was passed inside the engine.").
		WithHint("Nest code and data less deeply.")
}

// Size formats a number of bytes in the largest unit that divides it.
func Size(bytes int64) string {
	for i, unit := range []string{"GiB", "MiB", "KiB"} {
		if shift := 30 - 10*i; bytes > 0 && bytes%(1<<shift) == 0 {
			return fmt.Sprintf("%d %s", bytes>>shift, unit)
		}
	}
	return fmt.Sprintf("%d bytes", bytes)
}
