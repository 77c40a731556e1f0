package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jsandbox/jsandbox/internal/configfile"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
)

// runCommand holds the flags of `run`.
type runCommand struct {
	eval         string
	dependencies []string
	asJSON       bool
}

func newRunCommand(c *config) *cobra.Command {
	r := &runCommand{}
	cmd := &cobra.Command{
		Use:   "run {FILE | -e CODE | -} [flags] [-- ARGUMENT...]",
		Short: "Run one script, and give its output and exit status",
		Example: `  jsandbox run script.ts
  jsandbox run -e 'console.log(6 * 7)'
  cat data.csv | jsandbox run --dep papaparse@5 count.js -- --verbose`,
		Annotations: map[string]string{helpGroups: groupGeneral + "," + groupPermissions},
		RunE:        c.action(r.run),
	}
	cmd.Flags().StringVarP(&r.eval, "eval", "e", "", "Run `CODE` rather than a file")
	cmd.Flags().StringArrayVar(&r.dependencies, "dep", nil, "An npm package, as `NAME[@RANGE]`; may be repeated")
	cmd.Flags().BoolVar(&r.asJSON, "json", false, "Print the whole result as JSON")
	return cmd
}

func (r *runCommand) run(c *config, cmd *cobra.Command, args []string) error {
	j, err := r.newJob(c, cmd, args)
	if err != nil {
		return err
	}
	sandbox, closeAll, err := c.openOwnSandbox()
	if err != nil {
		return err
	}
	defer closeAll()

	if !r.asJSON {
		j.Stdout, j.Stderr, j.HoldOutput = cmd.OutOrStdout(), cmd.ErrOrStderr(), true
	}
	result, err := sandbox.Run(cmd.Context(), j)
	if err != nil {
		return err
	}
	if r.asJSON {
		err = printJSON(cmd.OutOrStdout(), result)
	} else {
		printEnding(cmd.ErrOrStderr(), result)
	}
	switch {
	case err != nil:
		return err
	case cmd.Context().Err() != nil:
		return exitStatus(130) // As a shell reports an interrupt.
	case result.ExitCode != 0:
		return exitStatus(result.ExitCode)
	}
	return nil
}

func (r *runCommand) newJob(c *config, cmd *cobra.Command, args []string) (job.Job, error) {
	j := job.Job{Code: r.eval, Args: args, Permissions: c.scriptPermissions(), FilesDir: c.filesDir,
		Value: job.IgnoreValue}
	for _, arg := range args {
		if err := strayListValue(cmd, arg); err != nil {
			return j, err
		}
	}
	for _, text := range r.dependencies {
		j.Dependencies = append(j.Dependencies, parseDependency(text))
	}
	if !isDevice(cmd.InOrStdin()) {
		j.Stdin = cmd.InOrStdin()
	}
	if cmd.Flags().Changed("eval") {
		return j, nil
	}
	if len(args) == 0 {
		return j,
			errors.New("name a script: jsandbox run FILE, jsandbox run -e CODE, or jsandbox run - for standard input")
	}
	source := cmd.InOrStdin()
	if j.Args = args[1:]; args[0] == "-" {
		j.Stdin = nil
	} else {
		file, err := os.Open(args[0])
		if err != nil {
			return j, err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			j.ScriptFile = args[0]
		}
		source = file
	}
	// Enough to fit as UTF-16, and for the sandbox to see that a longer one is over its limit.
	limit := cmp.Or(c.sandbox.Limits.Code, job.DefaultLimits().Code)
	code, err := io.ReadAll(io.LimitReader(source, 2*int64(limit)+4))
	j.Code = configfile.Text(code)
	return j, err
}

// parseDependency cuts at the first @ that does not begin a scope.
func parseDependency(text string) job.Dependency {
	text = strings.TrimSpace(text)
	if at := strings.Index(strings.TrimPrefix(text, "@"), "@"); at >= 0 {
		at += len(text) - len(strings.TrimPrefix(text, "@"))
		return job.Dependency{Name: text[:at], Version: text[at+1:]}
	}
	return job.Dependency{Name: text}
}

// printEnding says what the script's own output does not.
func printEnding(out io.Writer, result *job.Result) {
	if failed := result.Error; failed != nil && failed.Code != job.CodeExit {
		if failed.Name == "" {
			fmt.Fprint(out, "jsandbox: ")
		}
		fmt.Fprintln(out, failed.Backtrace())
		if failed.Hint != "" {
			fmt.Fprintln(out, failure.Labelled(failed.Hint))
		}
	}
	if len(result.Unsupported) > 0 {
		fmt.Fprintf(out, "Note: the script caught an error because the embedded engine does not support %s. "+
			"For Node's result, run it with --backend docker.\n",
			strings.Join(result.Unsupported, ", "))
	}
	for _, note := range result.Notes {
		fmt.Fprintln(out, "Note:", note)
	}
	var unsaved []string
	for _, file := range result.Files {
		if file.HostPath == "" && file.Change != job.Deleted {
			unsaved = append(unsaved, file.Path)
		}
	}
	if len(unsaved) > 0 {
		fmt.Fprintf(out, "jsandbox: not saved: %.200s. To keep a script's files, "+
			"name a writable folder with --files-dir.\n", strings.Join(unsaved, ", "))
	}
}

func printJSON(out io.Writer, result *job.Result) error {
	type file struct {
		Path     string     `json:"path"`
		Change   job.Change `json:"change"`
		Size     int64      `json:"size"`
		HostPath string     `json:"hostPath,omitempty"`
		Base64   []byte     `json:"base64,omitempty"`
	}
	files := make([]file, len(result.Files))
	for i, f := range result.Files {
		files[i] = file{Path: f.Path, Change: f.Change, Size: f.Size, HostPath: f.HostPath}
		if f.HostPath == "" {
			files[i].Base64 = f.Content
		}
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Stdout        string     `json:"stdout"`
		Stderr        string     `json:"stderr"`
		ExitCode      int        `json:"exitCode"`
		Error         *job.Error `json:"error,omitempty"`
		Unsupported   []string   `json:"unsupported,omitempty"`
		Notes         []string   `json:"notes,omitempty"`
		Files         []file     `json:"files"`
		Backend       string     `json:"backend"`
		Reason        job.Reason `json:"reason"`
		Fuel          int64      `json:"fuel"`
		PeakMemory    int64      `json:"peakMemory"`
		RunTimeMs     float64    `json:"runTimeMs"`
		InstallTimeMs float64    `json:"installTimeMs"`
	}{
		result.Stdout, result.Stderr, result.ExitCode, result.Error, result.Unsupported, result.Notes, files,
		result.Backend, result.Reason,
		result.Fuel, result.PeakMemory, float64(result.Duration.Microseconds()) / 1000,
		float64(result.InstallDuration.Microseconds()) / 1000,
	})
}
