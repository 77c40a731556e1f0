package capture

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestKeepsHeadAndTailWhateverTheChunks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var whole strings.Builder
		for range random.IntN(600) {
			whole.WriteString([]string{"a", "é", "€", "😀"}[random.IntN(4)])
		}
		text, limit := whole.String(), 100+random.IntN(900)
		buffer := New(limit)
		for rest := text; rest != ""; {
			n, _ := buffer.Write([]byte(rest[:1+random.IntN(len(rest))]))
			rest = rest[n:]
		}
		kept := buffer.String()
		if len(text) <= limit {
			if kept != text {
				t.Fatalf("%q became %q", text, kept)
			}
			continue
		}
		parts := strings.Split(kept, "\n")
		if len(parts) != 3 || len(kept) > limit || !utf8.ValidString(kept) || !strings.HasPrefix(text, parts[0]) ||
			!strings.HasSuffix(text, parts[2]) {
			t.Fatalf("within %d bytes, %q became %q", limit, text, kept)
		}
		if want := fmt.Sprintf("[... %d bytes cut",
			len(text)-len(parts[0])-len(parts[2])); !strings.HasPrefix(parts[1], want) {
			t.Fatalf("got %q, want %q", parts[1], want)
		}
	}
}

func TestInvalidBytesAreReplaced(t *testing.T) {
	if got := Cut("a\xffb", 10); got != "a\ufffdb" {
		t.Errorf("got %q", got)
	}
}
