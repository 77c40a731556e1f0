package failure

import (
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/backend"
)

func TestFramesReadOnlyTheStartOfWhatFollowsTheMessage(t *testing.T) {
	const frame = "\n    at f (/workspace/index.js:1:2)"
	message := strings.Repeat("m", 1<<20) + frame
	stack := "Error: " + message + frame + strings.Repeat("\n    at elsewhere", 1<<16) + frame
	if found := frames(&backend.Thrown{Message: message, Stack: stack}, Script{}); len(found) != 1 {
		t.Errorf("got %v", found)
	}
}
