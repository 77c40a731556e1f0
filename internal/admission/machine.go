package admission

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/pbnjay/memory"
)

// DefaultBudget is half of the memory that this process may use: the machine's, or less where a cgroup says so.
func DefaultBudget() int64 {
	const ifUnknown = 4 << 30
	total := int64(memory.TotalMemory())
	if total <= 0 {
		total = ifUnknown
	}
	return cgroupLimit(os.DirFS("/"), total) / 2
}

// cgroupLimit lowers limit to that of the process's cgroups, of either version, and of their parents.
func cgroupLimit(root fs.FS, limit int64) int64 {
	membership, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(membership)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		mount, file := "sys/fs/cgroup", "memory.max"
		if strings.Contains(fields[1], "memory") {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if fields[1] != "" {
			continue
		}
		// Within a container the group is mounted as the root, which the walk reaches last.
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && bytes > 0 {
				limit = min(limit, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
