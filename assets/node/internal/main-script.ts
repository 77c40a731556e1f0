/** Where the job's script is. It is set at the launch, because a session may have an index.js of its own. */
export const mainScript = { path: '' };
