package jsandbox

import "github.com/jsandbox/jsandbox/internal/netpolicy"

// UseNetwork replaces the host's resolver and dialler for the jobs that start from now on.
func (s *Sandbox) UseNetwork(resolver netpolicy.Resolver, dialer netpolicy.Dialer) {
	s.ready().UseNetwork(resolver, dialer)
}
