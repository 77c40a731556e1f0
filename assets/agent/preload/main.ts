// Loaded before the script in every Node process of a container. It leads sockets to the agent's tunnels,
// and has the agent fetch the host's files. In the Node that the agent started ahead of need, it also waits
// for the job.

import { awaitsJobVariable, installsVariable } from '../protocol.ts';
import { trustAuthority } from './authority.ts';
import { equipChildren } from './children.ts';
import { routeLookups } from './dns.ts';
import { watchFiles } from './files.ts';
import { awaitJob } from './job.ts';
import { watchNativeCode } from './native.ts';
import { renameAcrossFolders } from './rename.ts';
import { watchForServers } from './servers.ts';
import { routeSockets } from './sockets.ts';

routeSockets();
watchForServers();
routeLookups();
equipChildren();
renameAcrossFolders();
const startWatching = process.env[installsVariable] ? undefined : watchFiles();
if (startWatching) watchNativeCode();
if (process.env[awaitsJobVariable]) awaitJob(startWatching);
trustAuthority();
startWatching?.();
