package mcpserver

import (
	"fmt"
	"io"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/capture"
	"github.com/jsandbox/jsandbox/job"
)

// shellTranscript gathers the results of sandbox_exec's commands, within the limit on output.
type shellTranscript struct {
	commands       []string
	stdout, stderr *capture.Buffer
	notes          []string
	ran            int
	last           *job.Result
}

func (s *Server) newShellTranscript(commands []string) *shellTranscript {
	limit := s.keptOutput()
	return &shellTranscript{commands: commands, stdout: capture.New(limit), stderr: capture.New(limit)}
}

func (t *shellTranscript) add(result *job.Result) {
	if t.ran > 0 {
		_, _ = io.WriteString(t.stdout, "\n")
	}
	_, _ = io.WriteString(t.stdout, result.Stdout)
	_, _ = io.WriteString(t.stderr, result.Stderr)
	t.notes = append(t.notes, result.Notes...)
	if len(result.Unsupported) > 0 {
		t.notes = append(t.notes, fmt.Sprintf("The embedded engine does not support %s, so the result may differ "+
			"from Node's.", strings.Join(result.Unsupported, ", ")))
	}
	t.ran++
	t.last = result
}

func (t *shellTranscript) render(s *Server) *mcp.CallToolResult {
	whole := *t.last
	whole.Stdout, whole.Stderr = t.stdout.String(), t.stderr.String()
	if len(t.commands) == 1 {
		whole = *t.last // Already cut, with the true count in its marker.
	}
	whole = *s.withShownOutput(&whole)
	var texts []string
	if whole.Stdout != "" || whole.Error == nil {
		texts = append(texts, whole.Stdout)
	}
	switch {
	case whole.Error != nil:
		texts = append(texts, t.describeFailure(&whole))
	case whole.Stderr != "":
		texts = append(texts, stderrMarker+whole.Stderr)
	}
	for _, note := range t.notes {
		texts = append(texts, noteMarker+note)
	}
	return &mcp.CallToolResult{Meta: resultMeta(&whole), Content: textBlocks(texts), IsError: whole.Error != nil}
}

func (t *shellTranscript) describeFailure(result *job.Result) string {
	text := fmt.Sprintf("Command failed: %.200s\n%s", t.commands[t.ran-1], describeFailure(result))
	if skipped := len(t.commands) - t.ran; skipped > 0 {
		text += fmt.Sprintf("\nCommands not run: %d.", skipped)
	}
	return text
}
