// Command jsandbox runs JavaScript and TypeScript safely, for MCP clients or from a shell.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jsandbox/jsandbox/internal/buildinfo"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	// The first signal begins the clean-up, and a second ends the process at once.
	context.AfterFunc(ctx, stop)
	surviveClosedPipes()
	option.UseFlags()

	err := newRootCommand().ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "jsandbox:", strings.TrimPrefix(withHint(err), "jsandbox: "))
		os.Exit(1)
	}
}

// exitStatus ends the process without a further message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func withHint(err error) string {
	if known, ok := errors.AsType[*job.Error](err); ok && known.Hint != "" {
		return err.Error() + "\nHint: " + known.Hint
	}
	return err.Error()
}

func newRootCommand() *cobra.Command {
	c := &config{}
	root := &cobra.Command{
		Use:   "jsandbox",
		Short: "Run JavaScript and TypeScript safely, for MCP clients or from a shell",
		Long: "jsandbox runs JavaScript and TypeScript in an embedded engine, and in Docker where a script needs\n" +
			"the real Node. With no command it serves MCP over standard input and output.",
		Version:       buildinfo.Version(),
		Args:          noArguments,
		RunE:          c.action(serveStdio),
		SilenceErrors: true,
		SilenceUsage:  true,

		SuggestionsMinimumDistance: 2,
	}
	// No cobra template is set: text/template keeps the linker from dropping unused methods, which costs megabytes.
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	// A client's configuration may still pass this flag of @meta-mcp/exec, and must not fail for it.
	root.Flags().Bool("no-server", false, "Ignored")
	root.Flags().Lookup("no-server").Hidden = true
	declareSettings(root, c.settingGroups())
	root.AddCommand(
		&cobra.Command{Use: "stdio", Short: "Serve MCP over standard input and output", Args: noArguments,
			RunE: c.action(serveStdio)},
		newServeCommand(c),
		newRunCommand(c),
		newREPLCommand(c),
		newWrappersCommand(c),
		newBridgeCommand(c),
		newLoginCommand(c),
		newLogoutCommand(c),
		newDoctorCommand(c),
		newCacheCommand(c),
		newUndoCommand(c),
	)
	return root
}

// action returns a command's function, which loads the settings first. Help and completion do
// without them, so they work whatever the environment holds.
func (c *config) action(run func(*config, *cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := c.load(cmd); err != nil {
			return err
		}
		return run(c, cmd, args)
	}
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if err := strayListValue(cmd, args[0]); err != nil {
		return err
	}
	if !cmd.HasSubCommands() {
		return fmt.Errorf("%s takes no argument, but got %q", cmd.CommandPath(), args[0])
	}
	if nearest := cmd.SuggestionsFor(args[0]); len(nearest) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(nearest, " or "))
	}
	if info, err := os.Stat(args[0]); err == nil && !info.IsDir() {
		return fmt.Errorf("unknown command %q; to run that file: jsandbox run %s", args[0], args[0])
	}
	return fmt.Errorf("unknown command %q (see %s --help)", args[0], cmd.CommandPath())
}

func serveStdio(c *config, cmd *cobra.Command, _ []string) error {
	server, closeAll, err := c.openServer(cmd.Context())
	if err != nil {
		return err
	}
	defer closeAll()
	if isDevice(cmd.InOrStdin()) && isDevice(cmd.OutOrStdout()) {
		cmd.PrintErrln("jsandbox is waiting for an MCP client on standard input. " +
			"For its other commands: jsandbox --help")
	}
	return server.ServeStdio(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
}

// isDevice reports a terminal or the null device.
func isDevice(stream any) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err != nil || info.Mode()&os.ModeCharDevice != 0
}
