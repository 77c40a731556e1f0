package bridge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/subosito/gotenv"

	"github.com/jsandbox/jsandbox/bridge/internal/jsonc"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
)

// LoadConfig reads a servers file, such as that of Claude Desktop, Cursor or VS Code, and expands
// ${VAR} from the environment. An error gives the line of each mistake.
func LoadConfig(path string) (Config, error) {
	path, err := filepath.Abs(expandHome(path))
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
	root, err := jsonc.Parse(data)
	if err != nil {
		return Config{}, job.Errorf(job.CodeInvalidInput, "Failed to parse config: %s, %v", path, err)
	}
	r := &configReader{Config: Config{secretPaths: []string{path}}, dir: filepath.Dir(path), reference: regexp.MustCompile(`\$\{[^{}]+\}`)}
	r.readRoot(root)
	if r.mistakes != nil {
		return Config{}, job.Errorf(job.CodeInvalidInput, "Config validation failed: %s\n%v", path, errors.Join(r.mistakes...))
	}
	return r.Config, nil
}

// expandHome works without HOME too, since desktop clients give a server few variables.
func expandHome(path string) string {
	for _, spelling := range []string{"~", "$HOME"} {
		rest, found := strings.CutPrefix(path, spelling)
		if !found || rest != "" && rest[0] != '/' && rest[0] != '\\' {
			continue
		}
		if home, err := os.UserHomeDir(); err == nil {
			return home + rest
		}
		if account, err := user.Current(); err == nil {
			return account.HomeDir + rest
		}
	}
	return path
}

// configReader collects mistakes, and goes on. Its messages quote no value, which may be a secret.
type configReader struct {
	Config
	dir       string
	reference *regexp.Regexp
	mistakes  []error
}

func (r *configReader) fail(at jsonc.Value, format string, args ...any) {
	const most = 20
	if len(r.mistakes) < most {
		r.mistakes = append(r.mistakes, at.Errorf(format, args...))
	}
}

func (r *configReader) object(v jsonc.Value) []jsonc.Value {
	if v.Present() && !v.IsObject() {
		r.fail(v, "%q must be an object", v.Key)
		return nil
	}
	return slices.DeleteFunc(v.Members(), func(member jsonc.Value) bool { return !member.Present() })
}

func (r *configReader) decode(v jsonc.Value, target any, want string) {
	if v.Present() && json.Unmarshal(v.Raw, target) != nil {
		r.fail(v, "%q must be %s", v.Key, want)
	}
}

func (r *configReader) text(v jsonc.Value) (text string) {
	r.decode(v, &text, "a string")
	return text
}

func (r *configReader) texts(v jsonc.Value) (texts []string) {
	r.decode(v, &texts, `a list of strings, such as ["a", "b"]`)
	return texts
}

// words are texts in which space at either end can only be a slip.
func (r *configReader) words(v jsonc.Value) []string {
	words := r.texts(v)
	for i, word := range words {
		words[i] = strings.TrimSpace(word)
	}
	return words
}

func (r *configReader) number(v jsonc.Value, unit string) float64 {
	var number float64
	if v.Present() && (json.Unmarshal(bytes.Trim(v.Raw, `"`), &number) != nil || number < 0 || number > 1e12) {
		r.fail(v, "%q must be a positive number of %s", v.Key, unit)
		return 0
	}
	return number
}

func (r *configReader) duration(v jsonc.Value) time.Duration {
	return time.Duration(r.number(v, "milliseconds") * float64(time.Millisecond))
}

func (r *configReader) readRoot(root jsonc.Value) {
	if root.Present() && !root.IsObject() {
		r.fail(root, `the file must hold an object, such as {"mcpServers": {}}`)
		return
	}
	agents := root.Get("agents")
	if agents.Present() && !agents.IsArray() && !agents.IsObject() {
		r.fail(agents, `"agents" must be a list`)
	}
	lists := []jsonc.Value{root.Get("mcpServers"), root.Get("servers"), root.Get("mcp").Get("servers"), root.Get("deps").Get("mcpServers")}
	for _, agent := range agents.Members() {
		lists = append(lists, agent.Get("deps").Get("mcpServers"))
	}
	if len(root.Members()) > 0 && !agents.Present() && !slices.ContainsFunc(lists, jsonc.Value.Present) {
		r.fail(root, `the file has no "mcpServers" or "servers" object`)
	}
	entries := map[string]string{}
	for _, list := range lists {
		for _, entry := range r.object(list) {
			// Several agents may each bring the same server.
			if text := strings.Join(strings.Fields(string(entry.Raw)), ""); entries[entry.Key] != text {
				entries[entry.Key] = text
				r.readServer(entry)
			}
		}
	}
	for _, agent := range agents.Members() {
		r.readAgent(agent)
	}
}

func (r *configReader) readServer(entry jsonc.Value) {
	s, mistakes := Server{Name: entry.Key, Env: map[string]string{}}, len(r.mistakes)
	expanded := func(v jsonc.Value) string { return r.expand(&s, r.text(v)) }
	pairs := func(v jsonc.Value) map[string]string {
		values := map[string]string{}
		for _, member := range r.object(v) {
			values[member.Key] = r.expand(&s, r.scalar(member))
		}
		return values
	}
	for _, v := range r.object(entry) {
		switch v.Name() {
		case "command":
			s.Command = expandHome(strings.TrimSpace(expanded(v)))
		case "args":
			if !v.IsArray() {
				r.fail(v, `"args" must be a list of strings, such as ["-y", "some-server"]`)
			}
			for _, argument := range v.Members() {
				argument.Key = v.Key
				s.Args = append(s.Args, r.expand(&s, r.scalar(argument)))
			}
		case "env":
			maps.Copy(s.Env, pairs(v))
		case "cwd":
			s.Dir = r.path(expanded(v))
		case "url", "serverurl", "httpurl":
			s.URL = strings.TrimSpace(expanded(v))
		case "headers":
			s.Headers = pairs(v)
		case "type", "transporttype", "transport":
			s.SSE = s.SSE || strings.EqualFold(string(v.Raw), `"sse"`)
		case "disabled":
			r.decode(v, &s.Disabled, "true or false")
		case "description":
			s.Description = r.text(v)
		case "tags":
			s.Tags = r.texts(v)
		case "timeout", "toolcalltimeout":
			s.Timeout = r.duration(v)
		case "allowtools":
			s.AllowTools = r.words(v)
		case "denytools":
			s.DenyTools = r.words(v)
		case "allowedtools", "deniedtools":
			r.fail(v, `%q would be ignored; write "allowTools" or "denyTools"`, v.Key)
		}
	}
	if file := entry.Get("envFile"); file.Present() && !s.Disabled {
		r.readEnvFile(file, r.path(expanded(file)), s.Env)
	}
	if err := s.validate(r.Servers); err != nil && len(r.mistakes) == mistakes {
		r.fail(entry, "server %q %v", s.Name, err)
	}
	r.Servers = append(r.Servers, s)
}

// scalar takes a number or a boolean for its text, as people write ports and switches.
func (r *configReader) scalar(v jsonc.Value) string {
	if v.IsObject() || v.IsArray() || v.Raw[0] == '"' {
		return r.text(v)
	}
	return string(v.Raw)
}

func (r *configReader) path(path string) string {
	if path = expandHome(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.workspaceFolder(), path)
}

// workspaceFolder is the project of an editor's file, and otherwise the file's own folder.
func (r *configReader) workspaceFolder() string {
	if name := filepath.Base(r.dir); name == ".vscode" || name == ".cursor" {
		return filepath.Dir(r.dir)
	}
	return r.dir
}

func (r *configReader) readEnvFile(at jsonc.Value, path string, env map[string]string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		r.fail(at, `the "envFile" %s is not there`, path)
		return
	}
	values, err := gotenv.Read(path)
	if err != nil {
		r.fail(at, `the "envFile" %s cannot be read as lines of NAME=value`, path)
	}
	r.secretPaths = append(r.secretPaths, path)
	for name, value := range values {
		env[name] = cmp.Or(env[name], value)
	}
}

// expand replaces ${VAR}, ${env:VAR}, ${VAR:-default}, ${userHome} and ${workspaceFolder}.
func (r *configReader) expand(s *Server, text string) string {
	return r.reference.ReplaceAllStringFunc(text, func(reference string) string {
		name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(reference[2:len(reference)-1], "env:"), ":-")
		switch name {
		case "userHome":
			return expandHome("~")
		case "workspaceFolder":
			return r.workspaceFolder()
		case "HOME", "PATH", "PWD", "USER", "TMPDIR":
		default:
			r.secretVariables = append(r.secretVariables, name)
		}
		value, isSet := os.LookupEnv(name)
		if !isSet && !hasFallback {
			s.unset = append(s.unset, reference)
			return reference
		}
		return cmp.Or(value, fallback)
	})
}

func (r *configReader) readAgent(entry jsonc.Value) {
	if !entry.IsObject() {
		r.fail(entry, `an agent must be an object with a "name" and a "description"`)
		return
	}
	agent := Agent{Name: cmp.Or(r.text(entry.Get("name")), entry.Key), Description: r.text(entry.Get("description"))}
	for _, v := range r.object(entry.Get("sandbox")) {
		switch v.Name() {
		case "timeout":
			agent.Limits.Timeout = r.duration(v)
		case "memorylimit":
			agent.Limits.Memory = int64(r.number(v, "megabytes") * (1 << 20))
		case "permissions":
			agent.Permissions = &job.Permissions{}
			for _, flag := range r.words(v) {
				if err := grant(agent.Permissions, flag); err != nil {
					r.fail(v, "%v", err)
				}
			}
		}
	}
	if err := agent.validate(r.Agents, r.Servers); err != nil {
		r.fail(entry, "agent %q %v", agent.Name, err)
	}
	r.Agents = append(r.Agents, agent)
}

// grant applies one of Deno's permission flags.
func grant(p *job.Permissions, flag string) (err error) {
	name, value, hasValue := strings.Cut(flag, "=")
	hasValue = hasValue && value != "*"
	entries := []string{job.All}
	if hasValue {
		entries = strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	}
	addPaths := func(list *[]string) {
		for _, entry := range entries {
			if hasValue {
				entry, err = filepath.Abs(expandHome(entry))
			}
			*list = append(*list, entry)
		}
	}
	switch name {
	case "--allow-net", "-N":
		p.Net = append(p.Net, entries...)
		return netpolicy.Validate(p.Net)
	case "--allow-read", "-R":
		addPaths(&p.Read)
	case "--allow-write", "-W":
		addPaths(&p.Write)
	case "--allow-env", "-E":
		p.Env = append(p.Env, entries...)
	case "--allow-all", "-A":
		*p = job.Permissions{Net: []string{job.All}, Read: []string{job.All}, Write: []string{job.All}, Env: []string{job.All}}
	case "--allow-run", "--allow-ffi", "--allow-sys", "--allow-hrtime", "--allow-import", "--no-prompt":
		// These grant nothing on the host: a script's processes run in its container.
	default:
		return fmt.Errorf("the permission %q is not supported; use --allow-net, --allow-read, --allow-write and --allow-env", name)
	}
	return err
}
