package bridge

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/jsandbox/jsandbox/bridge/internal/names"
	"github.com/jsandbox/jsandbox/bridge/internal/typegen"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
)

// clientPrefix starts the names under which some clients show tools to a model, as in mcp__server__tool.
const clientPrefix = "mcp__"

// finish completes the result of the caller's script.
func (c *caller) finish(result *job.Result) {
	if result.Error != nil {
		if hint := c.hintFor(result.Error); hint != "" {
			result.Error = result.Error.WithHint(hint)
		}
	}
	c.journal.report(result)
}

// refusedArguments matches how the common SDKs word a call that does not fit its schema.
var refusedArguments = regexp.MustCompile(`(?i)-32602|validat|invalid (?:arg|param|input)|arguments must be an object`)

// hintFor helps a model that has guessed at how to call a tool.
func (c *caller) hintFor(failed *job.Error) string {
	const longestSignature, searched = 2000, 1000
	undefined, message := failure.UndefinedName(failed), failed.Message[:min(len(failed.Message), searched)]
	for _, s := range c.servers {
		if undefined != "" && names.Fold(undefined) == names.Fold(s.Name) {
			return fmt.Sprintf("Write mcp%s, or name the server in wrappers.", typegen.Member(s.Name))
		}
		listed, _ := c.known.Load(s)
		tools, _ := listed.(*catalog)
		if tools == nil || !strings.HasPrefix(message, "["+s.Name+".") || !refusedArguments.MatchString(message) {
			continue
		}
		for _, found := range c.usable(s, tools) {
			if strings.HasPrefix(message, "["+found.String()+"] ") {
				signature := strings.TrimSpace(typegen.Signature(s.Name, found.tool))
				return fmt.Sprintf("Its signature is:\n%.*s", longestSignature, signature)
			}
		}
	}
	switch {
	case strings.Contains(undefined, "_") && failed.Hint == "":
		return "If that is a tool, call it as mcp.server.tool(args). search_mcp_tools gives its signature."
	case strings.HasPrefix(message, "ENOENT") && strings.Contains(message, " '/") &&
		!strings.HasPrefix(failed.Hint, "Did you mean"):
		return strings.TrimSpace(failed.Hint + " A script has a disk of its own: reach a server's files by its tools.")
	}
	return ""
}
