package bridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/jsandbox/jsandbox/bridge/internal/typegen"
	"github.com/jsandbox/jsandbox/internal/downstream"
	"github.com/jsandbox/jsandbox/internal/mask"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/job"
)

// Approval says which calls are made without asking the user. The others are put to the user if the
// MCP client can show a question, and are refused if it cannot, unless [Options.Approve] is there to
// decide in the user's place.
type Approval string

// The approvals.
const (
	// ApproveAuto is the default. It approves the tools that their server marks as read-only or
	// non-destructive. If the client cannot ask, its approval of the script stands for all tools but
	// those that are marked as destructive. It approves every call that no MCP client is behind.
	ApproveAuto Approval = "auto"
	// ApproveAlways approves every call.
	ApproveAlways Approval = "always"
	// ApproveReadOnly approves only the tools that are marked as read-only.
	ApproveReadOnly Approval = "read-only"
	// ApproveNever approves no call.
	ApproveNever Approval = "never"
)

// ApprovalRule gives the approval of some tools. Of the rules that match a tool, the one with the
// most specific pattern counts, and of equal ones the last.
type ApprovalRule struct {
	// Pattern may have * and ?. In [Options] it is a server, or "server.tool". In a [Server] it is a tool.
	Pattern  string
	Approval Approval
}

var approvalsOption = option.Name{Option: "Options.Approvals", Flag: "approve"}

func checkApprovals(rules []ApprovalRule) error {
	for _, rule := range rules {
		if !slices.Contains([]Approval{ApproveAuto, ApproveAlways, ApproveReadOnly, ApproveNever}, rule.Approval) {
			return fmt.Errorf("the approval %q is not always, never, read-only or auto", rule.Approval)
		}
		if err := wildcard.Check(rule.Pattern); err != nil {
			return err
		}
	}
	return nil
}

// closestRule returns the approval of the most specific rule that matches, or "".
func closestRule(rules []ApprovalRule, matches func(pattern string) bool) (approval Approval) {
	longest := -1
	for _, rule := range rules {
		literal := len(rule.Pattern) - strings.Count(rule.Pattern, "*")
		if literal >= longest && matches(strings.ToLower(rule.Pattern)) {
			approval, longest = rule.Approval, literal
		}
	}
	return approval
}

// approvalOf lets the options overrule the servers file, and a tool's rule its server's.
func (b *Bridge) approvalOf(found target) Approval {
	fits := func(name string) func(string) bool {
		return func(pattern string) bool { return wildcard.Match(pattern, strings.ToLower(name)) }
	}
	fitsServer, fitsTool := fits(found.server.Name), fits(found.String())
	return cmp.Or(
		closestRule(b.options.Approvals, func(pattern string) bool {
			return fitsTool(pattern) && !fitsServer(pattern)
		}),
		closestRule(b.options.Approvals, fitsServer),
		closestRule(found.server.Approvals, fits(found.tool.Name)),
		ApproveAuto)
}

// approve returns nil if a call may be made. The script's clock stands still while anyone decides.
func (c *caller) approve(ctx context.Context, found target, made Call) error {
	hook := c.bridge.options.Approve
	if hook != nil {
		resume := c.pauseClock()
		err := hook(ctx, made)
		if resume(); err != nil {
			return job.Errorf(job.CodePermission, "[%s] The call was refused: %v", found, err)
		}
	}
	approval, mark := c.bridge.approvalOf(found), typegen.MarkOf(found.tool)
	action := downstream.Action{Kind: downstream.Tool, Name: found.String(), Describe: func(room int) string {
		return made.describe(c.bridge.secrets.Masker, room)
	}}
	switch {
	case approval == ApproveAlways, approval != ApproveNever && mark == typegen.ReadOnly,
		approval == ApproveAuto && mark == typegen.NonDestructive, c.client.Allows(action):
		return nil
	case c.client.CanAsk():
		defer c.pauseClock()()
		if err := c.client.Approve(ctx, action); ctx.Err() != nil {
			return job.Errorf(job.CodeCanceled, "[%s] The call was canceled before it was made", found)
		} else if err != nil {
			return job.Errorf(job.CodePermission, "[%s] The call was not made: %v", found, err)
		}
		return nil
	case hook != nil, approval == ApproveAuto && (c.client == nil || mark != typegen.Destructive):
		return nil
	}
	why := "its server marks it as destructive"
	if approval != ApproveAuto {
		why = fmt.Sprintf("its approval is set to %s", approval)
	}
	const format = `[%s] The call needs the user's approval, because %s, and this client cannot ask for it. ` +
		`To allow the tool, the user can set %s, or "approve": {%q: "always"} in the server's entry`
	return job.Errorf(job.CodePermission, format, found, why, approvalsOption.With(found.String()+"=always"), made.Tool)
}

func (c Call) name() string { return c.Server + "." + c.Tool }

// describe shows a call on one line. Each argument is shortened by itself, so that a long content
// cannot push the path that it goes to out of sight.
func (c Call) describe(secrets *mask.Masker, room int) string {
	var keys, values []string
	decoder := json.NewDecoder(bytes.NewReader(secrets.JSON(c.Arguments)))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var value json.RawMessage
		key, _ := decoder.Token()
		err = decoder.Decode(&value)
		keys, values = append(keys, fmt.Sprintf("%.60q", key)), append(values, string(value))
	}
	const leastRoom, mostArguments = 60, 40
	var shown []string
	for i, value := range values[:min(len(values), mostArguments)] {
		short := fmt.Sprintf("%.*s", max(room/len(values), leastRoom), value)
		if len(short) < len(value) {
			short += fmt.Sprintf("… (%d more bytes)", len(value)-len(short))
		}
		shown = append(shown, keys[i]+": "+short)
	}
	if len(values) > mostArguments {
		shown = append(shown, fmt.Sprintf("and %d more", len(values)-mostArguments))
	}
	return visible(c.name() + "({" + strings.Join(shown, ", ") + "})")
}

// visible escapes line breaks and invisible characters, with which text could pose as part of the question.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}
