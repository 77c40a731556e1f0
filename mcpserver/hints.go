package mcpserver

import (
	"fmt"
	"strings"

	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// withHint adds the next moves that only this layer knows, since they name its tools and their arguments.
func (s *Server) withHint(result *job.Result, j job.Job) *job.Error {
	failed, most := result.Error, s.sandbox.Limits().Timeout
	name := failure.UndefinedName(failed)
	switch {
	case failed.Code == job.CodeTimeout && j.Limits.Timeout > 0 && j.Limits.Timeout < most:
		own := fmt.Sprintf("timeout_ms, up to %d", most.Milliseconds())
		return failed.WithHint(strings.Replace(failed.Hint, option.Timeout.String(), own, 1))
	case name == "" || failed.Hint != "":
	case (name == "mcp" || name == "callMCPTool") && s.options.CodeMode.Bridge != nil:
		return failed.WithHint("Only a script of execute_code_with_wrappers can call tools.")
	case result.State == "" && s.offers("sandbox_initialize"):
		return failed.WithHint("Variables of earlier runs are kept only in a sandbox from sandbox_initialize with " +
			"stateful: true.")
	}
	return failed
}

// withSessionHint names the tool that replaces a session which is gone.
func withSessionHint(err error) *job.Error {
	failed := failure.Coded(err)
	if failed.Code == job.CodeNotFound && failed.Hint == failure.NewSessionHint {
		return failed.WithHint("Start a new one with sandbox_initialize, and pass the id that it returns.")
	}
	return failed
}
