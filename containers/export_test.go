package containers

import "time"

// Idle has the pool do what it would after so long with no job.
func Idle(b *Backend, elapsed time.Duration) { b.driver.pool.trim(time.Now().Add(elapsed)) }
