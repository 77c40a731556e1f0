package failure

import "strings"

const (
	inJavaScript   = "Write that step in JavaScript or in the shell, which has awk, sed and jq."
	withPackages   = "There is no system package manager: use npm packages."
	byPort         = "Test a port with nc -z localhost PORT, and find or stop a process with ps, pgrep and pkill."
	withoutEsbuild = "In place of tsx, node runs .ts files. In place of vitest, use node --test."
)

// substitutes is keyed by a module, a global or a command.
var substitutes = map[string]string{
	"http2":     "Use node:http or fetch, which speak HTTP/1.1.",
	"dgram":     "There is no UDP: use node:net, or node:dns for look-ups.",
	"cluster":   "Use worker_threads or child_process.fork, and pass messages.",
	"inspector": "Time the code with performance.now().",
	"repl":      "Evaluate code with node:vm.",
	"mocking":   "Start a server with node:http and call that, or use undici's MockAgent for fetch.",
	"git":       "Fetch a repository as an archive, with curl and tar. For changes, use diff and patch.",
	"sqlite3":   "Use node:sqlite from a script.",
	"openssl":   "Use node:crypto from a script.",
	"yarn":      "Use npm.",
	"pnpm":      "Use npm.",
	"bun":       "Use node and npm.",
	"deno":      "Use node, which runs .ts files.",
	"python":    inJavaScript,
	"python3":   inJavaScript,
	"perl":      inJavaScript,
	"ruby":      inJavaScript,
	"pip":       withPackages,
	"pip3":      withPackages,
	"apt":       withPackages,
	"apt-get":   withPackages,
	"rg":        "Use grep -rnE.",
	"zgrep":     "Pipe zcat into grep.",
	"file":      "Look at the first bytes with head -c 64 FILE | xxd.",
	"iconv":     "Use TextDecoder from a script.",
	"lsof":      byPort,
	"fuser":     byPort,
	"netstat":   byPort,
	"ss":        byPort,
}

// byPart is for the features that are known by a part of their name.
var byPart = [][2]string{
	{"@typescript/", "TypeScript 7 is a native program. Run `npm install -D typescript@6`, whose tsc works here."},
	{"@esbuild/", withoutEsbuild},
	{"@rollup/", withoutEsbuild},
	{"@rolldown/", withoutEsbuild},
	{"sharing a SharedArrayBuffer", "Pass messages or transfer ArrayBuffers. In place of piscina, use workerpool."},
	{"the command npm view", "Install the package, and read its package.json."},
}

// Substitute takes the message that refuses a feature, and names what the embedded engine has in its place.
func Substitute(message string) string {
	for _, entry := range byPart {
		if strings.Contains(message, entry[0]) {
			return entry[1]
		}
	}
	name := strings.TrimPrefix(message, "the command ")
	if end := strings.IndexAny(name, ". "); end >= 0 {
		name = name[:end]
	}
	return substitutes[name]
}
