package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

type undoCommand struct {
	list    bool
	options job.UndoOptions
}

func newUndoCommand(c *config) *cobra.Command {
	u := &undoCommand{}
	cmd := &cobra.Command{
		Use:   "undo --files-dir DIR [--list | --partial]",
		Short: "Restore the files folder to its state before the last job that changed it",
		Long: "Restore the files folder to its state before the last job that changed it. " +
			"Run it again to go further\n" +
			"back. It changes nothing if that would destroy a later edit. Give it the server's --cache-dir, if any.",
		Args: noArguments,
		RunE: c.action(u.run),
	}
	cmd.Flags().BoolVar(&u.list, "list", false, "Show the jobs that can be undone, newest first")
	cmd.Flags().BoolVar(&u.options.Partial, "partial", false,
		"Leave files that were edited since, and restore the rest")
	cmd.MarkFlagsMutuallyExclusive("list", "partial")
	return cmd
}

func (u *undoCommand) run(c *config, cmd *cobra.Command, _ []string) error {
	sandbox, err := jsandbox.New(c.sandbox)
	if err != nil {
		return err
	}
	defer sandbox.Close()
	out := cmd.OutOrStdout()
	if u.list {
		jobs, err := sandbox.UndoList(cmd.Context(), c.filesDir)
		if err == nil {
			printPastJobs(out, jobs, c.filesDir)
		}
		return err
	}
	undone, err := sandbox.Undo(cmd.Context(), c.filesDir, u.options)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Undid the job of %s, which changed %s\n", undone.Time.Format(time.DateTime), changedPaths(undone))
	for _, name := range undone.Skipped {
		fmt.Fprintln(out, "Left as it was:", printableName(name))
	}
	return nil
}

func printPastJobs(out io.Writer, jobs []job.PastJob, filesDir string) {
	if len(jobs) == 0 {
		fmt.Fprintf(out, "There is no job to undo in %s.\n", filesDir)
	}
	for _, past := range jobs {
		fmt.Fprintf(out, "%s  %9s  %s\n", past.Time.Format(time.DateTime), megabytes(past.Size), changedPaths(past))
	}
}

func changedPaths(past job.PastJob) string {
	names := make([]string, len(past.Paths))
	for i, name := range past.Paths {
		names[i] = printableName(name)
	}
	list := strings.Join(names, ", ")
	if more := past.PathCount - len(names); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return list
}

// printableName quotes a name with control characters, since a script chose it and a terminal shows it.
func printableName(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}
