package programs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
)

// npmVersion is that of the npm whose behaviour this follows.
const npmVersion = "11.13.0"

// npm is one run of npm or npx.
type npm struct {
	ctx context.Context
	*machine.Machine
	machine.Command
	// verb is the command by its main name, and words are its arguments that are no flags.
	verb  string
	words []string
	// flags has each flag by its long name, with "true" for one that takes no value.
	flags map[string]string
	// packages are the values of --package.
	packages []string

	// root is the project's folder. manifest is nil if that has no package.json.
	root         string
	manifest     object
	manifestText []byte
	reserved     int64
}

// lack is the error for something that only the real npm can do.
type lack string

func (l lack) Error() string { return string(l) }

// exitStatus is the error of a command that has already said what went wrong.
type exitStatus int

func (exitStatus) Error() string { return "the command failed" }

var verbs = map[string]string{
	"i": "install", "add": "install", "clean-install": "ci", "rm": "uninstall", "remove": "uninstall",
	"un": "uninstall", "r": "uninstall", "run-script": "run", "t": "test", "list": "ls", "x": "exec",
	"create": "init", "up": "update", "upgrade": "update",
}

var shortFlags = map[string]string{
	"-D": "--save-dev", "-S": "--save", "-P": "--save-prod", "-O": "--save-optional", "-E": "--save-exact",
	"-g": "--global", "-y": "--yes", "-s": "--silent", "-q": "--quiet", "-v": "--version", "-f": "--force",
	"-C": "--prefix", "-a": "--all", "-p": "--package",
}

// clusteredFlags are the short flags that may be written together, as in -gs.
const clusteredFlags = "DSPOEgysqf"

// The flags that are obeyed, or that only concern what is never done or printed here.
var (
	valueFlags = []string{"prefix", "loglevel", "omit", "include", "depth", "package", "init-type"}
	plainFlags = []string{
		"save", "save-dev", "save-prod", "save-optional", "save-exact", "global", "yes", "silent", "quiet", "version",
		"force", "if-present", "ignore-scripts", "production", "package-lock", "json", "audit", "fund", "progress",
		"prefer-offline", "color", "update-notifier", "install", "verbose", "all", "legacy-peer-deps",
	}
)

func runNpm(ctx context.Context, m *machine.Machine, c machine.Command) int {
	n := &npm{ctx: ctx, Machine: m, Command: c, flags: map[string]string{}}
	return n.report(n.run(c.Args[1:]))
}

func runNpx(ctx context.Context, m *machine.Machine, c machine.Command) int {
	n := &npm{ctx: ctx, Machine: m, Command: c, flags: map[string]string{}, verb: "exec"}
	return n.report(n.run(c.Args[1:]))
}

// runWithNode serves node --run, which is npm run without its banner and without pre and post scripts.
func runWithNode(ctx context.Context, m *machine.Machine, c machine.Command) int {
	c.Args = slices.Concat([]string{"npm", "run", "--silent", "--ignore-scripts"}, c.Args[2:])
	return runNpm(ctx, m, c)
}

func (n *npm) report(err error) int {
	n.Release(n.reserved)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	if feature, ok := errors.AsType[lack](err); ok {
		n.Lacks(string(feature))
		return 1
	}
	if n.ctx.Err() != nil {
		return 1
	}
	text := err.Error()
	if coded, ok := errors.AsType[*job.Error](err); ok {
		text = strings.TrimSpace(coded.Message + "\n" + coded.Hint)
	}
	for line := range strings.SplitSeq(text, "\n") {
		_, _ = fmt.Fprintln(n.Stderr, strings.TrimSuffix("npm error "+line, " "))
	}
	return 1
}

// parse reads the command line. npx gives all that follows the command's name to that command.
func (n *npm) parse(args []string) error {
	isNpx := n.verb != ""
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			n.words = append(n.words, args[i+1:]...)
			return nil
		case !strings.HasPrefix(arg, "-") && isNpx:
			n.words = args[i:]
			return nil
		case !strings.HasPrefix(arg, "-") && n.verb == "":
			n.verb = cmp.Or(verbs[arg], arg)
		case !strings.HasPrefix(arg, "-"):
			n.words = append(n.words, arg)
		case len(arg) > 2 && strings.Trim(arg[1:], clusteredFlags) == "":
			for _, letter := range arg[1:] {
				n.flags[shortFlags["-"+string(letter)][2:]] = "true"
			}
		default:
			flag, value, hasValue := strings.Cut(arg, "=")
			name := strings.TrimPrefix(cmp.Or(shortFlags[flag], flag), "--")
			if name == "no" {
				name = "no-yes"
			}
			switch positive, isNegated := strings.CutPrefix(name, "no-"); {
			case slices.Contains(plainFlags, positive) && isNegated:
				name, value = positive, "false"
			case slices.Contains(plainFlags, name):
				value = cmp.Or(value, "true")
			case !slices.Contains(valueFlags, name):
				return lack("the flag " + flag + " of npm")
			case !hasValue && i+1 < len(args):
				i++
				value = args[i]
			}
			if n.flags[name] = value; name == "package" {
				n.packages = append(n.packages, value)
			}
		}
	}
	return nil
}

func (n *npm) has(flag string) bool      { return n.flags[flag] == "true" }
func (n *npm) declines(flag string) bool { return n.flags[flag] == "false" }
func (n *npm) isSilent() bool            { return n.has("silent") || n.flags["loglevel"] == "silent" }

func (n *npm) printf(format string, args ...any) {
	if !n.isSilent() {
		_, _ = fmt.Fprintf(n.Stdout, format, args...)
	}
}

func (n *npm) run(args []string) error {
	const startFuel = 20_000
	if err := cmp.Or(n.Burn(startFuel), n.parse(args)); err != nil {
		return err
	}
	if n.has("version") {
		_, err := fmt.Fprintln(n.Stdout, npmVersion)
		return err
	}
	if n.has("json") && n.verb != "ls" && n.verb != "pkg" {
		return lack("the flag --json of npm " + n.verb)
	}
	if err := n.open(n.findRoot()); err != nil {
		return err
	}
	switch n.verb {
	case "install", "ci", "update", "uninstall":
		return n.install()
	case "run":
		if len(n.words) == 0 {
			return n.listScripts()
		}
		return n.runScript(n.words[0], n.words[1:])
	case "test", "start", "stop":
		return n.runScript(n.verb, n.words)
	case "exec":
		return n.exec()
	case "init":
		return n.initialize()
	case "ls":
		return n.list()
	case "prefix":
		_, err := fmt.Fprintln(n.Stdout, n.root)
		return err
	case "root":
		_, err := fmt.Fprintln(n.Stdout, n.root+"/node_modules")
		return err
	case "pkg":
		return n.editFields()
	case "cache":
		if slices.Equal(n.words, []string{"clean"}) {
			return nil // The session has no cache of its own.
		}
	}
	return lack(strings.TrimSpace("the command npm " + n.verb))
}

// globalDir is the project that --global works on.
const globalDir = workspace.HomeDir + "/.npm-global"

// findRoot returns the nearest folder that has a package.json.
func (n *npm) findRoot() string {
	switch {
	case n.has("global"):
		return globalDir
	case n.flags["prefix"] != "":
		return absolute(n.Dir, n.flags["prefix"])
	}
	for dir := n.Dir; dir != "/" && n.verb != "init"; dir = path.Dir(dir) {
		if n.exists(dir + "/package.json") {
			return dir
		}
	}
	return n.Dir
}

func (n *npm) exists(name string) bool {
	_, err := n.FS.Stat(name)
	return err == nil
}

// open makes a folder the project.
func (n *npm) open(root string) (err error) {
	n.root, n.manifest = root, nil
	name := path.Join(root, "package.json")
	if n.manifestText, err = n.readJSON(name); n.manifestText == nil {
		return err
	}
	if n.manifest, err = parseObject(n.manifestText); err != nil {
		return fmt.Errorf("code EJSONPARSE\nJSON.parse Invalid %s: %w", name, err)
	}
	return nil
}

func (n *npm) needManifest() error {
	if n.manifest == nil {
		return fmt.Errorf("code ENOENT\nenoent Could not read package.json: there is none in %s. "+
			"Create one with npm init -y", n.root)
	}
	return nil
}

// saveManifest sorts the dependencies, as npm does whatever it has changed.
func (n *npm) saveManifest() error {
	for _, section := range deps.Sections {
		if listed := n.manifest.child(section); len(listed) > 0 {
			listed.sort()
			n.manifest.set(section, listed)
		}
	}
	return n.FS.WriteFile(path.Join(n.root, "package.json"), format(n.manifest, n.manifestText), 0o666&^n.Umask)
}

// readJSON returns nil for a missing file. It charges for the file and for the work of parsing it.
func (n *npm) readJSON(name string) ([]byte, error) {
	const largest, deepest, growth = 8 << 20, 64, 8
	file, err := n.FS.Open(name, workspace.ReadOnly, 0)
	if workspace.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, largest+1))
	depth := nesting(text)
	if len(text) > largest || depth > deepest {
		return nil, fmt.Errorf("%s is larger than %d MiB or nested more than %d deep", name, largest>>20, deepest)
	}
	// Indenting a text again can lengthen it by its depth.
	size := int64(len(text) * (growth + depth))
	if err = cmp.Or(err, n.Burn(size), n.Reserve(size)); err != nil {
		return nil, err
	}
	n.reserved += size
	return text, nil
}
