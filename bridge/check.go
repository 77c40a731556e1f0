package bridge

import (
	"context"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/bridge/internal/upstream"
	"github.com/jsandbox/jsandbox/internal/wildcard"
)

// Warnings lists what [LoadConfig] ignored or had to guess, and the servers whose entries it could not
// fill in. [New] has logged them.
func (b *Bridge) Warnings() []string { return slices.Clone(b.config.warnings) }

// Check is what [Bridge.Check] found.
type Check struct {
	// Tools counts those that may be called.
	Tools int
	// UnusedPatterns are those in the server's lists and approvals that match none of its tools. A
	// misspelled denial denies nothing.
	UnusedPatterns []string
}

// Check starts a server and compares its tools with its rules.
func (b *Bridge) Check(ctx context.Context, server string) (Check, error) {
	s, listed, err := b.all().open(ctx, server, upstream.Connected)
	if err != nil {
		return Check{}, err
	}
	known := append(namesOf(listed.all, toolName), resourcesName, promptsName)
	isUsed := func(fold func(string) string) func(string) bool {
		return func(pattern string) bool {
			return slices.ContainsFunc(known, func(name string) bool {
				return wildcard.Match(fold(pattern), fold(name))
			})
		}
	}
	approvals := namesOf(s.Approvals, func(rule ApprovalRule) string { return rule.Pattern })
	return Check{Tools: len(listed.allowed), UnusedPatterns: slices.Concat(
		slices.DeleteFunc(slices.Clone(s.AllowTools), isUsed(strings.Clone)),
		slices.DeleteFunc(slices.Concat(s.DenyTools, approvals), isUsed(strings.ToLower)),
	)}, nil
}
