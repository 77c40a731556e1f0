package router

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/configfile"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// environment returns a script's process.env: what it is granted of the host's, under the fixed
// variables that describe its own world, under the job's.
func environment(j *job.Job, secrets func() []string) map[string]string {
	env := map[string]string{}
	if len(j.Permissions.Env) > 0 {
		hidden := secrets()
		for _, entry := range os.Environ() {
			name, value, _ := strings.Cut(entry, "=")
			isSecret := slices.ContainsFunc(hidden, func(secret string) bool { return strings.EqualFold(secret, name) })
			if name != "" && !isSecret && !steersNode(name) && granted(j.Permissions.Env, name) {
				env[name] = value
			}
		}
	}
	env["HOME"] = workspace.HomeDir
	env["PATH"] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	env["PWD"] = workspace.Dir
	env["LANG"] = "en_US.UTF-8"
	env["TZ"] = "UTC"
	if len(j.Permissions.Headers) > 0 {
		env["SANDBOX_CA_CERT"] = netpolicy.AuthorityPEM()
	}
	maps.Copy(env, j.Env)
	return env
}

func granted(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		return entry == job.All || entry != job.None && wildcard.Match(entry, name)
	})
}

// steersNode reports variables that describe the host, and would make the backends differ.
func steersNode(name string) bool {
	return strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "LD_") || slices.Contains([]string{
		"NODE_OPTIONS", "NODE_PATH", "NODE_EXTRA_CA_CERTS", "TMPDIR", "TMP", "TEMP", "LANGUAGE",
	}, name)
}

// wellKnownSecrets are hidden even from a sandbox that has no installer and no Docker to name them.
// So is /proc, where the host's variables and memory can be read.
func wellKnownSecrets() []string {
	paths := []string{"/proc"}
	if home := configfile.Home(); home != "" {
		paths = append(paths, filepath.Join(home, ".npmrc"), filepath.Join(home, ".docker"))
	}
	if private := configfile.PrivateDir(); private != "" {
		paths = append(paths, private)
	}
	return paths
}
