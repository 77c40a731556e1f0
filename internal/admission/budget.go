package admission

import (
	"context"
	"errors"
	"sync"
)

// ErrExhausted is for work that stops because its account cannot grow.
var ErrExhausted = errors.New("the memory budget is used up")

// Budget is the memory that all jobs share.
type Budget struct {
	total int64
	mu    sync.Mutex
	used  int64
}

// NewBudget returns a budget of so many bytes.
func NewBudget(total int64) *Budget { return &Budget{total: total} }

// Used is how many bytes the open accounts hold.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// Account is one job's share of a [Budget].
type Account struct {
	budget *Budget
	held   int64
	closed bool
}

// Open returns an empty account, which the caller closes.
func (b *Budget) Open() *Account { return &Account{budget: b} }

// smallJob is the size up to which a job may use the last eighth of the budget, so that a few
// large ones cannot shut out the rest.
const smallJob = 8 << 20

// Grow reports whether the job may hold so many bytes more.
func (a *Account) Grow(bytes int64) bool {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	available := b.total - b.used
	if a.held+bytes > smallJob {
		available -= b.total / 8
	}
	if a.closed || bytes > available {
		return false
	}
	a.held += bytes
	b.used += bytes
	return true
}

// Shrink gives back so many bytes, or all that the job holds if that is less.
func (a *Account) Shrink(bytes int64) {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	bytes = min(bytes, a.held)
	a.held -= bytes
	a.budget.used -= bytes
}

// Close gives back all that the job held.
func (a *Account) Close() {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.budget.used -= a.held
	a.held, a.closed = 0, true
}

type accountKey struct{}

// WithAccount names the account that is charged for the work done under the returned context.
func WithAccount(ctx context.Context, account *Account) context.Context {
	return context.WithValue(ctx, accountKey{}, account)
}

// AccountOf returns the account of [WithAccount], or nil.
func AccountOf(ctx context.Context) *Account {
	account, _ := ctx.Value(accountKey{}).(*Account)
	return account
}
