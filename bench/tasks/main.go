// Command tasks counts the characters that whole tasks put into a model's context:
// `go run -C bench ./tasks -before /path/to/jsandbox` from the root.
//
// It drives this tree's jsandbox, and an earlier one if one is named, through a real MCP client. A task counts the
// arguments that the model writes and the text that it is shown. Where a server has no stateful sessions, each call
// loads its data again, as a model would have to. The tasks are model-written.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	before := flag.String("before", "", "absolute `path` of an earlier jsandbox to compare with")
	now := flag.String("now", "", "absolute `path` of this tree's jsandbox, if it is built already")
	flag.Parse()
	if err := compare(*now, *before); err != nil {
		log.Fatal(err)
	}
}

func compare(now, before string) error {
	dir, err := os.MkdirTemp("", "jsandbox-tasks-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if now == "" {
		now = filepath.Join(dir, "jsandbox")
		build := exec.CommandContext(context.Background(), "go", "build", "-C", "..", "-o", now, "./cmd/jsandbox")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building jsandbox: %w\n%s", err, output)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "task\tbuild\tcalls\twritten\tshown\tcharacters\tserver CPU s")
	for _, t := range tasks() {
		for _, build := range [][2]string{{"now", now}, {"before", before}} {
			if build[1] == "" {
				continue
			}
			a, cpu, err := perform(t, build[1], filepath.Join(dir, build[0]))
			if err != nil {
				return fmt.Errorf("%s, %s: %w", t.name, build[0], err)
			}
			_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\t%.1f\n", t.name, build[0], a.calls, a.written, a.shown,
				a.written+a.shown, cpu.Seconds())
		}
	}
	return table.Flush()
}

// perform runs a task in a new server, whose engine is in the cache already.
func perform(t task, binary, dir string) (*agent, time.Duration, error) {
	ctx, files := context.Background(), filepath.Join(dir, "files")
	if err := writeSales(files); err != nil {
		return nil, 0, err
	}
	flags := []string{"--backend", "wasm", "--timeout", "10m", "--cache-dir", filepath.Join(dir, "cache")}
	warm := exec.CommandContext(ctx, binary, append(flags, "run", "-e", "1")...)
	if output, err := warm.CombinedOutput(); err != nil {
		return nil, 0, fmt.Errorf("%w\n%s", err, output)
	}
	server := exec.CommandContext(ctx, binary, append(flags, "--files-dir", files)...)
	client := mcp.NewClient(&mcp.Implementation{Name: "tasks"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		return nil, 0, err
	}
	tools, err := session.ListTools(ctx, nil)
	listed, _ := json.Marshal(tools)
	a := &agent{session: session, err: err, hasState: strings.Contains(string(listed), `"stateful"`)}
	t.run(a)
	_ = session.Close()
	return a, server.ProcessState.UserTime() + server.ProcessState.SystemTime(), a.err
}

// agent makes calls and counts their characters. After its first error it does nothing.
type agent struct {
	session  *mcp.ClientSession
	hasState bool
	err      error

	calls, written, shown int
}

type object = map[string]any

// call returns the first block of the result, which as a whole must hold want.
func (a *agent) call(tool string, args object, want string) string {
	if a.err != nil {
		return ""
	}
	var sent strings.Builder
	encoder := json.NewEncoder(&sent)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(args)
	result, err := a.session.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if a.err = err; err != nil {
		return ""
	}
	var texts []string
	for _, block := range result.Content {
		switch block := block.(type) {
		case *mcp.TextContent:
			texts = append(texts, block.Text)
		case *mcp.EmbeddedResource:
			texts = append(texts, block.Resource.URI+block.Resource.Text)
		case *mcp.ResourceLink:
			texts = append(texts, block.URI+block.Name+block.Description)
		}
	}
	shown := strings.Join(texts, "\n")
	a.calls++
	a.written, a.shown = a.written+utf8.RuneCountInString(sent.String()), a.shown+utf8.RuneCountInString(shown)
	if !strings.Contains(shown, want) {
		a.err = fmt.Errorf("%s gave %.500q, want %q", sent.String(), shown, want)
	}
	return texts[0]
}
