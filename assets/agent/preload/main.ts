// Loaded before the script in every Node process of a container. It leads sockets to the agent's
// tunnels. In the Node that the agent started ahead of need, it also waits for the job.

import { awaitsJobVariable } from '../protocol.ts';
import { trustAuthority } from './authority.ts';
import { equipChildren } from './children.ts';
import { routeLookups } from './dns.ts';
import { awaitJob } from './job.ts';
import { routeSockets } from './sockets.ts';

routeSockets();
routeLookups();
equipChildren();
if (process.env[awaitsJobVariable]) awaitJob();
trustAuthority();
