package router

import (
	"cmp"
	"errors"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/job"
)

// What a tool has returned stays in a session's variables and files, where later calls without tools can reach it.
// So the precautions of code mode hold for the rest of the session.

var errNoTools = errors.New("this run has no tools: call them from execute_code_with_wrappers, or with Job.Tools")

// keepSecrets has the session mask what any of its runs has masked.
func (r *run) keepSecrets() {
	r.session.secrets = cmp.Or(r.extension.Secrets, r.session.secrets)
	r.extension.Secrets = r.session.secrets
}

// beforeToolCall counts a tool's result as the user's data. A job on its own has code mode's permissions, but a
// session may have been opened with a network that lasts only until such data is read.
func (r *run) beforeToolCall() {
	if r.session != nil && r.job.Permissions.OfflineAfterRead {
		r.userRead("the result of a tool")
	}
}

// maskFiles masks the text files of a session's result, since the client is shown them as it is shown output.
func (r *run) maskFiles(files []job.File) {
	if r.session == nil || r.extension.Secrets == nil {
		return
	}
	for i, file := range files {
		if file.Content != nil && utf8.Valid(file.Content) {
			files[i].Content = r.extension.Secrets.Bytes(file.Content)
			files[i].Size = int64(len(files[i].Content))
		}
	}
}
