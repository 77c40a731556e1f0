package mcpserver

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	prometheus "github.com/VictoriaMetrics/metrics"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// outcomeOK is the outcome of what did not fail. The others are error codes.
const outcomeOK = "ok"

// metrics are one server's own. No label takes a value that a client chooses.
type metrics struct {
	set     *prometheus.Set
	fuel    *prometheus.Counter
	buckets []float64
}

func newMetrics(sandbox *jsandbox.Sandbox) *metrics {
	set := prometheus.NewSet()
	for name, read := range map[string]func(jsandbox.Stats) int64{
		"jsandbox_jobs_running":        func(s jsandbox.Stats) int64 { return int64(s.Running) },
		"jsandbox_jobs_waiting":        func(s jsandbox.Stats) int64 { return int64(s.Waiting) },
		"jsandbox_sessions":            func(s jsandbox.Stats) int64 { return int64(s.Sessions) },
		"jsandbox_containers":          func(s jsandbox.Stats) int64 { return int64(s.Containers) },
		"jsandbox_memory_in_use_bytes": func(s jsandbox.Stats) int64 { return s.MemoryInUse },
		"jsandbox_memory_budget_bytes": func(s jsandbox.Stats) int64 { return s.MemoryBudget },
	} {
		set.NewGauge(name, func() float64 { return float64(read(sandbox.Stats())) })
	}
	return &metrics{
		set:     set,
		fuel:    set.NewCounter("jsandbox_fuel_total"),
		buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300},
	}
}

func (m *metrics) job(result *job.Result) {
	outcome := outcomeOK
	if result.Error != nil {
		outcome = string(result.Error.Code)
	}
	backend := label("backend", cmp.Or(result.Backend, "none"))
	m.count("jsandbox_jobs_total", backend, label("reason", cmp.Or(string(result.Reason), "none")),
		label("outcome", outcome))
	if result.Backend != "" {
		m.observe("jsandbox_job_duration_seconds", backend, result.Duration)
	}
	m.fuel.AddInt64(result.Fuel)
}

func (m *metrics) toolCall(name, outcome string, elapsed time.Duration) {
	m.count("jsandbox_tool_calls_total", label("tool", name), label("outcome", outcome))
	m.observe("jsandbox_tool_call_duration_seconds", label("tool", name), elapsed)
}

// upstreamCall counts a script's call of a tool on server, which must be a configured name.
func (m *metrics) upstreamCall(server, outcome string, elapsed time.Duration) {
	m.count("jsandbox_upstream_calls_total", label("server", server), label("outcome", outcome))
	m.observe("jsandbox_upstream_call_duration_seconds", label("server", server), elapsed)
}

func (m *metrics) refusal(status int) {
	m.count("jsandbox_http_refusals_total", label("status", strconv.Itoa(status)))
}

func (m *metrics) count(name string, labels ...string) {
	m.set.GetOrCreateCounter(name + "{" + strings.Join(labels, ",") + "}").Inc()
}

func (m *metrics) observe(name, label string, elapsed time.Duration) {
	m.set.GetOrCreatePrometheusHistogramExt(name+"{"+label+"}", m.buckets).Update(elapsed.Seconds())
}

// label replaces what the text format would need escaped, or the library would take for syntax.
func label(name, value string) string {
	return name + `="` + strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`"\{}`, r) {
			return '_'
		}
		return r
	}, value) + `"`
}

func (m *metrics) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	m.set.WritePrometheus(w)
	prometheus.WriteProcessMetrics(w)
	prometheus.WriteFDMetrics(w)
}
