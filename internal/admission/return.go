package admission

import "context"

// Return waits for a place for a job that has had one and left it. Unlike Enter it is never
// refused, and reports false only if ctx ends first.
func (g *Gate) Return(ctx context.Context) bool {
	select {
	case g.places <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}
