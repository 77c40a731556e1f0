//go:build unix

package main

import (
	"os"
	"os/signal"
	"syscall"
)

func stopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGUSR2}
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

// surviveClosedPipes makes a write to a client that has left an error, so that the clean-up runs.
// Ignoring the signal would do too, but child processes would inherit that.
func surviveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
