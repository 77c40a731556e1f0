package jsandbox_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox"
)

// Taking such a script for a module corrupts whatever lies behind its code, so the scripts vary what that is.
func TestCommonJSMayMentionImportMeta(t *testing.T) {
	t.Parallel()
	for size := range 60 {
		filler := strings.Repeat(fmt.Sprintf("void [%q, () => {}];", strings.Repeat("x", 7*size)), size)
		result := run(t, jsandbox.Job{Code: filler + "require('node:path'); console.log('import.meta', typeof module)"})
		if result.Error != nil || result.Stdout != "import.meta object\n" {
			t.Fatalf("with %d fillers, got %q, %v", size, result.Stdout, result.Error)
		}
	}
}
