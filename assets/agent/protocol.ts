// What the host, the agent and the preload say to one another. The host's side of these types is
// containers/internal/guest/protocol.go.

import type { Setup } from '../common/setup.ts';
import type { Thrown } from '../common/thrown.ts';

export const paths = {
  workspace: '/workspace',
  script: '/workspace/index.js',
  modules: '/workspace/node_modules',
  log: '/workspace/output.log',
  home: '/home/sandbox',
  private: '/run/jsandbox',
  preload: '/run/jsandbox/preload.cjs',
  socket: '/run/jsandbox/agent.sock',
  /** The variables that lead other programs to the tunnels. */
  environment: '/run/jsandbox/environment.json',
  /** What the preload must know of the shared roots. */
  fileSettings: '/run/jsandbox/files.json',
  store: '/run/jsandbox-store/packages',
} as const;

/** Marks the Node that waits for a job, as against those that a script or a shell starts. */
export const awaitsJobVariable = 'JSANDBOX_AWAITS_JOB';
/** Marks the processes of install scripts, which get none of the user's files. */
export const installsVariable = 'JSANDBOX_INSTALLS';
/** Tells the host under whose permissions a process dials. */
export const runVariable = 'JSANDBOX_RUN';
/** The descriptor on which that Node gets its job and reports. */
export const jobDescriptor = 3;

export type Environment = Record<string, string | undefined>;

/** A part of the host's workspace of which the container keeps a copy. */
export interface RootSpec {
  folder: string;
  /** The one name in the folder that belongs to the root. Without it, all of them do. */
  only?: string;
  /** Other jobs and programs use these files too: FILES_DIR, or a granted path. */
  shared: boolean;
  /** Where the same files are mounted read-only, for those that are too large to copy. */
  mount?: string;
}

export interface Hello {
  op: 'hello';
  preload: string;
  limits: { memory: number; disk: number; files: number };
  /** The folders whose content counts against the limits. */
  scratch: string[];
  roots: RootSpec[];
  /** The paths beneath them that are the container's alone. */
  excluded: string[];
  installScripts: boolean;
}

/** Starts a call, by bringing the working folder up to date. */
export interface Begin {
  op: 'begin';
  /** The folders that are copied in once, and never saved. */
  seeds: string[];
  /** The files that the host has made for this run, such as its script. */
  provided: string[];
  /** A read of the user's files would cost the job its network. */
  guardsReads: boolean;
  /** Nothing will run: the call only saves what is left. */
  final?: boolean;
}

/** One file or folder of a package. A file's content follows it in data records, and `end` closes the package. */
export interface PackEntry {
  type: 'file' | 'folder' | 'end';
  path: string;
  mode?: number;
  /** In `end`: the SHA-256 of all the records before it, in base64. */
  checksum?: string;
}

export interface Package {
  /** Relative to the workspace. */
  path: string;
  key: string;
  bin: Record<string, string> | null;
  /** Its version, if it has an install script that will not be run. */
  unbuilt?: string;
}

/** What a script may reach of the host's files, and how a refusal reads, with {path} for the path. */
export interface Access {
  read: string[];
  write: string[];
  hidden: string[];
  refusals: { read: string; write: string; hidden: string };
  /** The names at the root that are refused. Any other is simply not there. */
  usualFolders: string[];
}

export interface Run {
  op: 'run';
  id: number;
  env: Environment;
  /** Exactly one of shell and script is set. */
  shell?: string;
  /** The shell runs install scripts. */
  installs?: boolean;
  script?: { path: string; args: string[]; setup: Setup; prelude: string; globalRequire: boolean; access: Access };
  /** Whether the rest of the stream is standard input. */
  stdin: boolean;
  /** Leave the script running once it listens on this port. */
  port?: number;
}

export type Request =
  | Hello
  | Run
  | Begin
  /** `end` saves a call's changes, and `forget` drops those that the host has taken back. */
  | { op: 'end' | 'forget' }
  /** The rest of this stream is the agent's line to the host's file server. */
  | { op: 'files' }
  /** The network has been cut, which is why connections are about to close. */
  | { op: 'cut'; failure: Failure }
  | { op: 'kill'; run: number }
  | { op: 'install'; packages: Package[] }
  | { op: 'connect'; port: number };

export type Exceeded = 'memory' | 'disk' | 'files' | 'processes';

/** A message on a run's stream. One with `exitCode` is the last. */
export interface Report {
  thrown?: Thrown;
  peakMemory?: number;
  exitCode?: number;
  listening?: boolean;
  /** For a cell: whether its process was new, whether that lives on, and whether it has work left. */
  cell?: { fresh: boolean; kept: boolean; leavesWork: boolean };
  exceeded?: Exceeded;
  failure?: Failure;
}

/** An error on its way to a script. The fields but `message` become its properties. */
export interface Failure {
  message: string;
  name?: string;
  code?: string;
  errno?: number;
  syscall?: string;
  host?: string;
  port?: number;
}

/** What a Node process asks of the agent. A call's arguments and result are JSON text. */
export type Question =
  | { op: 'dial'; host: string; port: number; mayServe: boolean }
  | { op: 'lookup'; host: string }
  | { op: 'call'; name: string; args: string }
  /** Asks about a tunnel, by the port on which it was offered. */
  | { op: 'why closed'; via: number }
  | { op: 'files'; need: Need };

/** What a process is about to do. Paths are absolute, and `follow` says whether a link at the end is followed. */
export type Need =
  /** It starts something that reads files unseen, such as another program. */
  | { to: 'run'; command: string }
  | ({ path: string; follow: boolean } & (
      | { to: 'look' | 'list' | 'list all' | 'read' | 'read all' | 'import' }
      /** `edit` writes into a file's content. `create` fails if the name is taken. `change` is all the rest. */
      | { to: 'edit' | 'append' | 'create' | 'make folder' | 'remove folder' | 'remove all' | 'change' }
      /** A copy names its source, without which it overwrites nothing. */
      | { to: 'overwrite'; source?: string }
      | { to: 'chmod'; mode: number }
      | { to: 'symlink'; target: string }
      /** It renames the path, or gives it a hard link. */
      | { to: 'move'; destination: string }
    ));

export interface Provision {
  failure?: Failure;
  /** For a placeholder: its true mode, or after `chmod` the mode to set in place of that. */
  mode?: number;
  /** The path from which to read a large file. */
  instead?: string;
  /** For how many milliseconds the same append, or a look at or read of one of `next`, need not be told. */
  validMs?: number;
  /** The names that follow in the folder's listing, each with its true mode if it is a placeholder. */
  next?: [name: string, mode: number | null][];
}

export interface FileSettings {
  /** The paths of the shared roots. */
  roots: string[];
  /** There may be symbolic links that lead into them from outside. */
  hasLinks: boolean;
  guardsReads: boolean;
}

export interface Answer extends Provision {
  /** For a dial: where to connect, and for a tunnel the address at its far end. */
  via?: { host: string; port: number };
  remote?: string;
  addresses?: string[];
  result?: string;
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || folder === '/' || path.startsWith(`${folder}/`);
}
