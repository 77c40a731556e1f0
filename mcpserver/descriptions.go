package mcpserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/job"
)

// The texts here are read by a model on every turn, and clients cut each at 2,048 characters.

const instructions = "Runs JavaScript and TypeScript in a sandbox with Node's API. " +
	"Use it to compute, to transform data and to make files, rather than working such things out yourself. " +
	"Scripts start quickly, so many small runs are fine, and calls may run in parallel. " +
	"Print what you need with console.log. An error names its cause and the remedy: fix the script and run it again."

// withoutNativePrograms gives the way round those that projects most often start.
const withoutNativePrograms = "In place of tsx, node runs .ts files; in place of vitest, use node --test; " +
	"for tsc, install typescript@6, since 7 is native."

func (s *Server) describeExec(docker bool) string {
	const text = "Runs shell commands in a sandbox, in /workspace, each in its own sh. " +
		"Returns their output, and stops at the first that fails. What is started with & lives on."
	builtIn := " Built in: the usual file and text commands, grep, sed, awk, find, jq, tar, curl, node, npm and npx."
	advice := withoutNativePrograms
	if s.options.Sandbox.Installer == nil {
		builtIn, advice = builtIn+" npm installs nothing here.", "node runs .ts files."
	}
	switch route := s.options.Sandbox.Route; {
	case route == job.RouteDocker && docker:
		return text
	case route == job.RouteDocker:
		return "Runs shell commands in a sandbox. It needs Docker, which does not answer now."
	case docker:
		return text + builtIn + " Any other command moves the sandbox to Docker by itself."
	}
	return text + builtIn + " No other program runs, such as git or python. " + advice
}

func (s *Server) describeEphemeral(docker bool) string {
	limits := s.sandbox.Limits()
	lines := []string{
		"Runs one script in a fresh sandbox, and returns its output and the files that it wrote. " +
			"Nothing else is kept between calls.",
		"Code: JavaScript or TypeScript with Node's API; import, require and top-level await all work. " +
			"Print results with console.log.",
		s.describeRuntime(docker),
		s.describePackages(docker),
		s.describeFiles(),
		s.describeNetwork(),
		s.describeGrants(),
		fmt.Sprintf("Limits: %v, %s of memory. Text past %d bytes is cut from the result, so print summaries.",
			limits.Timeout, formatSize(limits.Memory),
			s.options.Limits.ResultText),
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func (s *Server) describeRun(docker bool) string {
	text := "Runs a script in a sandbox from sandbox_initialize. Each run is a new process, " +
		"but files and dependencies last until sandbox_stop. Only changes under ./files are returned. " +
		"In a stateful sandbox each run is a notebook cell instead: top-level variables, functions and imports stay " +
		"and may be declared again, and the last expression is printed. " +
		"With listenOnPort the script stays up, reachable on localhost, and logs to /workspace/output.log."
	if s.offers("run_js_ephemeral") {
		return text + " Code, packages, network and limits are as in run_js_ephemeral."
	}
	_, shared, _ := strings.Cut(s.describeEphemeral(docker), "\n")
	return text + "\n" + shared
}

func (s *Server) describeInitialize(docker bool) string {
	text := fmt.Sprintf("Starts a sandbox whose files and packages last across calls, and returns its container_id. "+
		"It ends with sandbox_stop, or after %v unused. A single script needs none. "+
		"To load data once and ask many questions, set stateful: a run that hits a limit is then rolled back.",
		formatDuration(cmp.Or(s.options.Sandbox.SessionTTL, time.Hour)))
	if !docker {
		text += " Leave image out: it needs Docker, which this server does not have now."
	}
	return text
}

func (s *Server) describeRuntime(docker bool) string {
	switch {
	case s.options.Sandbox.Route == job.RouteDocker && docker:
		return "Runtime: Node in a Docker container."
	case s.options.Sandbox.Route == job.RouteDocker:
		return "Runtime: Docker only, and Docker does not answer now, so runs fail until it does."
	case docker:
		return "Runtime: an embedded engine. A script that needs native modules, other programs " +
			"or heavy computing moves to Node in Docker by itself."
	}
	return "Runtime: an embedded engine with fs, crypto, stream, fetch, http, net, child_process, " +
		"worker_threads and the like. This server has no Docker now, so native programs and other images " +
		"are unavailable, and heavy computing is two to eight times slower than in Node."
}

func (s *Server) describePackages(docker bool) string {
	switch {
	case s.options.Sandbox.Installer == nil:
		return "Packages: none can be installed."
	case docker:
		return "Packages: list each npm package that you import in dependencies."
	}
	return "Packages: list each npm package that you import in dependencies. " +
		"Only pure JavaScript ones run (not sharp or canvas)."
}

func (s *Server) describeFiles() string {
	if s.options.FilesDir == "" {
		return "Files: those written to the working folder or to ./files are returned, and images are shown."
	}
	return "Files: ./files is the user's folder, to read and write. " +
		"Those written there or to the working folder are saved in it and returned, and images are shown."
}

func (s *Server) hasNetwork() bool { return grants(s.options.Permissions.Net) }

func (s *Server) describeNetwork() string {
	permissions := s.options.Permissions
	hosts := s.describeHosts() + describeHeaders(permissions)
	if permissions.OfflineAfterRead && s.hasNetwork() && (s.options.FilesDir != "" || grants(permissions.Read)) {
		return hosts + " It ends once the user's files are read or listed, so fetch first."
	}
	return hosts
}

func (s *Server) describeHosts() string {
	switch hosts := s.options.Permissions.Net; {
	case !s.hasNetwork():
		return "Network: none."
	case slices.Contains(hosts, job.All):
		return "Network: any host."
	case slices.Equal(hosts, []string{job.Public}):
		return "Network: the public internet, but no local or private address."
	default:
		return "Network: only " + brief(hosts) + "."
	}
}

func (s *Server) describeGrants() string {
	var sentences []string
	for _, grant := range []struct {
		what string
		list []string
	}{
		{"Readable host paths", s.options.Permissions.Read},
		{"Writable host paths", s.options.Permissions.Write},
		{"Host variables", s.options.Permissions.Env},
	} {
		if grants(grant.list) {
			sentences = append(sentences, grant.what+": "+brief(grant.list)+".")
		}
	}
	return strings.Join(sentences, " ")
}

func (s *Server) defaultImage() string { return cmp.Or(s.options.Sandbox.Image, job.DefaultImage) }

func grants(list []string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return entry != job.None })
}

// brief lists as many entries as a description has room for.
func brief(entries []string) string {
	room := 140
	for i, entry := range entries {
		if room -= len(entry) + len(", "); room < 0 {
			return strings.Join(append(entries[:i:i], fmt.Sprintf("%d more", len(entries)-i)), ", ")
		}
	}
	return strings.Join(entries, ", ")
}

func formatDuration(d time.Duration) string {
	if d%time.Minute == 0 {
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return d.String()
}

func formatSize(bytes int64) string {
	size, unit := float64(bytes), "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + unit
}
