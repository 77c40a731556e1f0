package job

import (
	"cmp"
	"time"
)

// Limits bound one job. A zero field takes the sandbox's value, and failing that the default.
type Limits struct {
	// Timeout covers the script, but not installs and pulls. Default: 30 s.
	Timeout time.Duration
	// Memory is in bytes. Default: 512 MiB, or 2 GiB on the Playwright and chart images.
	Memory int64
	// CPUs is the share of processor time. Below 1 it throttles the embedded engine too.
	// Default: 1, or 2 on the Playwright and chart images.
	CPUs float64
	// Fuel caps the work of an embedded run. A script that reads no clock, randomness or I/O
	// burns the same amount on every run, but the unit may change between releases. Default: none.
	Fuel int64
	// Code is the size of the script in bytes. Default: 1 MiB.
	Code int
	// Output is how many bytes of stdout, of stderr and of an error's text a Result keeps.
	// Past it the middle is cut, with a marker. Default: 64 KiB each.
	Output int
	// Disk is how many bytes a job or session may hold in files that it wrote. Default: 256 MiB.
	Disk int64
	// Files is how many files and folders a job or session may make. Default: 10,000.
	Files int
}

// DefaultLimits returns the limits that apply where none is set.
func DefaultLimits() Limits {
	return Limits{
		Timeout: 30 * time.Second,
		Memory:  512 << 20,
		CPUs:    1,
		Code:    1 << 20,
		Output:  64 << 10,
		Disk:    256 << 20,
		Files:   10_000,
	}
}

// Or returns l with each zero field taken from fallback.
func (l Limits) Or(fallback Limits) Limits {
	return Limits{
		Timeout: cmp.Or(l.Timeout, fallback.Timeout),
		Memory:  cmp.Or(l.Memory, fallback.Memory),
		CPUs:    cmp.Or(l.CPUs, fallback.CPUs),
		Fuel:    cmp.Or(l.Fuel, fallback.Fuel),
		Code:    cmp.Or(l.Code, fallback.Code),
		Output:  cmp.Or(l.Output, fallback.Output),
		Disk:    cmp.Or(l.Disk, fallback.Disk),
		Files:   cmp.Or(l.Files, fallback.Files),
	}
}

// Permissions are what a script may reach beyond its workspace. The zero value grants nothing.
// Every list takes the words [All] and [None].
type Permissions struct {
	// Net lists hosts, as "api.example.com", "*.example.org:443" or "127.0.0.1:8080", or [Public].
	Net []string
	// OfflineAfterRead withdraws Net once the job or session has read the user's data: a file or a
	// listing of FilesDir or of a granted path, Job.Files, or Job.Stdin. From then on nothing can
	// be sent out, also on open connections. Fetching and then saving still works.
	OfflineAfterRead bool
	// Read and Write list host files and folders, which the script sees at the same paths.
	Read, Write []string
	// Env lists the host's variables, by name or as "PREFIX_*".
	Env []string
	// Headers are credentials that the script uses but never sees. They do not add to Net.
	Headers []SecretHeader
}

// SecretHeader is added to the HTTP requests that a script makes to one host, outside the sandbox.
type SecretHeader struct {
	// Host is such as "api.example.com" or "http://10.0.0.5:8080". Without a scheme it means HTTPS,
	// except on loopback. Other ports, subdomains, and the hosts that it redirects to get nothing.
	Host        string
	Name, Value string
}

// Words for the lists of [Permissions].
const (
	All  = "all"
	None = "none"
	// Public is every address but the loopback, private and link-local ones.
	Public = "public"
)
