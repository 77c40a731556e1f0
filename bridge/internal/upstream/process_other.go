//go:build !unix

package upstream

import (
	"os"
	"os/exec"
)

// Without process groups, a server's own children end when their input closes.

func ownGroup(*exec.Cmd) {}

func terminateGroup(leader *os.Process) { _ = leader.Kill() }

func killGroup(leader *os.Process) { _ = leader.Kill() }
