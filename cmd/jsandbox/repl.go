package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/job"
)

const replHelp = `Enter JavaScript or TypeScript. Variables, functions and imports stay, and may be declared again.
.install NAME[@RANGE]...  Add npm packages
.exit                     Leave, as Ctrl-D does
Ctrl-C drops what you have typed, or stops the running code and takes back what it did.
`

// repl is one stateful session at a prompt.
type repl struct {
	dependencies []string

	session     *jsandbox.Session
	out, errOut io.Writer
	signals     chan os.Signal
}

func newREPLCommand(c *config) *cobra.Command {
	r := &repl{}
	cmd := &cobra.Command{
		Use:         "repl",
		Short:       "Run code at a prompt, in a session that keeps its variables",
		Long:        replHelp,
		Example:     "  jsandbox repl --files-dir ./data --dep papaparse@5",
		Args:        noArguments,
		Annotations: map[string]string{helpGroups: groupGeneral + "," + groupPermissions},
		RunE:        c.action(r.run),
	}
	cmd.Flags().StringArrayVar(&r.dependencies, "dep", nil, "An npm package, as `NAME[@RANGE]`; may be repeated")
	return cmd
}

func (r *repl) run(c *config, cmd *cobra.Command, _ []string) error {
	// An interrupt ends only the cell, so the command's own context is of no use.
	ctx := context.WithoutCancel(cmd.Context())
	r.out, r.errOut, r.signals = cmd.OutOrStdout(), cmd.ErrOrStderr(), make(chan os.Signal, 1)
	signal.Notify(r.signals, stopSignals()...)
	defer signal.Stop(r.signals)

	const forever = 100_000 * time.Hour
	c.sandbox.SessionTTL = forever
	sandbox, closeAll, err := c.openOwnSandbox()
	if err != nil {
		return err
	}
	defer closeAll()
	r.session, err = sandbox.OpenSession(ctx, job.SessionOptions{
		Stateful: true, Permissions: c.scriptPermissions(), FilesDir: c.filesDir,
	})
	if err != nil {
		return err
	}
	// An empty cell gets the engine or the container ready.
	if err := r.evaluate(ctx, "", r.dependencies); err != nil {
		return err
	}
	lines := newPrompt(cmd.InOrStdin(), r.out)
	defer lines.close()
	return r.loop(ctx, lines)
}

func (r *repl) loop(ctx context.Context, lines *prompt) error {
	for code := ""; ; {
		line, err := lines.read(code != "", r.signals)
		switch words := strings.Fields(line); {
		case errors.Is(err, errDropped):
			code, err = "", nil
		case errors.Is(err, io.EOF) && code != "":
			return r.evaluate(ctx, code, nil)
		case errors.Is(err, io.EOF), strings.TrimSpace(line) == ".exit":
			return nil
		case err != nil, code == "" && len(words) == 0:
		case code == "" && words[0] == ".help":
			_, err = io.WriteString(r.out, replHelp)
		case code == "" && words[0] == ".install":
			err = r.evaluate(ctx, "", words[1:])
		default:
			if code += line + "\n"; !source.IsIncomplete(code) {
				code, err = "", r.evaluate(ctx, code, nil)
			}
		}
		if err != nil {
			return err
		}
	}
}

// evaluate runs a cell and shows its result. Its error ends the command.
func (r *repl) evaluate(ctx context.Context, code string, dependencies []string) error {
	j := job.Job{Code: code, Value: job.ShowValue, Stdout: r.out, Stderr: r.errOut}
	for _, text := range dependencies {
		j.Dependencies = append(j.Dependencies, parseDependency(text))
	}
	ctx, cancel := context.WithCancel(ctx)
	received := make(chan os.Signal, 1)
	go func() {
		defer close(received)
		select {
		case got := <-r.signals:
			received <- got
			cancel()
		case <-ctx.Done():
		}
	}()
	result, err := r.session.Run(ctx, j)
	cancel()
	got := <-received
	if err != nil {
		return err
	}
	printEnding(r.errOut, result)
	if result.Error != nil && result.Error.Code == job.CodeExit {
		fmt.Fprintln(r.errOut, result.Error.Message)
	}
	if got != nil && got != os.Interrupt {
		return errSignaled
	}
	return nil
}
