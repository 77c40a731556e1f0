package bridge

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/bridge/internal/names"
	"github.com/jsandbox/jsandbox/internal/configfile"
	"github.com/jsandbox/jsandbox/job"
)

// LoadConfig reads a servers file, such as that of Claude Desktop, Claude Code, Cursor, VS Code,
// Cline, Gemini CLI or Codex, and expands ${VAR} from the environment. An error gives the line of
// each mistake. What is doubtful but harms no other server is in [Bridge.Warnings].
func LoadConfig(path string) (Config, error) {
	path, err := configfile.ExpandHome(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	var data []byte
	if err == nil {
		data, err = os.ReadFile(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, job.Errorf(job.CodeNotFound, "Config file not found: %s", path)
	} else if err != nil {
		return Config{}, job.Errorf(job.CodeInvalidInput, "Failed to parse config: %v", err)
	}
	return parseConfig(path, data)
}

func parseConfig(path string, data []byte) (Config, error) {
	root, err := configfile.Parse(path, data)
	if err != nil {
		return Config{}, job.Errorf(job.CodeInvalidInput, "Failed to parse config: %s, %v", path, err)
	}
	r := &configReader{Config: Config{secretPaths: []string{path}}, path: path, root: root}
	r.readRoot()
	if r.mistakes != nil {
		mistakes := errors.Join(r.mistakes...)
		return Config{}, job.Errorf(job.CodeInvalidInput, "Config validation failed: %s\n%v", path, mistakes)
	}
	return r.Config, nil
}

// configReader collects mistakes and goes on. Its messages quote no value, which may be a secret.
type configReader struct {
	Config
	path string
	root configfile.Value
	// project is the result of currentProject.
	project  configfile.Value
	mistakes []error
}

func (r *configReader) readRoot() {
	if settings := r.root.Get("settings"); settings.Get("mcp").Present() { // A workspace file of VS Code.
		r.root = settings
	} else if isBareList(r.root) {
		r.root.Key = "mcpServers"
		r.root = configfile.Value{Kind: configfile.Object, Members: []configfile.Value{r.root}}
	}
	root := r.root
	r.project = r.currentProject()
	agents := root.Get("agents")
	if agents.IsScalar() {
		r.fail(agents, `"agents" must be a list`)
	}
	// Codex has an "agents" table of its own, whose members are not agents of ours.
	if strings.EqualFold(filepath.Ext(r.path), ".toml") && agents.Kind == configfile.Object {
		agents = configfile.Value{}
	}
	lists := []configfile.Value{
		root.Get("mcpServers"), root.Get("servers"), root.Get("mcp").Get("servers"), root.Get("mcp.servers"),
		root.Get("deps").Get("mcpServers"),
	}
	for _, agent := range agents.Members {
		lists = append(lists, agent.Get("deps").Get("mcpServers"))
	}
	overrides := r.project.Get("mcpServers")
	hasServers := root.Get("projects").Present() || slices.ContainsFunc(lists, configfile.Value.Present)
	if len(root.Members) > 0 && !agents.Present() && !hasServers {
		r.fail(root, `the file has no "mcpServers" or "servers" object`)
	}

	seen := map[string]configfile.Value{}
	for _, entry := range r.object(overrides) {
		r.readServer(entry)
	}
	for _, list := range lists {
		for _, entry := range r.object(list) {
			// Several agents may each bring the same server.
			if !sameValue(seen[entry.Key], entry) && !overrides.Get(entry.Key).Present() {
				seen[entry.Key] = entry
				r.readServer(entry)
			}
		}
	}
	for _, agent := range agents.Members {
		if agents.Kind == configfile.List {
			agent.Key = ""
		}
		r.readAgent(agent)
	}
	r.reportOthers(root, "the file", "mcpServers", "servers", "mcp", "mcp.servers", "deps", "agents", "inputs",
		"projects", "$schema", "allowMCPServers", "excludeMCPServers", "excludeTools")
}

// isBareList reports a file that has its servers at the top, as the .mcp.json of a Claude Code plugin may.
func isBareList(root configfile.Value) bool {
	return len(root.Members) > 0 && !slices.ContainsFunc(root.Members, func(entry configfile.Value) bool {
		return !entry.Get("command").IsScalar() && !entry.Get("url").IsScalar()
	})
}

// currentProject returns the part of Claude Code's ~/.claude.json that is for the working folder.
func (r *configReader) currentProject() (current configfile.Value) {
	dir, _ := os.Getwd()
	for _, project := range r.root.Get("projects").Members {
		if filepath.Clean(project.Key) == dir {
			current = project
		} else if len(project.Get("mcpServers").Members) > 0 {
			r.warn(project, "the servers of the project %s are used only when jsandbox starts there", project.Key)
		}
	}
	return current
}

// isSwitchedOff applies the lists of servers that Gemini CLI and Claude Code keep outside the entries.
func (r *configReader) isSwitchedOff(server string) bool {
	lists := func(list configfile.Value) bool { return slices.Contains(r.names(list), server) }
	omits := func(list configfile.Value) bool { return list.Present() && !lists(list) }
	mcp := r.root.Get("mcp")
	return omits(mcp.Get("allowed")) || omits(r.root.Get("allowMCPServers")) ||
		lists(mcp.Get("excluded")) || lists(r.root.Get("excludeMCPServers")) ||
		lists(r.project.Get("disabledMcpServers"))
}

// excludedTools returns what Gemini CLI's list of tools to leave out says of one server.
func (r *configReader) excludedTools(server string) (tools []string) {
	older, newer := r.root.Get("excludeTools"), r.root.Get("tools").Get("exclude")
	for _, name := range slices.Concat(r.names(older), r.names(newer)) {
		if !strings.Contains(name, "(") { // Such an entry limits the arguments of a built-in tool.
			tools = append(tools, strings.TrimPrefix(strings.TrimPrefix(name, server+"__"), "mcp_"+server+"_"))
		}
	}
	return tools
}

// projectFolder returns the project that the file belongs to, if it is where a client keeps such a file.
func (r *configReader) projectFolder() (dir string, ok bool) {
	dir = filepath.Dir(r.path)
	if slices.Contains([]string{".vscode", ".cursor", ".roo", ".gemini", ".codex"}, filepath.Base(dir)) {
		return filepath.Dir(dir), filepath.Dir(dir) != configfile.Home()
	}
	return dir, filepath.Base(r.path) == ".mcp.json"
}

func sameValue(a, b configfile.Value) bool {
	return a.Key == b.Key && a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Members, b.Members, sameValue)
}

func (r *configReader) fail(at configfile.Value, format string, args ...any) {
	const most = 20
	if len(r.mistakes) < most {
		r.mistakes = append(r.mistakes, at.Errorf(format, args...))
	}
}

func (r *configReader) warn(at configfile.Value, format string, args ...any) {
	r.warnings = append(r.warnings, r.path+", "+at.Errorf(format, args...).Error())
}

// reportOthers warns of the keys of an object that are not among the known ones.
func (r *configReader) reportOthers(object configfile.Value, owner string, known ...string) {
	r.reportUnknown(owner, slices.DeleteFunc(slices.Clone(object.Members), func(member configfile.Value) bool {
		return slices.ContainsFunc(known, func(key string) bool { return configfile.Fold(key) == member.Name() })
	}))
}

func (r *configReader) reportUnknown(owner string, members []configfile.Value) {
	if len(members) > 0 {
		keys := namesOf(members, func(member configfile.Value) string { return strconv.Quote(member.Key) })
		r.warn(members[0], "%s has keys that jsandbox does not know, and ignores: %s", owner, names.List(keys))
	}
}

// The methods below read one value each. An absent value gives the zero result.

func (r *configReader) object(v configfile.Value) []configfile.Value {
	if v.Present() && v.Kind != configfile.Object {
		r.fail(v, "%q must be an object", v.Key)
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.Members), func(member configfile.Value) bool { return !member.Present() })
}

// text takes a number or a boolean for its text too, since people write ports and switches without quotes.
func (r *configReader) text(v configfile.Value) string {
	if v.Present() && !v.IsScalar() {
		r.fail(v, "%q must be a string", v.Key)
	}
	return v.Text
}

func (r *configReader) texts(v configfile.Value) []string {
	if !v.Present() {
		return nil
	}
	if v.Kind != configfile.List ||
		slices.ContainsFunc(v.Members, func(m configfile.Value) bool { return !m.IsScalar() }) {
		r.fail(v, `%q must be a list of strings, such as ["a", "b"]`, v.Key)
	}
	return namesOf(v.Members, func(item configfile.Value) string { return item.Text })
}

// names reads a list of texts in which space at either end can only be a typo.
func (r *configReader) names(v configfile.Value) []string {
	texts := r.texts(v)
	for i, text := range texts {
		texts[i] = strings.TrimSpace(text)
	}
	return texts
}

func (r *configReader) boolean(v configfile.Value) bool {
	text := strings.ToLower(strings.TrimSpace(v.Text))
	if v.Present() && text != "true" && text != "false" {
		r.fail(v, "%q must be true or false", v.Key)
	}
	return text == "true"
}

func (r *configReader) number(v configfile.Value, unit string) float64 {
	number, err := strconv.ParseFloat(strings.TrimSpace(v.Text), 64)
	if v.Present() && (err != nil || !(number >= 0 && number <= 1e9)) {
		r.fail(v, "%q must be a positive number of %s", v.Key, unit)
		return 0
	}
	return number
}

// duration reads a number of the given unit, or a time with a unit of its own, such as "90s".
func (r *configReader) duration(v configfile.Value, unit time.Duration) time.Duration {
	if parsed, err := time.ParseDuration(strings.TrimSpace(v.Text)); err == nil && parsed > 0 {
		return parsed
	}
	name := map[time.Duration]string{time.Millisecond: "milliseconds", time.Second: "seconds"}[unit]
	return time.Duration(r.number(v, name+`, or a time such as "90s"`) * float64(unit))
}
