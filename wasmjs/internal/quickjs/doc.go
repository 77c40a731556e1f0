// Package quickjs binds QuickJS, rewritten and running under wazero. This folder holds all the Go code that depends on
// the engine's build, and docs/engine.md describes its parts.
//
// A [Runtime] is the compiled engine. It boots once to make a [Snapshot], from which each job restores an [Instance].
// The host calls the engine's C functions through one export, and the engine calls back through a [Host].
//
// The binding reads some of QuickJS's structures directly, where a call would be slow or none exists. A script that has
// subverted the engine may have corrupted any of them, so every access is checked against the memory's bounds.
package quickjs
