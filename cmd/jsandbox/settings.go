package main

import (
	"cmp"
	"errors"
	"log/slog"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/cachedir"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/mcpserver"
	"github.com/jsandbox/jsandbox/npm"
)

// config holds the settings. What is not set stays zero, so each default lives in its own package.
type config struct {
	file        string
	sandbox     jsandbox.Options
	permissions job.Permissions
	filesDir    string
	tools       []string
	messages    mcpserver.Limits
	npm         npm.Options
	docker      containers.Options
	codeMode    codeModeConfig

	listen, token   string
	tokenFile       string
	noToken         bool
	http            mcpserver.HTTPOptions
	peers           []string
	tlsCert, tlsKey string

	logLevel, logFormat string
	logger              *slog.Logger
}

// The titles of the groups that commands list in their help.
const (
	groupGeneral     = "Settings"
	groupPermissions = "Permissions"
	groupHTTP        = "HTTP"
)

func (c *config) settingGroups() []settingGroup {
	return []settingGroup{
		{groupGeneral, c.generalSettings()},
		{groupPermissions, c.permissionSettings()},
		{"Limits", c.limitSettings()},
		{"npm", c.npmSettings()},
		{"Docker", c.dockerSettings()},
		{groupCodeMode, c.codeModeSettings()},
		{groupHTTP, c.httpSettings()},
	}
}

func (c *config) fileSetting() setting {
	return setting{flag: "config", usage: "Settings file: YAML, JSON, TOML or .env", example: "jsandbox.yaml",
		parse: hostPath(&c.file)}
}

func (c *config) generalSettings() []setting {
	limits := &c.sandbox.Limits
	return []setting{
		c.fileSetting(),
		{flag: "backend", usage: "auto, prefer-wasm, wasm or docker (default auto)", example: "wasm",
			parse: choice(&c.sandbox.Route, "auto", "prefer-wasm", "wasm", "docker")},
		{flag: "files-dir", variables: []string{"FILES_DIR", "JS_SANDBOX_OUTPUT_DIR"},
			usage: "Host folder that scripts see as ./files", example: "~/sandbox-files", parse: folder(&c.filesDir)},
		{flag: "timeout", variables: []string{"RUN_SCRIPT_TIMEOUT"},
			usage: "Time limit of a script (default 30s)", example: "30s",
			parse: duration(&limits.Timeout, time.Millisecond)},
		{flag: "memory", variables: []string{"SANDBOX_MEMORY_LIMIT"},
			usage: "Memory limit of a script (default 512m)", example: "512m", parse: size(&limits.Memory, 6<<20)},
		{flag: "cpus", variables: []string{"SANDBOX_CPU_LIMIT"},
			usage: "Processors for a script (default 1)", example: "0.5", parse: share(&limits.CPUs)},
		{flag: "fuel", usage: "Cap on the work of an embedded run (default none)", example: "1e9",
			parse: orWord(count(&limits.Fuel), &limits.Fuel, job.None, 0)},
		{flag: "quick-fuel",
			usage: "Work after which a script moves to Docker, or never (default about 250 ms of it)", example: "1e8",
			parse: orWord(count(&c.sandbox.QuickFuel), &c.sandbox.QuickFuel, "never", -1)},
		{flag: "tools", usage: "Patterns of the MCP tools to offer (default all)", example: "run_js*,sandbox_*",
			parse: patterns(&c.tools)},
		{flag: "session-ttl", variables: []string{"NODE_CONTAINER_TIMEOUT"},
			usage: "Idle time after which a session ends (default 1h)", example: "1h",
			parse: duration(&c.sandbox.SessionTTL, time.Second)},
		{flag: "cache-dir", usage: "Folder of compiled code and packages (default: in the user's cache)",
			example: "/var/cache/jsandbox",
			parse:   hostPath(&c.sandbox.CacheDir)},
		{flag: "log-level", usage: "debug, info, warn or error (default warn, and info under serve)", example: "debug",
			parse: choice(&c.logLevel, "debug", "info", "warn", "error")},
		{flag: "log-format", usage: "text or json (default text, and json under serve)", example: "json",
			parse: choice(&c.logFormat, "text", "json")},
	}
}

func (c *config) permissionSettings() []setting {
	p := &c.permissions
	lower := func(entry given) (string, error) { return strings.ToLower(entry.text), nil }
	variable := func(entry given) (string, error) {
		if strings.ContainsAny(entry.text, "= ") {
			return "", errors.New("it takes the names of variables, with commas between")
		}
		return entry.text, nil
	}
	return []setting{
		{flag: "allow-net", usage: "Hosts, or public, none or all (default: public until a file is read)",
			example: "api.example.com,*.example.org:443",
			parse:   permission(&p.Net, lower).then(func() error { return netpolicy.Validate(p.Net) })},
		{flag: "allow-read", usage: "Host paths that scripts may read (default none)", example: "/srv/data,~/notes",
			parse: permission(&p.Read, resolvePath)},
		{flag: "allow-write", usage: "Host paths that scripts may write (default none)", example: "/srv/out",
			parse: permission(&p.Write, resolvePath)},
		{flag: "allow-env", usage: "Host variables that scripts may read (default none)", example: "REGION,APP_*",
			parse: permission(&p.Env, variable)},
		c.secretHeaderSetting(),
	}
}

func (c *config) limitSettings() []setting {
	limits, messages := &c.sandbox.Limits, &c.messages
	return []setting{
		{flag: "max-code", usage: "Size of a script (default 1m)", example: "1m", parse: size(&limits.Code, 1)},
		{flag: "max-request", usage: "Size of a request (default 4m)", example: "4m",
			parse: size(&messages.Request, 1<<10)},
		{flag: "max-output", usage: "Stdout, stderr and error text in a result, each",
			example: "64k", parse: size(&limits.Output, 1)},
		{flag: "max-result-text", usage: "All the text in a result; the rest goes by URI (default 25000)",
			example: "25000", parse: size(&messages.ResultText, 1<<10)},
		{flag: "max-inline-text", usage: "Largest text file held in a result (default 8k)", example: "8k",
			parse: size(&messages.InlineText, 1)},
		{flag: "max-inline-total", usage: "Size of a result, past which files go by URI (default 900k)",
			example: "900k", parse: size(&messages.InlineTotal, 1)},
		{flag: "max-resource", usage: "Largest file read whole by URI (default 64m; 7.4m on stdio)", example: "64m",
			parse: size(&messages.Resource, 1)},
		{flag: "max-kept-files", usage: "Memory for returned files, without --files-dir (default 64m)",
			example: "64m", parse: size(&messages.KeptFiles, 1)},
		{flag: "max-disk", usage: "Bytes that a job or session may write (default 256m)", example: "256m",
			parse: size(&limits.Disk, 1)},
		{flag: "max-files", usage: "Files that a job or session may make (default 10000)", example: "10000",
			parse: count(&limits.Files)},
		{flag: "undo-max-age", usage: "How long a job can be undone (default 168h)", example: "168h",
			parse: duration(&c.sandbox.UndoMaxAge, time.Second)},
		{flag: "undo-max-size", usage: "Space for what jobs overwrote or deleted (default 2g)", example: "2g",
			parse: size(&c.sandbox.UndoMaxSize, 1)},
		{flag: "max-running", usage: "Jobs running at once (default 32)", example: "32",
			parse: count(&c.sandbox.MaxRunning)},
		{flag: "max-waiting", usage: "Jobs waiting their turn (default 256)", example: "256",
			parse: orWord(count(&c.sandbox.MaxWaiting), &c.sandbox.MaxWaiting, job.None, -1)},
		{flag: "max-sessions", usage: "Sessions open at once (default 64)", example: "64",
			parse: count(&c.sandbox.MaxSessions)},
		{flag: "memory-budget", usage: "Memory of all scripts together (default: half the machine's or cgroup's)",
			example: "2g",
			parse:   size(&c.sandbox.MemoryBudget, 6<<20)},
	}
}

func (c *config) npmSettings() []setting {
	n := &c.npm
	return []setting{
		{flag: "npm-registry", usage: "Registry address (default: npm's own configuration)",
			example: "https://npm.example.com/",
			parse:   word("url", &n.Registry).then(func() error { return checkNPM(npm.Options{Registry: n.Registry}) }),
			secret:  true},
		{flag: "allow-package", usage: "Patterns of the only packages that may be installed (default all)",
			example: "lodash,@acme/*",
			parse:   list(&n.Allow).then(func() error { return checkNPM(npm.Options{Allow: n.Allow}) })},
		{flag: "deny-package", usage: "Patterns of packages that may not be installed", example: "left-pad,@evil/*",
			parse: list(&n.Deny).then(func() error { return checkNPM(npm.Options{Deny: n.Deny}) })},
		{flag: "min-release-age", usage: "Pass over versions newer than this (default none)", example: "3d",
			parse: orWord(duration(&n.MinReleaseAge, 24*time.Hour), &n.MinReleaseAge, job.None, 0)},
		{flag: "npm-refresh", usage: "How long resolved versions are reused (default 24h)", example: "24h",
			parse: duration(&n.Refresh, time.Second)},
		{flag: "install-timeout", usage: "Time limit of an install (default 5m)", example: "5m",
			parse: duration(&n.Timeout, time.Second)},
		{flag: "max-packages", usage: "Packages in one dependency tree (default 2000)", example: "2000",
			parse: count(&n.MaxPackages)},
		{flag: "max-tree-size", usage: "Unpacked size of one dependency tree (default 1g)", example: "1g",
			parse: size(&n.MaxTreeSize, 1)},
		{flag: "max-store-size", usage: "Size of the package cache (default 4g)", example: "4g",
			parse: size(&n.MaxStoreSize, 1)},
	}
}

func (c *config) dockerSettings() []setting {
	return []setting{
		{flag: "image", usage: "Default container image (default " + job.DefaultImage + ")", example: "my-node:1",
			parse: word("name", &c.sandbox.Image)},
		{flag: "allow-image", usage: "Patterns of the images that calls may name (default all)", example: "node:*",
			parse: list(&c.sandbox.AllowImages)},
		{flag: "docker-host", usage: "The engine's address (default: found as the Docker CLI does)",
			example: "unix:///var/run/docker.sock",
			parse:   word("url", &c.docker.Host)},
		{flag: "install-scripts", usage: "Run packages' install scripts, inside the container", example: "true",
			parse: boolean(&c.docker.InstallScripts)},
		{flag: "allow-unenforced", usage: "Use a Docker engine that cannot enforce memory, CPU or process limits",
			example: "true", parse: boolean(&c.docker.AllowUnenforced)},
		{flag: "max-processes", usage: "Processes and threads in a container (default 512)", example: "512",
			parse: count(&c.docker.Processes).then(func() error {
				return checkDocker(containers.Options{Processes: c.docker.Processes})
			})},
		{flag: "warm-for", usage: "How long a spare container waits for a job, or never (default 10m)", example: "10m",
			parse: orWord(duration(&c.docker.WarmFor, time.Second), &c.docker.WarmFor, "never", -1)},
		{flag: "max-warm", usage: "Spare containers during a burst of jobs (default 8)", example: "8",
			parse: count(&c.docker.MaxWarm)},
		{flag: "store-volume", usage: "Volume that caches packages (default jsandbox-packages)",
			example: "jsandbox-packages",
			parse: word("name", &c.docker.StoreVolume).then(func() error {
				return checkDocker(containers.Options{StoreVolume: c.docker.StoreVolume})
			})},
	}
}

func (c *config) httpSettings() []setting {
	return []setting{
		{flag: "listen", usage: "Address to listen on (default " + defaultListen + ")", example: defaultListen,
			parse: into("address", &c.listen, parseListen)},
		{flag: "token", usage: "Bearer token (default: the one in --token-file)", example: "$(openssl rand -hex 32)",
			parse: word("token", &c.token), secret: true},
		{flag: "token-file", usage: "File of the token, made if missing (default: in the user's configuration)",
			example: "/run/secrets/token", parse: hostPath(&c.tokenFile)},
		{flag: "no-token", usage: "Serve loopback with no token, to every user of this machine", example: "true",
			parse: boolean(&c.noToken)},
		{flag: "max-connections", usage: "Open connections of one client address, or none (default 1024)",
			example: "1024",
			parse:   orWord(count(&c.http.MaxConnections), &c.http.MaxConnections, job.None, -1)},
		{flag: "max-rate", usage: "Requests a second from one client address, or none (default 5000)", example: "5000",
			parse: orWord(count(&c.http.MaxRate), &c.http.MaxRate, job.None, -1)},
		{flag: "allow-host", usage: "Patterns of the names by which clients address the server",
			example: "sandbox.example.com", parse: list(&c.http.AllowHosts)},
		{flag: "allow-origin", usage: "Patterns of the web origins that may call (default none)",
			example: "https://app.example.com", parse: list(&c.http.AllowOrigins)},
		{flag: "tls-cert", usage: "Certificate chain in PEM, for HTTPS", example: "tls.crt",
			parse: hostPath(&c.tlsCert)},
		{flag: "tls-key", usage: "Its private key in PEM", example: "tls.key", parse: hostPath(&c.tlsKey)},
		{flag: "client-timeout", usage: "Time for a client to send a request (default 30s)", example: "30s",
			parse: duration(&c.http.ClientTimeout, time.Second)},
		{flag: "drain-timeout", usage: "Time for calls to finish at shutdown (default --timeout plus 5s)",
			example: "35s",
			parse:   duration(&c.http.DrainTimeout, time.Second)},
		{flag: "peers", usage: "HOST:PORT of the other replicas; a name stands for all its addresses",
			example: "jsandbox-peers:8080", parse: list(&c.peers)},
		{flag: "replica", usage: "This server's name in session ids (default under serve: the host's)",
			example: "replica-1",
			parse: word("name", &c.sandbox.Replica).then(func() error {
				return checkSandbox(jsandbox.Options{Replica: c.sandbox.Replica})
			})},
	}
}

func word(kind string, target *string) parser {
	return text(kind, target).then(func() error {
		if strings.ContainsFunc(*target, unicode.IsSpace) {
			return errors.New("it must hold no space")
		}
		return nil
	})
}

// The checks below try one option alone, so that the message names the right setting.

func checkSandbox(options jsandbox.Options) error {
	sandbox, err := jsandbox.New(options)
	if err != nil {
		return err
	}
	return sandbox.Close()
}

func checkNPM(options npm.Options) error {
	options.ConfigFiles = []string{}
	client, err := npm.New(options)
	if err != nil {
		return err
	}
	return client.Close()
}

func checkDocker(options containers.Options) error {
	backend, err := containers.New(options)
	if err != nil {
		return err
	}
	return backend.Close()
}

// load reads every setting, and reports all the bad ones together.
func (c *config) load(cmd *cobra.Command) error {
	flags := cmd.Root().PersistentFlags()
	var settings []setting
	for _, group := range c.settingGroups() {
		settings = append(settings, group.settings...)
	}
	if err := c.fileSetting().apply(flags, nil); err != nil {
		return err
	}
	file, err := readSettingsFile(c.file, settings)
	if err != nil {
		return err
	}
	var mistakes []error
	for _, s := range settings {
		mistakes = append(mistakes, s.apply(flags, file))
		if s.secret {
			c.sandbox.SecretVariables = append(c.sandbox.SecretVariables, s.variableNames()...)
		}
	}
	if err := errors.Join(mistakes...); err != nil {
		return err
	}

	c.sandbox.CacheDir = cmp.Or(c.sandbox.CacheDir, cachedir.Default())
	for _, secret := range []string{c.file, c.tlsKey, c.tokenFile, c.sandbox.CacheDir} {
		if secret != "" {
			c.sandbox.SecretPaths = append(c.sandbox.SecretPaths, secret)
		}
	}
	c.logger = c.newLogger(cmd)
	return nil
}

// newLogger writes to standard error, since standard output may belong to the protocol.
func (c *config) newLogger(cmd *cobra.Command) *slog.Logger {
	level, format := "warn", "text"
	if cmd.Name() == "serve" || cmd.Name() == "bridge" {
		level, format = "info", "json"
	}
	var threshold slog.Level
	_ = threshold.UnmarshalText([]byte(cmp.Or(c.logLevel, level))) // One of four known words.
	options := &slog.HandlerOptions{Level: threshold}
	if cmp.Or(c.logFormat, format) == "json" {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
}
