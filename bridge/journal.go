package bridge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/bridge/internal/names"
	"github.com/jsandbox/jsandbox/internal/mask"
	"github.com/jsandbox/jsandbox/job"
)

// journal is what a script's calls have done. If the script fails, the model that wrote it will try
// again, and must know which calls not to repeat. A nil journal records nothing.
type journal struct {
	secrets *mask.Masker

	mu sync.Mutex
	// listed describes the first calls that may have changed something, in the order of their ends.
	// counted has the number of the other completed calls, by tool.
	listed  []string
	counted map[string]int
	// inFlight names the calls that are in flight, or that were when they were canceled.
	inFlight []string
	notes    []string
}

// begin notes a call as in flight.
func (j *journal) begin(made Call) (finish func()) {
	if j == nil {
		return func() {}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	name := made.name()
	j.inFlight = append(j.inFlight, name)
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		i := slices.Index(j.inFlight, name)
		j.inFlight = slices.Delete(j.inFlight, i, i+1)
	}
}

func (j *journal) complete(made Call, isError bool) {
	if isError {
		j.add(made, " (the tool reported an error)")
	} else {
		j.add(made, "")
	}
}

// doubt notes a call that was sent but got no answer.
func (j *journal) doubt(made Call) { j.add(made, " (no answer, but it may have had its effect)") }

func (j *journal) add(made Call, remark string) {
	if j == nil {
		return
	}
	const mostListed, room = 50, 160
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case made.Annotations != nil && made.Annotations.ReadOnlyHint:
		if remark == "" {
			j.counted[made.name()+", which is read-only"]++
		}
	case len(j.listed) < mostListed:
		j.listed = append(j.listed, made.describe(j.secrets, room)+remark)
	default:
		j.counted[made.name()+remark]++
	}
}

func (j *journal) note(text string) {
	if j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.notes = append(j.notes, text)
	}
}

// report adds the journal to the result of its script.
func (j *journal) report(result *job.Result) {
	j.mu.Lock()
	defer j.mu.Unlock()
	result.Notes = append(result.Notes, slices.Compact(j.notes)...)
	if len(j.inFlight) > 0 {
		if !strings.HasSuffix(cmp.Or(result.Stderr, "\n"), "\n") {
			result.Stderr += "\n"
		}
		inFlight := names.List(slices.Compact(slices.Sorted(slices.Values(j.inFlight))))
		result.Stderr += "The script ended with calls in flight: " + inFlight +
			". They were canceled, but may have had their effect.\n"
	}

	lines := slices.Clone(j.listed)
	for _, name := range slices.Sorted(maps.Keys(j.counted)) {
		lines = append(lines, fmt.Sprintf("%d × %s", j.counted[name], name))
	}
	const heading = "These tool calls had completed. Do not repeat those that changed something:\n- "
	switch completed := heading + strings.Join(lines, "\n- "); {
	case result.Error != nil && lines != nil:
		result.Error = result.Error.WithHint(strings.TrimSpace(result.Error.Hint + "\n" + completed))
	case j.listed != nil && strings.Contains(result.Stderr, "Error"): // It may end in catch(console.error).
		result.Notes = append(result.Notes, completed)
	}
}
