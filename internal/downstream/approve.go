package downstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Kind is the sort of thing that a person is asked about, as the question calls it.
type Kind string

// The kinds.
const (
	Tool Kind = "tool"
	Host Kind = "host"
)

// Action is something that a script wants to do.
type Action struct {
	Kind Kind
	// Name is what an answer of "from now on" allows: a server's tool, or a host and its port.
	Name string
	// Describe returns one line that shows the action in about so many characters. Default: Name.
	Describe func(room int) string
}

func (a Action) key() [2]string { return [2]string{string(a.Kind), a.Name} }

const (
	// gatherFor is how long a question waits for the next of a burst of parallel actions.
	gatherFor = 100 * time.Millisecond
	// Patience is how long a person may take to answer. The script's clock stands still meanwhile,
	// so this also bounds the extra time that it can compute.
	Patience = 10 * time.Minute
	// mostRefusals keeps a script that catches refusals from asking without end.
	mostRefusals = 3
)

// questions puts one question at a time before the person.
type questions struct {
	mu       sync.Mutex
	waiting  []*pending
	asking   bool
	refusals int
}

type pending struct {
	Action
	ctx    context.Context
	answer chan error
}

// Allows reports whether the person has allowed an action from now on.
func (c *Client) Allows(action Action) bool { return c != nil && c.Consent.covers(action) }

// Approve asks the person, and returns nil if they allow the action. Actions that come together
// share one question. The client must be one that [Client.CanAsk].
func (c *Client) Approve(ctx context.Context, action Action) error {
	if c.Allows(action) {
		return nil
	}
	p, q := &pending{action, ctx, make(chan error, 1)}, &c.questions
	q.mu.Lock()
	if q.waiting = append(q.waiting, p); !q.asking {
		q.asking = true
		go c.askAll()
	}
	q.mu.Unlock()
	select {
	case err := <-p.answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Client) askAll() {
	for group := c.gather(); group != nil; group = c.gather() {
		err := errors.New("the user has declined several calls of this script, and is not asked again")
		if c.questions.refusals < mostRefusals {
			if err = c.ask(group); err != nil {
				c.questions.refusals++
			}
		}
		for _, p := range group {
			p.answer <- err
		}
	}
}

// gather waits for a burst to end, and takes its actions of one kind. It returns nil if none wait.
func (c *Client) gather() (group []*pending) {
	q := &c.questions
	q.mu.Lock()
	defer q.mu.Unlock()
	const longestWait = 10 * gatherFor
	for seen, start := 0, time.Now(); len(q.waiting) > seen && time.Since(start) < longestWait; {
		seen = len(q.waiting)
		q.mu.Unlock()
		time.Sleep(gatherFor)
		q.mu.Lock()
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(p *pending) bool {
		switch {
		case p.ctx.Err() != nil:
		case c.Allows(p.Action):
			p.answer <- nil
		case group == nil || group[0].Kind == p.Kind:
			group = append(group, p)
		default:
			return false
		}
		return true
	})
	q.asking = group != nil
	return group
}

func (c *Client) ask(group []*pending) error {
	// The question is withdrawn once nothing waits for its answer.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(group[0].ctx), Patience)
	defer cancel()
	go func() {
		defer cancel()
		for _, p := range group {
			select {
			case <-p.ctx.Done():
			case <-ctx.Done():
			}
		}
	}()

	const field, once = "allow", "this once"
	always := fmt.Sprintf("this %s from now on", group[0].Kind)
	response, err := c.Send(ctx, &mcp.ElicitParams{
		Mode: "form", Message: question(group),
		RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{field: map[string]any{
			"type": "string", "title": "Allow", "enum": []string{once, always}, "default": once,
		}}},
	})
	answer, _ := response.(*mcp.ElicitResult)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("the user was asked, and did not answer within %v", Patience)
	case err != nil:
		return fmt.Errorf("the user could not be asked: %w", err)
	case answer == nil || answer.Action != "accept":
		return errors.New("the user declined it")
	}
	if answer.Content[field] == always {
		for _, p := range group {
			c.Consent.add(p.Action)
		}
	}
	return nil
}

// question shows every action, in less detail the more there are. None is left out, or a script
// could hide the call that matters behind harmless ones.
func question(group []*pending) string {
	const room, leastRoom = 6000, 120
	var lines []string
	repeats := map[string]int{}
	for _, p := range group {
		line := p.Name
		if p.Describe != nil {
			line = p.Describe(max(room/len(group), leastRoom))
		}
		if repeats[line]++; repeats[line] == 1 {
			lines = append(lines, line)
		}
	}
	heading := "A script wants to connect to:"
	if group[0].Kind == Tool {
		if heading = "A script wants to call:"; len(group) > 1 {
			heading = fmt.Sprintf("A script wants to make %d calls:", len(group))
		}
		for i, line := range lines {
			if repeats[line] > 1 {
				lines[i] += fmt.Sprintf(" (%d times)", repeats[line])
			}
		}
	}
	return heading + "\n" + strings.Join(lines, "\n")
}
