package jsandbox

import "github.com/jsandbox/jsandbox/internal/netpolicy"

// NewWithNetwork returns an embedded sandbox whose jobs use another resolver and dialler than the host's.
func NewWithNetwork(options Options, resolver netpolicy.Resolver, dialer netpolicy.Dialer) *Sandbox {
	s, config := new(Sandbox), options.config()
	config.Resolver, config.Dialer = resolver, dialer
	s.setUp.Do(func() { s.assemble(config, options.NoCache) })
	return s
}
