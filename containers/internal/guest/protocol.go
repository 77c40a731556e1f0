package guest

import (
	"encoding/json"
	"errors"

	"github.com/jsandbox/jsandbox/containers/internal/fileserver"
	"github.com/jsandbox/jsandbox/containers/internal/layout"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
)

// These types are described in assets/agent/protocol.ts.

// Bounds on what the agent may send in one record.
const (
	maxRequest = 8 << 10
	maxReply   = 64 << 10
	maxReport  = 32 << 20
)

type hello struct {
	Op      string `json:"op"`
	Preload string `json:"preload"`
	Limits  struct {
		Memory int64 `json:"memory"`
		Disk   int64 `json:"disk"`
		Files  int   `json:"files"`
	} `json:"limits"`
	Scratch        []string      `json:"scratch"`
	Roots          []layout.Root `json:"roots"`
	Excluded       []string      `json:"excluded"`
	InstallScripts bool          `json:"installScripts"`
}

// request is any of the host's small requests.
type request struct {
	Op       string          `json:"op"`
	Run      int             `json:"run,omitempty"`
	Port     int             `json:"port,omitempty"`
	Packages []packageRecord `json:"packages,omitzero"`
	Failure  *failure        `json:"failure,omitempty"`
}

// reply is the answer to any of them.
type reply struct {
	Failure         *failure
	Node, CPU, Libc string
	Missing, Added  []int
}

type packageRecord struct {
	Path    string            `json:"path"`
	Key     string            `json:"key"`
	Bin     map[string]string `json:"bin"`
	Unbuilt string            `json:"unbuilt,omitempty"`
}

type packEntry struct {
	Type     string `json:"type"`
	Path     string `json:"path"`
	Mode     uint32 `json:"mode,omitempty"`
	Checksum []byte `json:"checksum,omitempty"`
}

// The types of packEntry.
const (
	entryFile   = "file"
	entryFolder = "folder"
	entryEnd    = "end"
)

type beginRequest struct {
	Op          string   `json:"op"`
	Seeds       []string `json:"seeds"`
	Provided    []string `json:"provided"`
	GuardsReads bool     `json:"guardsReads"`
	Final       bool     `json:"final,omitempty"`
}

type runRequest struct {
	Op       string            `json:"op"`
	ID       int               `json:"id"`
	Env      map[string]string `json:"env"`
	Shell    *string           `json:"shell,omitempty"`
	Script   *script           `json:"script,omitempty"`
	Stdin    bool              `json:"stdin"`
	Installs bool              `json:"installs,omitempty"`
	Port     int               `json:"port,omitempty"`
}

type script struct {
	Path          string          `json:"path"`
	Args          []string        `json:"args"`
	Setup         json.RawMessage `json:"setup"`
	Prelude       string          `json:"prelude"`
	GlobalRequire bool            `json:"globalRequire"`
	Access        access          `json:"access"`
}

type access struct {
	Read     []string `json:"read"`
	Write    []string `json:"write"`
	Hidden   []string `json:"hidden"`
	Refusals struct {
		Read   string `json:"read"`
		Write  string `json:"write"`
		Hidden string `json:"hidden"`
	} `json:"refusals"`
	UsualFolders []string `json:"usualFolders"`
}

type report struct {
	Thrown     *backend.Thrown
	PeakMemory int64
	ExitCode   *int
	Listening  bool
	Cell       *struct{ Fresh, Kept, LeavesWork bool }
	Exceeded   string
	Failure    *failure
}

// question opens each of the agent's streams.
type question struct {
	Op, Host, Name string
	Run, Port      int
	// MayServe is set in a dial if the job has listened, or has more than one process.
	MayServe bool
}

type answer struct {
	Failure   *failure `json:"failure,omitempty"`
	Remote    string   `json:"remote,omitempty"`
	Addresses []string `json:"addresses,omitempty"`
}

type failure = fileserver.Failure

// networkFailure turns an error of netpolicy into a script's.
func networkFailure(err error) *failure {
	if known, ok := errors.AsType[*netpolicy.Error](err); ok {
		return &failure{Message: known.Error(), Code: known.Code, Syscall: known.Syscall, Host: known.Host,
			Port: known.Port}
	}
	if _, ok := errors.AsType[*job.Error](err); ok {
		return fileserver.FailureOf(err)
	}
	return &failure{Message: "the script that started this process has ended, and its network with it",
		Code: "ENETDOWN"}
}

// list keeps an empty list from becoming JSON's null.
func list(items []string) []string { return append([]string{}, items...) }
