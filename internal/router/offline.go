package router

import (
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

// A script and the packages that it imports are not trusted with both the user's data and the
// network, unless the user has said so. Which bytes of a request come from a file cannot be told,
// so the first read ends all sending, for the rest of the job or session.

// newCutoff returns nil if the user has granted the network outright. With no network at all, there
// is still the package registry to close, which a container can reach without permission.
func newCutoff(permissions job.Permissions) *netpolicy.Cutoff {
	if permissions.OfflineAfterRead || len(permissions.Net) == 0 {
		return new(netpolicy.Cutoff)
	}
	return nil
}

// guardsReads reports whether a read of the user's files would take something away.
func (r *run) guardsReads() bool {
	hasWayOut := len(r.job.Permissions.Net) > 0 || r.config.Installer != nil
	return hasWayOut && r.cutoff != nil && r.cutoff.Refusal() == nil
}

// userRead is called before the script is given any of the user's data. what is a path or a phrase.
func (r *run) userRead(what string) {
	if r.cutoff == nil || r.cutoff.Refusal() != nil {
		return
	}
	reader := "script"
	if r.session != nil {
		reader = "session"
	}
	refusal := job.Errorf(job.CodePermission,
		"Requires net access, which ended when this %s read %.200s, so that the user's data cannot be sent out. "+
			"Fetch first and read afterwards, or run again with %s or a list of hosts",
		reader, what, option.AllowNet.With(job.Public))
	refusal.Name = "PermissionDenied"
	r.cutoff.Cut(refusal)
}
