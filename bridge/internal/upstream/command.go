package upstream

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/wildcard"
)

// inherited are the variables of jsandbox's own environment that a server gets. They say where
// things are and how to reach the network. All others may hold the secrets of jsandbox or of
// another server. docs/code-mode.md lists them.
const inherited = "PATH HOME USER LOGNAME SHELL TERM TMPDIR TMP TEMP XDG_*_HOME XDG_*_DIRS XDG_RUNTIME_DIR " +
	"LANG LANGUAGE LC_* TZ " +
	"HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY " +
	"SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE " +
	"APPDATA LOCALAPPDATA USERPROFILE USERNAME HOMEDRIVE HOMEPATH SYSTEMDRIVE SYSTEMROOT WINDIR COMSPEC PATHEXT " +
	"PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE"

// IsInherited reports whether every server gets the variable, in whichever letter case.
func IsInherited(name string) bool {
	return wildcard.MatchAny(strings.Fields(inherited), strings.ToUpper(name))
}

func (s Spec) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !IsInherited(name)
	})
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		env = append(env, name+"="+s.Env[name])
	}
	return env
}

// command returns the process to start. Some clients take a whole command line for the command, so
// one that names no program is split at its spaces. No shell is involved.
func (s Spec) command() (*exec.Cmd, error) {
	if info, err := os.Stat(s.Dir); s.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("its working folder %s is not there", s.Dir)
	}
	words := []string{s.Command}
	program, found := s.lookPath(s.Command)
	if fields := strings.Fields(s.Command); !found && len(fields) > 1 {
		program, found = s.lookPath(fields[0])
		if found && strings.ContainsAny(s.Command, "\"'|&;<>$`") || strings.ContainsAny(fields[0], `"'=`) {
			const remedy = `put the program in "command", each argument in "args", and variables in "env"`
			return nil, fmt.Errorf("its command is a line for a shell; %s", remedy)
		}
		words = fields
	}
	if !found && filepath.Base(words[0]) == words[0] {
		return nil, fmt.Errorf("its command %q is not on PATH; give its full path in the servers file", words[0])
	} else if !found {
		return nil, fmt.Errorf("its command %q is not there, or is not executable", s.Command)
	}
	cmd := exec.Command(program, slices.Concat(words[1:], s.Args)...)
	cmd.Dir, cmd.Env = s.Dir, s.environment()
	return cmd, nil
}

// lookPath finds a program as the server's own process would: from its folder, and on its PATH first.
func (s Spec) lookPath(name string) (path string, found bool) {
	var candidates []string
	if filepath.Base(name) != name {
		candidates = []string{name}
	} else {
		for variable, value := range s.Env {
			if variable == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(variable, "PATH") {
				candidates = namesIn(value, name)
			}
		}
		candidates = append(candidates, namesIn(os.Getenv("PATH"), name)...)
	}
	for _, candidate := range candidates {
		if !filepath.IsAbs(candidate) {
			candidate, _ = filepath.Abs(filepath.Join(s.Dir, candidate))
		}
		if path, err := exec.LookPath(candidate); err == nil {
			return path, true
		}
	}
	return "", false
}

// namesIn leaves out the relative folders of a PATH, where anyone might have put a program.
func namesIn(list, name string) (paths []string) {
	for _, dir := range filepath.SplitList(list) {
		if filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
