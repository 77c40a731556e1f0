package shell_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("shell.seed", 1, "the first seed of the generated scripts")
	seeds     = flag.Uint64("shell.seeds", 20, "how many seeds to try")
)

// grammar has the alternatives of each symbol, which is written <thus>. The first never leads back to its symbol.
var grammar = map[string][]string{
	"script": {"<source> | <stage>", "<source> | <stage> | <stage>", "<source> | <stage> | <stage> | <stage>",
		"<words>", "<words>", "<diff>", "jq -c '<jq>' data.json 2>&1 | sed 's/^jq: error.*/error/'", "<files>"},
	"source": {"cat <file>", "cat <file> <file>", "paste -d' ' <file> <file>", "seq -<n> <n> 30"},
	"file":   {"a", "b", "c"},
	"n":      {"1", "2", "3", "4", "7"},
	"stage": {"head -n <n>", "tail -n <n>", "tail -n +<n>", "head -c <n><n>", "sort <sortFlag>",
		"sort <sortFlag> -k<n>", "sort -t, -k<n>,<n> <sortFlag>", "uniq <uniqFlag>", "cut -d' ' -f<n>,<n>-",
		"cut -c<n>-", "tr -s ' a-c' '_A-C'", "tr -d b,", "wc <wcFlag>", "rev", "tac", "nl", "xargs -n<n> | tac",
		"grep -E <grepFlag> '<re>'", "grep -E <grepFlag> '<re>'", "sed -E '<sed>'", "sed -E '<sed>;<sed>'",
		"sed -nE '<sed>;<sed>;<sed>'", "awk '<awk>'", "awk -F, '<awk>'", "gzip | zcat", "base64 | base64 -d"},
	"sortFlag": {"", "-r", "-n", "-u", "-f", "-rn", "-s", "-b"},
	"uniqFlag": {"", "-c", "-d", "-u", "-i", "-f1"},
	"wcFlag":   {"", "-l", "-w", "-c"},
	"grepFlag": {"", "-v", "-c", "-o", "-n", "-i", "-x", "-A1", "-nB1", "-m2"},
	"re":       {"<piece>", "<piece><piece>", "^<piece><piece>", "<piece>$", "<piece><piece>|<piece>"},
	"piece":    {"<atom>", "<atom>", "<atom>+", "<atom>*<atom>", "<atom><atom>?", "(<atom>|<atom><piece>)"},
	"atom":     {"a", "b", "c", ".", " ", "[0-9]", "[^a ]", "[[:alpha:]]", ","},
	"sed":      {"<address><edit>", "<address><edit>", "<address>{<edit>;<edit>}"},
	"address":  {"", "", "<n>", "$", "/<re>/", "<n>,<n>", "/<re>/,/<re>/", "<n>,$", "/<re>/,+1", "<n>!", "<n>~2"},
	"edit": {"p", "d", "=", "n", "N", "G", "h", "H", "x", "P", "y/abc/xyz/", "s/<re>/[&]/", "s/<re>/_/g",
		"s/(<re>)/\\U\\1\\1/2", "s/<re>//gp"},
	"awk": {"{print <value>}", "<value>", "{print <value>, <value>}", "/<re>/ {$<n> = <value>} 1",
		"{s += <value>} END {print s}", `{n = gsub(/<re>/, "[&]"); print n, $0}`,
		`{printf "%5s|%.2f\n", <value>, <value>}`, "{print split($0, p, /<re>/), p[2]}"},
	"value": {"$<n>", "NF", "NR", "$NF", "(<value> + <value>)", "(<value> < <value>)", "(<value> <value>)",
		"length(<value>)", "substr($0, <n>, <n>)", "($0 ~ /<re>/)", "(<value> / 4)", "toupper($1)", "(!<value>)"},
	"words": {`x=$(head -<n> <file>); printf '[%s]' <word> <word> <word>`, "echo $((<sum>))",
		`while read -r x y; do printf '[%s]' <word> "$y"; done < <file>`},
	"word": {"$x", `"$x"`, "${x#<glob>}", `"${x%%<glob>}"`, "${x/<glob>/_}", `"${x//<glob>}"`, "${#x}", "${x:<n>:<n>}",
		"${x:-none}", `"${x^^}"`, "{1..<n>}"},
	"glob": {"a", "?", "*b", "[0-9]*", "a*c", "[!a]", "<glob><glob>"},
	"sum":  {"<n>", "<sum> + <sum>", "<sum> * <sum>", "(<sum> - <sum>)", "<sum> / <n>", "<sum> % <n>", "(<sum> > <n>)"},
	// Where lines repeat there are several shortest edits, so only the length and the effect are compared.
	"diff": {"cat -n <file> > t; sed -E '<address>d;<address>s/<re>/_/' t | diff <diffFlag> t -",
		"sed -E '<sed>' <file> | diff -d <file> - | grep -c '^[<>]'",
		"cp <file> t; sed -E '<sed>' <file> > u; diff -U<n> t u | patch -s t; cmp t u"},
	"diffFlag": {"", "-u -La -Lb", "-U1 -La -Lb", "-w"},
	"jq": {"<path>", "[<jq>, <jq>]", "<path> | <builtin>", "{a: (<jq>)}", "(<jq>) + (<jq>)", "del(<path>)",
		"<path> = (<jq>)", "<path> |= [.]", "[<path> | select(. > <n>)]", "(<jq>) // 0", "[path(<path>)]"},
	"path": {".name", ".tags", ".tags[<n>]", ".tags[:<n>]", ".items[]", ".items[].price", ".nested", ".nested.a[]",
		".none.x"},
	"builtin": {"length", "keys", "type", "tojson", "add", "sort", "to_entries", "unique", "[..]", "map(type)"},
	"files": {"mkdir -p d/e; cp <file> d/e; cp <file> d; tar czf t.tgz d; rm -r d; tar xf t.tgz; rm t.tgz",
		"sed -Ei '<address>s/<re>/_/' <file>", "sort -o <file> <file>", "grep -El '<re>' a b c | xargs -r wc -l"},
}

var symbol = regexp.MustCompile(`<[a-zA-Z]+>`)

func generate(random *rand.Rand, text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		choices := grammar[strings.Trim(name, "<>")]
		if depth > 6 {
			choices = choices[:1]
		}
		return generate(random, choices[random.IntN(len(choices))], depth+1)
	})
}

func generateText(random *rand.Rand) (text string) {
	words := strings.Fields("a b ab abc cab Abc bb a,b c,,2 1 2 10 -3 2.5 007")
	for range 4 + random.IntN(12) {
		line := ""
		for range random.IntN(5) {
			line += words[random.IntN(len(words))] + " , "[random.IntN(3):][:1]
		}
		text += strings.TrimSuffix(line, " ") + "\n"
	}
	return text
}

func TestGeneratedScriptsGiveWhatBashGives(t *testing.T) {
	t.Parallel()
	needPrograms(t, "bash", "mawk", "jq", "patch")
	count := *seeds
	if testing.Short() {
		count = 3
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			files := tree{"a": generateText(random), "b": generateText(random), "c": generateText(random)}
			files["data.json"] = sampleTree["data.json"]
			for range 10 {
				compare(t, files, generate(random, "<script>", 0))
			}
			if t.Failed() {
				t.Logf("a: %q\nb: %q\nc: %q", files["a"], files["b"], files["c"])
			}
		})
	}
}
