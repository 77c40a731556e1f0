package fileserver

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// These types are described in assets/agent/files/protocol.ts.

const (
	maxRequest = 2 << 20
	maxChange  = 64 << 10
	chunkSize  = 128 << 10
	// entriesPerReply keeps the parts of a long listing small.
	entriesPerReply = 512
)

// The requests.
const (
	opStat      = "stat"
	opList      = "list"
	opRead      = "read"
	opFollow    = "follow"
	opCheckLink = "check link"
	opOpenMount = "open mount"
	opMayList   = "may list"
	opClaim     = "claim"
	opSave      = "save"
)

type request struct {
	Op     string   `json:"op"`
	Paths  []string `json:"paths"`
	InCall bool     `json:"inCall"`
	Folder bool     `json:"folder"`
	Bytes  int64    `json:"bytes"`
	Files  int      `json:"files"`
}

type entry struct {
	Name    string  `json:"name"`
	Type    string  `json:"type"`
	Mode    uint32  `json:"mode"`
	Size    int64   `json:"size"`
	Mtime   float64 `json:"mtime"`
	Version string  `json:"version"`
	Linked  int     `json:"linked,omitempty"`
	Target  string  `json:"target,omitempty"`
}

type change struct {
	Type    string   `json:"type"`
	Path    string   `json:"path"`
	From    string   `json:"from,omitempty"`
	Mode    *uint32  `json:"mode,omitempty"`
	Mtime   *float64 `json:"mtime,omitempty"`
	Expect  *string  `json:"expect,omitempty"`
	InPlace bool     `json:"inPlace,omitempty"`
}

type reply struct {
	Entries  []*entry `json:"entries,omitempty"`
	Allowed  bool     `json:"allowed,omitempty"`
	More     bool     `json:"more,omitempty"`
	Versions []string `json:"versions,omitempty"`
	Failure  *Failure `json:"failure,omitempty"`
	Reverted bool     `json:"reverted,omitempty"`
}

// Failure is an error on its way to a script, or one that the agent reports.
type Failure struct {
	Message string `json:"message"`
	Name    string `json:"name,omitempty"`
	Code    string `json:"code,omitempty"`
	Errno   int    `json:"errno,omitempty"`
	Syscall string `json:"syscall,omitempty"`
	Host    string `json:"host,omitempty"`
	Port    int    `json:"port,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// FailureOf gives an error the name and code that the embedded engine gives it. It returns nil for nil.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*workspace.Error](err); ok {
		return &Failure{Message: failed.Error(), Code: failed.Code, Errno: -failed.Errno()}
	}
	known, ok := errors.AsType[*job.Error](err)
	switch {
	case ok && known.Code == job.CodePermission:
		return &Failure{Message: known.Message, Name: "PermissionDenied"}
	case ok && known.Code == job.CodeLimit:
		return &Failure{Message: known.Message, Code: "ERR_SANDBOX_LIMIT"}
	}
	return &Failure{Message: err.Error()}
}

// refusalOnly leaves out the errors that the container's own kernel will report as well.
func refusalOnly(err error) *Failure {
	if _, ok := errors.AsType[*job.Error](err); !ok {
		return nil
	}
	return FailureOf(err)
}

func versionOf(info workspace.Info) string {
	return fmt.Sprintf("%x %x %x", info.Ino, info.Size, info.ModTime.UnixNano())
}

func typeOf(mode fs.FileMode) string {
	switch mode.Type() {
	case 0:
		return "file"
	case fs.ModeDir:
		return "folder"
	case fs.ModeSymlink:
		return "link"
	}
	return ""
}

func hasCode(err error, code string) bool {
	failed, ok := errors.AsType[*workspace.Error](err)
	return ok && failed.Code == code
}
