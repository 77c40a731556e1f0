package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jsandbox/jsandbox/job"
)

// setting is one thing that a flag, a variable or a key of the settings file can set.
type setting struct {
	flag string
	// variables are tried in order. Default: SANDBOX_ and the flag, in capitals.
	variables []string
	usage     string
	// example is a good value.
	example string
	parse   parser
	// secret keeps the value out of messages, and the variables away from scripts.
	secret bool
}

type settingGroup struct {
	title    string
	settings []setting
}

func (s setting) variableNames() []string {
	if s.variables != nil {
		return s.variables
	}
	return []string{"SANDBOX_" + strings.ToUpper(strings.ReplaceAll(s.flag, "-", "_"))}
}

// given is a setting's text, and where it came from.
type given struct {
	text, origin string
	// dir is what a relative path starts from. Empty means the working folder.
	dir string
}

// find returns the value that counts: the flag's, else a variable's, else the file's.
func (s setting) find(flags *pflag.FlagSet, file map[string]given) (given, bool) {
	candidates := []given{{text: flags.Lookup(s.flag).Value.String(), origin: "--" + s.flag}}
	for _, name := range s.variableNames() {
		candidates = append(candidates, given{text: os.Getenv(name), origin: name + " (--" + s.flag + ")"})
	}
	for _, candidate := range append(candidates, file[s.flag]) {
		if candidate.text = strings.TrimSpace(candidate.text); candidate.text != "" {
			return candidate, true
		}
	}
	return given{}, false
}

func (s setting) apply(flags *pflag.FlagSet, file map[string]given) error {
	value, ok := s.find(flags, file)
	if !ok {
		return nil
	}
	err := s.parse.set(value)
	if err == nil {
		return nil
	}
	shown := fmt.Sprintf(" %q", value.text)
	if s.secret {
		shown = ""
	}
	return fmt.Errorf("bad value%s for %s: %w. Example: --%s=%s", shown, value.origin, err, s.flag, s.example)
}

// flagText holds a flag as typed, so that all three sources share one parser.
type flagText struct {
	parser
	text string
}

func (f *flagText) String() string { return f.text }
func (f *flagText) Type() string   { return f.kind }

func (f *flagText) Set(text string) error {
	if f.kind == kindList && f.text != "" {
		text = f.text + "," + text
	}
	f.text = text
	return nil
}

// declareSettings gives root and its commands the settings as flags, and lists them by group in the help.
func declareSettings(root *cobra.Command, groups []settingGroup) {
	flags := root.PersistentFlags()
	for _, group := range groups {
		for _, s := range group.settings {
			flags.VarPF(&flagText{parser: s.parse}, s.flag, "", s.usage).NoOptDefVal = s.parse.bare
			if s.parse.choices != nil {
				// It fails only for an unknown flag.
				_ = root.RegisterFlagCompletionFunc(s.flag,
					cobra.FixedCompletions(s.parse.choices, cobra.ShellCompDirectiveNoFileComp))
			}
		}
	}
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		_, err := fmt.Fprint(cmd.OutOrStderr(), usage(cmd, groups))
		return err
	})
}

// helpGroups is the annotation by which a command names the groups of settings that its help lists.
const helpGroups = "groups"

func usage(cmd *cobra.Command, groups []settingGroup) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n", cmd.UseLine())
	if cmd.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", cmd.Example)
	}
	if cmd.HasAvailableSubCommands() {
		text.WriteString("\nCommands:\n")
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				fmt.Fprintf(&text, "  %-12s%s\n", sub.Name(), sub.Short)
			}
		}
	}
	fmt.Fprintf(&text, "\nFlags:\n%s", cmd.LocalNonPersistentFlags().FlagUsages())
	for _, group := range groups {
		if cmd.HasParent() && !slices.Contains(strings.Split(cmd.Annotations[helpGroups], ","), group.title) {
			continue
		}
		fmt.Fprintf(&text, "\n%s:\n", group.title)
		width := 0
		for _, s := range group.settings {
			width = max(width, len(s.synopsis()))
		}
		for _, s := range group.settings {
			fmt.Fprintf(&text, "  %-*s  %s [$%s]\n", width, s.synopsis(), s.usage, s.variableNames()[0])
		}
	}
	if cmd.HasParent() {
		text.WriteString("\nFor all settings: jsandbox --help\n")
	} else {
		text.WriteString("\nA flag beats the environment, which beats the settings file.\n")
	}
	return text.String()
}

func (s setting) synopsis() string {
	switch {
	case s.parse.kind == kindBool:
		return "--" + s.flag
	case s.parse.bare != "":
		return "--" + s.flag + "[=" + strings.ToUpper(s.parse.kind) + "]"
	}
	return "--" + s.flag + " " + strings.ToUpper(s.parse.kind)
}

// strayListValue recognises `--allow-net example.com`, which would otherwise grant everything.
func strayListValue(cmd *cobra.Command, argument string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if at := slices.Index(os.Args, "--"+flag.Name); flag.NoOptDefVal == job.All && at >= 0 &&
			at+1 < len(os.Args) && os.Args[at+1] == argument {
			err = fmt.Errorf("--%s alone means all; to give it a list, write --%s=%s", flag.Name, flag.Name, argument)
		}
	})
	return err
}
