package admission

import (
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	for want, files := range map[int64]map[string]string{
		1000: {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n"},
		300: {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "400\n",
			"sys/fs/cgroup/a/memory.max": "300\n"},
		200: {"proc/self/cgroup": "3:cpu:/x\n4:memory:/docker/id\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "200\n"},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root, 1000); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestLargeJobsLeaveRoomForSmallOnes(t *testing.T) {
	budget := NewBudget(80 << 20)
	large, small := budget.Open(), budget.Open()
	if !large.Grow(70<<20) || large.Grow(1<<20) {
		t.Error("a large job should get seven eighths, and no more")
	}
	if !small.Grow(8 << 20) {
		t.Error("a small job was shut out")
	}
	large.Close()
	if large.Grow(1) || budget.Used() != 8<<20 {
		t.Errorf("%d bytes are in use", budget.Used())
	}
}

func TestShrinkGivesBackNoMoreThanIsHeld(t *testing.T) {
	budget := NewBudget(80 << 20)
	first, second := budget.Open(), budget.Open()
	first.Grow(300)
	second.Grow(50)
	first.Shrink(100)
	if budget.Used() != 250 {
		t.Errorf("%d bytes are in use, want 250", budget.Used())
	}
	first.Close()
	first.Shrink(200)
	if budget.Used() != 50 {
		t.Errorf("%d bytes are in use, want 50", budget.Used())
	}
}
