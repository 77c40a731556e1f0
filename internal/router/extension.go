package router

import (
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/mask"
)

// maskOutput keeps the extension's secrets out of the script's output. That happens before the
// output is cut to its limit, since half a secret would no longer be recognised.
func (a *attempt) maskOutput() {
	if secrets := a.run.extension.Secrets; secrets != nil {
		a.Stdout, a.Stderr = secrets.Writer(a.Stdout), secrets.Writer(a.Stderr)
	}
}

// maskOutcome completes the masked output, and masks the script's value and its exception.
func (a *attempt) maskOutcome(outcome backend.Outcome) backend.Outcome {
	secrets := a.run.extension.Secrets
	if secrets == nil {
		return outcome
	}
	_, _ = a.Stdout.(*mask.Writer).Flush(), a.Stderr.(*mask.Writer).Flush() // An attempt's output never fails.
	outcome.Value = secrets.JSON(outcome.Value)
	if outcome.Thrown != nil {
		thrown := *outcome.Thrown
		for _, text := range []*string{&thrown.Name, &thrown.Message, &thrown.Stack} {
			*text = secrets.Text(*text)
		}
		outcome.Thrown = &thrown
	}
	return outcome
}
