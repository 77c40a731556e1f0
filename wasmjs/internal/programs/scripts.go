package programs

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/machine"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell"
)

// runScript runs a script of package.json, between its pre and post scripts.
func (n *npm) runScript(event string, args []string) error {
	if err := n.needManifest(); err != nil {
		return err
	}
	text := n.manifest.child("scripts").text(event)
	if text == "" && event == "start" && n.exists(n.root+"/server.js") {
		text = "node server.js"
	}
	if text == "" && n.has("if-present") {
		return nil
	} else if text == "" {
		return job.Errorf(job.CodeNotFound, "Missing script: %q\n\nTo see a list of scripts, run:\n  npm run", event)
	}
	if err := n.runIfPresent("pre" + event); err != nil {
		return err
	}
	if err := n.runText(event, text, args); err != nil {
		return err
	}
	return n.runIfPresent("post" + event)
}

func (n *npm) runIfPresent(event string) error {
	if text := n.manifest.child("scripts").text(event); text != "" && !n.has("ignore-scripts") {
		return n.runText(event, text, nil)
	}
	return nil
}

func (n *npm) runText(event, text string, args []string) error {
	n.printf("\n> %s\n> %s\n\n", strings.TrimSpace(n.identity()+" "+event),
		strings.Join(append([]string{text}, args...), " "))
	c := n.environment(event, text)
	for _, arg := range args {
		text += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	c.Args, c.Dir, c.Env["PWD"] = []string{"sh"}, n.root, n.root
	// As a process of its own, a script that calls itself ends at the limit on processes.
	process, err := n.Start(n.ctx, []string{"sh", "-c", text})
	if refusal, ok := errors.AsType[*job.Error](err); ok {
		n.Fail(refusal)
		return exitStatus(1)
	}
	defer process.Exit()
	return asError(shell.Run(process.Context, n.Machine, text, c))
}

func asError(status int) error {
	if status == 0 {
		return nil
	}
	return exitStatus(status)
}

// identity is such as "app@1.0.0", or empty.
func (n *npm) identity() string {
	if name, version := n.manifest.text("name"), n.manifest.text("version"); name != "" && version != "" {
		return name + "@" + version
	}
	return ""
}

// binDirs lists the .bin folders of the project and of those above it.
func (n *npm) binDirs() (dirs []string) {
	for dir := n.root; dir != "/"; dir = path.Dir(dir) {
		dirs = append(dirs, dir+"/node_modules/.bin")
	}
	return dirs
}

// environment returns the command with the variables that npm sets for a script.
func (n *npm) environment(event, text string) machine.Command {
	c := n.Command
	c.Env = map[string]string{}
	maps.Copy(c.Env, n.Env)
	maps.Copy(c.Env, map[string]string{
		"PATH": strings.Join(append(n.binDirs(), n.Env["PATH"]), ":"), "INIT_CWD": n.Dir,
		"NODE": installDir + "node", "npm_node_execpath": installDir + "node", "npm_execpath": installDir + "npm",
		"npm_command": n.verb, "npm_lifecycle_event": event, "npm_lifecycle_script": text,
		"npm_package_json": n.root + "/package.json", "npm_config_user_agent": "npm/" + npmVersion + " linux x64",
	})
	for _, field := range []string{"name", "version"} {
		if value := n.manifest.text(field); value != "" {
			c.Env["npm_package_"+field] = value
		}
	}
	for _, setting := range n.manifest.child("config") {
		c.Env["npm_package_config_"+setting.name] = cmp.Or(object{setting}.text(setting.name), string(setting.value))
	}
	return c
}

func (n *npm) listScripts() error {
	var own, others string
	for _, script := range n.manifest.child("scripts") {
		entry := fmt.Sprintf("  %s\n    %s\n", script.name, object{script}.text(script.name))
		event := strings.TrimPrefix(strings.TrimPrefix(script.name, "pre"), "post")
		if slices.Contains([]string{"test", "start", "stop", "restart", "install", "publish", "version"}, event) {
			own += entry
		} else {
			others += entry
		}
	}
	switch {
	case own != "" && others != "":
		n.printf("Lifecycle scripts included in %s:\n%savailable via `npm run`:\n%s", n.identity(), own, others)
	case own != "":
		n.printf("Lifecycle scripts included in %s:\n%s", n.identity(), own)
	case others != "":
		n.printf("Scripts available in %s via `npm run`:\n%s", n.identity(), others)
	}
	return n.needManifest()
}

// exec serves npx and npm exec. A command that the project does not have is installed apart from it.
func (n *npm) exec() error {
	if len(n.words) == 0 {
		return lack("npx without a command")
	}
	c, asked := n.environment("npx", n.words[0]), splitSpec(n.words[0])
	c.Args = slices.Clone(n.words)
	local, isInstalled := n.installed()[deps.Modules+"/"+asked.Name]
	isInstalled = isInstalled && (asked.Version == "" || asked.Version == local.Version)
	file, _ := Locate(n.Machine, c)
	switch own := n.ownCommand(n.words[0]); {
	case len(n.packages) == 0 && own != "":
		c.Args[0] = own
		_ = n.FS.Chmod(own, 0o777&^n.Umask) // npm does so when it links the command. Running it reports a failure.
	case len(n.packages) == 0 && asked.Version == "" && (file != "" || IsNode(asked.Name)):
	case len(n.packages) == 0 && isInstalled:
		c.Args[0] = commandOf(local)
	case n.declines("yes") || n.declines("install"):
		return fmt.Errorf("npx canceled due to missing packages and no YES option: [%q]", n.words[0])
	default:
		packages, err := n.installApart(asked)
		if err != nil {
			return err
		}
		if c.Env["PATH"] = n.binDirs()[0] + ":" + c.Env["PATH"]; len(n.packages) == 0 {
			c.Args[0] = commandOf(packages[deps.Modules+"/"+asked.Name])
		}
	}
	if c.Args[0] == "" {
		return errors.New("could not determine executable to run")
	}
	if file, _ := Locate(n.Machine, c); file != "" {
		c.Args[0] = file // A package's command comes before one of the shell's own.
	}
	return asError(shell.Exec(n.ctx, n.Machine, c))
}

// ownCommand returns the file of a command that the project itself declares, or "". A package of that name in the
// registry would be a stranger's.
func (n *npm) ownCommand(name string) string {
	file := n.manifest.child("bin").text(name)
	if path.Base(n.manifest.text("name")) == name {
		file = cmp.Or(file, n.manifest.text("bin"))
	}
	if file == "" {
		return ""
	}
	return absolute(n.root, file)
}

// installApart makes a project of the packages that npx needs, and returns what it has installed.
func (n *npm) installApart(asked job.Dependency) (map[string]deps.Package, error) {
	wanted := []job.Dependency{asked}
	if len(n.packages) > 0 {
		wanted = nil
		for _, spec := range n.packages {
			wanted = append(wanted, splitSpec(spec))
		}
	}
	sum := sha256.Sum256(encode(wanted))
	n.root, n.manifest = fmt.Sprintf("%s/.npm/_npx/%x", workspace.HomeDir, sum[:8]), nil
	_, err := n.mount(wanted, nil)
	return n.installed(), err
}

// commandOf returns a package's only command, or the one that has its name. It is empty if there is neither.
func commandOf(p deps.Package) string {
	if _, found := p.Bin[path.Base(p.Name)]; found {
		return path.Base(p.Name)
	}
	if files := slices.Compact(slices.Sorted(maps.Values(p.Bin))); len(files) == 1 {
		return slices.Min(slices.Collect(maps.Keys(p.Bin)))
	}
	return ""
}
