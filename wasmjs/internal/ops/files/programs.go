package files

import (
	"hash/crc32"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// showPrograms makes the engine's own programs look like executable files, since packages search PATH for a program
// before they start it. They cannot be opened.
func showPrograms(ops map[string]hostcall.Op, isProgram func(path string) bool) {
	const toWrite = 2
	answers := map[string]func(c *hostcall.Call) (answer any, ok bool){
		"fs.access":   func(c *hostcall.Call) (any, bool) { return nil, c.Int(1)&toWrite == 0 },
		"fs.realpath": func(c *hostcall.Call) (any, bool) { return c.String(0), true },
		"fs.stat": func(c *hostcall.Call) (any, bool) {
			epoch := time.Unix(0, 0)
			return statFields(workspace.Info{
				Mode: 0o755, Links: 1, Ino: 1<<46 + uint64(crc32.ChecksumIEEE([]byte(c.String(0)))),
				AccessTime: epoch, ModTime: epoch, ChangeTime: epoch, BirthTime: epoch,
			}), true
		},
	}
	for name, answer := range answers {
		op := ops[name]
		ops[name] = func(c *hostcall.Call) (any, error) {
			result, err := op(c)
			if err != nil && isProgram(c.String(0)) {
				if result, ok := answer(c); ok {
					return result, nil
				}
			}
			return result, err
		}
	}
}
