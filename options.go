package jsandbox

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/jsandbox/jsandbox/internal/admission"
	"github.com/jsandbox/jsandbox/internal/cachedir"
	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/router"
	"github.com/jsandbox/jsandbox/job"
)

// Options configure a [Sandbox]. The zero value is the embedded engine alone, with the default limits.
type Options struct {
	// Limits apply where a job sets none. Fuel here caps embedded runs, and does not route.
	Limits Limits
	// Route says how backends are chosen. Default: job.RouteAuto.
	Route job.Route
	// QuickFuel is how much an embedded job may burn before it moves to Docker for speed.
	// Default: about 250 ms of computing. Negative: never.
	QuickFuel int64

	// Docker runs what the embedded engine cannot. The caller closes it, after the sandbox.
	Docker job.Backend
	// Image is the image of jobs that name none. Default: job.DefaultImage.
	Image string
	// AllowImages lists the other images that a job may name, with * for any text. Default: all.
	AllowImages []string
	// Installer provides npm dependencies. Without one, a job that has any fails.
	Installer job.Installer

	// CacheDir keeps the compiled engine between processes. If it is unusable, or other users can
	// write to it, the sandbox runs without. Default: jsandbox in the user's cache folder.
	CacheDir string
	// NoCache keeps nothing on disk, so every process takes a second or two to start, and no job can be undone.
	NoCache bool
	// UndoMaxAge and UndoMaxSize bound what CacheDir keeps for [Sandbox.Undo]. Default: 7 days and 2 GiB.
	UndoMaxAge  time.Duration
	UndoMaxSize int64
	// SecretPaths and SecretVariables are kept from scripts, whatever they are granted. The cache
	// folder, and the secrets of Docker and of the installer, always are.
	SecretPaths, SecretVariables []string

	// MaxRunning bounds the jobs that run at once. Default: 32.
	MaxRunning int
	// MaxWaiting bounds the jobs that wait for a turn; further ones are busy. Default: 256.
	// Negative: none may wait.
	MaxWaiting int
	// MemoryBudget is the bytes that all embedded jobs may hold together. Default: half of the
	// memory of the machine or of its cgroup.
	MemoryBudget int64
	// MaxSessions bounds the open sessions. Default: 64.
	MaxSessions int
	// SessionTTL is how long a session lasts with no call and no traffic. Default: 1 hour.
	SessionTTL time.Duration
	// Replica names this sandbox among several behind one address. It becomes part of session
	// ids, so that a call that reaches the wrong one is told so.
	Replica string

	// Logger is told of problems that no result shows. Default: silence.
	Logger *slog.Logger
}

// defaultQuickFuel and the start of a warm container together stay below half a second, which is then the most that
// trying the embedded engine first can cost a job.
const defaultQuickFuel = 25_000_000

// config fills in the defaults. The backends and the installer are left to the caller.
func (o Options) config() router.Config {
	config := router.Config{
		Limits:          o.Limits,
		Route:           cmp.Or(o.Route, job.RouteAuto),
		QuickFuel:       cmp.Or(o.QuickFuel, defaultQuickFuel),
		Image:           cmp.Or(o.Image, job.DefaultImage),
		AllowImages:     o.AllowImages,
		CacheDir:        cmp.Or(o.CacheDir, cachedir.Default()),
		SecretPaths:     o.SecretPaths,
		SecretVariables: o.SecretVariables,
		MaxRunning:      cmp.Or(o.MaxRunning, 32),
		MaxWaiting:      max(0, cmp.Or(o.MaxWaiting, 256)),
		MemoryBudget:    o.MemoryBudget,
		MaxSessions:     cmp.Or(o.MaxSessions, 64),
		SessionTTL:      cmp.Or(o.SessionTTL, time.Hour),
		Replica:         o.Replica,
		Logger:          cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
	}
	config.Undo = journal.Options{CacheDir: config.CacheDir, MaxAge: o.UndoMaxAge, MaxSize: o.UndoMaxSize}
	if o.NoCache {
		config.Undo.CacheDir, config.Undo.NoHistory = "", true
	}
	if config.MemoryBudget == 0 {
		config.MemoryBudget = admission.DefaultBudget()
	}
	return config
}
