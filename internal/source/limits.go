package source

import (
	"fmt"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/option"
)

// Limits are those of the job that code is prepared for.
type Limits interface {
	// Err is not nil once the job is ending. The parser then stops, and that error is returned.
	Err() error
	// TimeLeft is the time until the job's deadline.
	TimeLeft() time.Duration
	// Reserve asks for memory, which the caller releases once the code is prepared.
	Reserve(bytes int64) error
}

type noLimits struct{}

func (noLimits) Err() error              { return nil }
func (noLimits) TimeLeft() time.Duration { return time.Hour }
func (noLimits) Reserve(int64) error     { return nil }

// parserMemory is what the parser may hold for each byte of code.
const parserMemory = 32

// esbuild runs on the host, where a stack overflow ends the process and nothing can stop a slow
// transform. These bound what it is given, far above what real code needs. Within them, it is given
// only code that it would finish by the job's deadline even in the worst case.
const (
	// maxNesting is far below maxDepth, since renaming in nested scopes takes cubic time.
	maxNesting = 200
	// maxHeight bounds the syntax tree, in which each link of a chain is a level too.
	maxHeight = 4000
	// maxLookups bounds the scopes that are searched for names. A var is copied into each one.
	maxLookups     = 2 << 20
	hoistingWeight = 16
	// maxExpansion bounds the bytes of output that inlined enum values and long names could make.
	maxExpansion = 32 << 20
	// maxRescanning bounds the bytes read to place diagnostics, each of which may scan all the code.
	// It also keeps the tokens under 100,000, too few to overflow a stack however esbuild groups them.
	maxRescanning = 1 << 33
	// maxIndentation is the estimate of indentation past which the output has none.
	maxIndentation = 4 << 20
)

// cost estimates from above what esbuild would spend on the code.
type cost struct {
	nesting, height, tokens, lookups int
	// longest is the size of the longest name or enum value.
	longest        int64
	hasStringEnums bool
}

func (c *cost) count(tok token, depth int) {
	c.tokens++
	c.nesting = max(c.nesting, depth)
	if tok.kind == tokenName || tok.kind == tokenPrivateName {
		c.lookups = min(c.lookups+depth, 2*maxLookups)
		c.longest = max(c.longest, int64(len(tok.text)))
	}
}

// beginChain starts to measure a run of operators or suffixes, each of which adds to the height
// of all that came before it in the run. endChain takes what it returns.
func (c *cost) beginChain(depth int) (outer int) {
	outer, c.height = c.height, depth
	return outer
}

func (c *cost) endChain(outer int) { c.height = max(c.height, outer) }

// countEnumMember allows for members that are joined from others, and so can double in size.
func (c *cost) countEnumMember(text string, references int) {
	c.hasStringEnums = c.hasStringEnums || strings.ContainsAny(text, "'\"`") || strings.Contains(text, "typeof")
	size := int64(len(text))
	if c.hasStringEnums && strings.ContainsAny(text, "+`") {
		size += int64(references) * c.longest
	}
	c.longest = min(max(c.longest, size), maxExpansion)
}

// worstTime has rates that BenchmarkEsbuildWorstCases measures. Ordinary code takes only the first term.
func (c *cost) worstTime(size int) time.Duration {
	tokens, nesting := int64(c.tokens), int64(c.nesting)
	linear := 3000*tokens + 30*int64(size)
	return time.Duration(linear + 3*int64(size)*tokens + 100*int64(c.lookups) + 20*c.longest*tokens +
		nesting*nesting*min(nesting*50, tokens*20))
}

// worstMemory covers the syntax tree, a diagnostic for every other token, and the output.
func (c *cost) worstMemory() int64 {
	return int64(c.tokens)*(1000+4*c.longest) + 4*min(int64(c.nesting*c.tokens), maxIndentation)
}

// overrun is how far past the deadline esbuild may go.
const overrun = 40 * time.Millisecond

func (c *cost) check(size int, timeLeft time.Duration) *failure {
	const subject = "code with enums, namespaces, parameter properties, decorators or using must be compiled, and this "
	var problem string
	switch tokens := int64(c.tokens); {
	case c.nesting > maxNesting:
		problem = fmt.Sprintf("is nested more than %d levels deep", maxNesting)
	case c.height > maxHeight:
		problem = fmt.Sprintf("has a chain of more than %d operators or calls", maxHeight)
	case c.lookups > maxLookups:
		problem = "has too many deeply nested names"
	case c.longest*tokens > maxExpansion:
		problem = "has names or enum values that are too long"
	case int64(size)*tokens > maxRescanning:
		problem = "is too large for that"
	case c.worstTime(size)-overrun > max(timeLeft, 0):
		return &failure{
			message: subject + "could take longer to compile than the script has left", limit: true,
			hint: "Raise " + option.Timeout.String() + ", or do without that syntax: plain types need no compiling.",
		}
	default:
		return nil
	}
	return &failure{message: subject + problem, limit: true}
}
