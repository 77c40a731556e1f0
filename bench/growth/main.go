// Command growth times common built-ins at n and at 10n, embedded and under Node: `go run -C bench ./growth` from the
// root. A ratio far above 10 that Node does not share is a wrong growth rate. The cases are testdata/cases/growth.js.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/jsandbox/jsandbox"
)

// timing prints the milliseconds that a case takes at both sizes, once it is warm.
const timing = `%s
(async () => {
  const times = [];
  for (const n of [%[3]d, %[3]d, 10 * %[3]d]) {
    const start = performance.now();
    await cases.%[2]s(n);
    times.push(performance.now() - start);
  }
  console.log(JSON.stringify(times.slice(1)));
})();`

func embedded(code string) ([]byte, error) {
	result, err := jsandbox.Run(context.Background(), code)
	if err != nil {
		return nil, err
	}
	if result.Error != nil {
		return nil, result.Error
	}
	return []byte(result.Stdout), nil
}

func underNode(code string) ([]byte, error) {
	node := exec.CommandContext(context.Background(), "node", "--input-type=commonjs")
	node.Stdin, node.Stderr = strings.NewReader(code), os.Stderr
	return node.Output()
}

func compare(n int, only string) error {
	script, err := os.ReadFile("../testdata/cases/growth.js")
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 10, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(table, "ms\tours, n\t10n\tratio\tNode, n\t10n\tratio\t")
	definition := regexp.MustCompile(`(?m)^  (?:async )?(\w+)\(n\) {`)
	for _, match := range definition.FindAllStringSubmatch(string(script), -1) {
		name, row := match[1], match[1]+"\t"
		if !strings.Contains(name, only) {
			continue
		}
		for _, engine := range []func(string) ([]byte, error){embedded, underNode} {
			var ms [2]float64
			out, err := engine(fmt.Sprintf(timing, script, name, n))
			if err == nil {
				err = json.Unmarshal(out, &ms)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			row += fmt.Sprintf("%.1f\t%.1f\t%.0f\t", ms[0], ms[1], ms[1]/ms[0])
		}
		_, _ = fmt.Fprintln(table, row)
	}
	return table.Flush()
}

func main() {
	n := flag.Int("n", 5000, "the smaller size")
	only := flag.String("only", "", "run the cases whose names contain this `text`")
	flag.Parse()
	if err := compare(*n, *only); err != nil {
		log.Fatal(err)
	}
}
