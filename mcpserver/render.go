package mcpserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
)

// The keys of a result's _meta.
const (
	metaBackend     = "jsandbox/backend"
	metaReason      = "jsandbox/reason"
	metaFuel        = "jsandbox/fuel"
	metaState       = "jsandbox/state"
	metaError       = "jsandbox/error"
	metaUnsupported = "jsandbox/unsupported"
)

// Clients of node-code-sandbox-mcp look for these.
const (
	outputMarker    = "Node.js process output:\n"
	stderrMarker    = "Standard error:\n"
	failureMarker   = "Error during execution: "
	filesMarker     = "List of changed files:"
	telemetryMarker = "Telemetry:\n"
	timeoutMarker   = "ETIMEDOUT"
)

const (
	noteMarker         = "Note: "
	sessionFilesMarker = "Changed in the sandbox only (write under files/ to return a file):"
)

// renderRun is the result of run_js and run_js_ephemeral.
func (s *Server) renderRun(result *job.Result) *mcp.CallToolResult {
	result = s.withShownOutput(result)
	texts := []string{outputMarker + result.Stdout}
	switch {
	case result.Error != nil:
		texts = append(texts, failureMarker+describeFailure(result))
	case result.Stderr != "":
		texts = append(texts, stderrMarker+result.Stderr)
	}
	if len(result.Unsupported) > 0 {
		texts = append(texts, unsupportedNote(result))
	}
	for _, note := range result.Notes {
		texts = append(texts, noteMarker+note)
	}
	if len(result.SessionFiles) > 0 {
		texts = append(texts, listChanges(sessionFilesMarker, result.SessionFiles))
	}

	content := textBlocks(texts)
	if len(result.Files) > 0 {
		content = append(content, s.renderFiles(result.Files, s.roomForFiles(texts))...)
	}
	// Most cells answer in one line, which the telemetry would outweigh several times.
	if result.State == "" || result.InstallOutput != "" {
		content = append(content, textBlock(telemetry(result)))
	}
	return &mcp.CallToolResult{Meta: resultMeta(result), Content: content, IsError: result.Error != nil}
}

// withShownOutput applies a limit on output that the operator has set, since jobs keep more than that.
func (s *Server) withShownOutput(result *job.Result) *job.Result {
	limit := s.options.Sandbox.Limits.Output
	if limit == 0 {
		return result
	}
	shown := *result
	shown.Stdout, shown.Stderr = s.shorten(result.Stdout, limit), s.shorten(result.Stderr, limit)
	if result.Error != nil {
		shown.Error = new(*result.Error)
		shown.Error.Message = s.shorten(result.Error.Message, limit)
	}
	return &shown
}

// roomForFiles leaves the script's output up to three fifths of a result's text.
func (s *Server) roomForFiles(texts []string) room {
	const otherBlocks, escapedByte = 2000, len(`\u0000`)
	limits, output := s.options.Limits, 0
	for _, text := range texts {
		output += len(text)
	}
	return room{
		text: limits.ResultText - min(output, limits.ResultText*3/5) - min(otherBlocks, limits.ResultText/10),
		wire: limits.InlineTotal - min(limits.InlineTotal/5, escapedByte*limits.ResultText),
	}
}

// addNotes gives each note a block of its own, ahead of the telemetry, which stays last.
func addNotes(result *mcp.CallToolResult, notes []string) {
	for _, note := range notes {
		at := len(result.Content)
		if at > 0 {
			if last, ok := result.Content[at-1].(*mcp.TextContent); ok &&
				strings.HasPrefix(last.Text, telemetryMarker) {
				at--
			}
		}
		result.Content = slices.Insert(result.Content, at, textBlock(noteMarker+note))
	}
}

func resultMeta(result *job.Result) mcp.Meta {
	meta := mcp.Meta{}
	if result.Backend != "" {
		meta[metaBackend], meta[metaReason] = result.Backend, string(result.Reason)
	}
	if result.Backend == job.BackendWasm {
		meta[metaFuel] = result.Fuel
	}
	if result.State != "" {
		meta[metaState] = string(result.State)
	}
	if result.Error != nil {
		meta[metaError] = string(result.Error.Code)
	}
	if len(result.Unsupported) > 0 {
		meta[metaUnsupported] = result.Unsupported
	}
	return meta
}

// describeFailure gives the error, its frames, stderr and the hint, each where there is one.
func describeFailure(result *job.Result) string {
	text := result.Error.Backtrace()
	if result.Error.Code == job.CodeTimeout && !strings.Contains(text, timeoutMarker) {
		text = timeoutMarker + ": " + text
	}
	if result.Stderr != "" {
		text += "\n" + strings.TrimSuffix(result.Stderr, "\n")
	}
	if result.Error.Hint != "" {
		text += "\n" + failure.Labelled(result.Error.Hint)
	}
	return text
}

func unsupportedNote(result *job.Result) string {
	remedy := "Do without it, or use a server that has Docker."
	switch result.Reason {
	case job.ReasonPinned:
		remedy = `The script could not move to Docker, since it had already had an outside effect. ` +
			`Pass backend "docker" to start there.`
	case job.ReasonFuel:
		remedy = "Do without it, or leave fuel out so that the script can move to Docker."
	}
	return fmt.Sprintf("Note: the script caught an error because the embedded engine does not support %s, "+
		"so its result may differ from Node's. %s",
		strings.Join(result.Unsupported, ", "), remedy)
}

func telemetry(result *job.Result) string {
	output := result.InstallOutput
	if output == "" && result.Error != nil && result.Error.Code == job.CodeInstall {
		output = "The install failed"
	}
	quoted, _ := json.Marshal(cmp.Or(output, "Skipped npm install (no dependencies)")) // A string always marshals.
	return telemetryMarker + "{\n" +
		`  "installTimeMs": ` + strconv.FormatInt(wholeMilliseconds(result.InstallDuration), 10) + ",\n" +
		`  "installOutput": ` + string(quoted) + ",\n" +
		`  "runTimeMs": ` + strconv.FormatInt(wholeMilliseconds(result.Duration), 10) + "\n}"
}

// wholeMilliseconds rounds up, so that zero always means that a step was skipped.
func wholeMilliseconds(d time.Duration) int64 { return (d + time.Millisecond - 1).Milliseconds() }

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// failedCall is the result of a call that failed before any script ran.
func failedCall(err *job.Error) *mcp.CallToolResult { return failureAfter("Error: ", err) }

func failureAfter(preface string, err *job.Error) *mcp.CallToolResult {
	refusal := refused(err)
	result := textResult(preface + describeFailure(refusal))
	result.Meta, result.IsError = resultMeta(refusal), true
	return result
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{textBlock(text)}}
}

// jsonResult is value as JSON text. An empty indent makes it compact.
func jsonResult(value any, indent string) *mcp.CallToolResult {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return failedCall(failure.Coded(err))
	}
	return textResult(strings.TrimSuffix(text.String(), "\n"))
}

func textBlock(text string) mcp.Content { return &mcp.TextContent{Text: text} }

func textBlocks(texts []string) []mcp.Content {
	blocks := make([]mcp.Content, len(texts), len(texts)+1)
	for i, text := range texts {
		blocks[i] = textBlock(text)
	}
	return blocks
}
