// Package webassembly runs a script's own WebAssembly modules, as machine code from wazero, within the job's limits.
// It is the host's half of the WebAssembly global; assets/node/internal/webassembly is the other.
//
// A [Compiler] serves all jobs. It rewrites each module (lower.go), adds fuel and a guard on recursion, refuses what
// would cost too much to compile (cost.go), and caches the result by content, in memory and on disk.
//
// A [Store] holds one job's modules, instances, functions, memories, tables and globals, in a wazero runtime of its
// own. The script names them by number, and may be hostile, so no address of the host's ever reaches it.
//
// Exceptions are JavaScript's. Package wasm rewrites their handlers, and exceptions.go makes the calls within those.
//
// Memories lie within the engine's own linear memory (space.go), since that is all that an ArrayBuffer can show.
// Objects are freed in groups, when the script can no longer reach them (owner.go).
package webassembly
