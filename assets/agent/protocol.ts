// What the host, the agent and the preload say to one another. The host's side of these types is
// containers/internal/guest/protocol.go.

import type { Setup } from '../common/setup.ts';
import type { Thrown } from '../common/thrown.ts';

export const paths = {
  workspace: '/workspace',
  script: '/workspace/index.js',
  manifest: '/workspace/package.json',
  modules: '/workspace/node_modules',
  log: '/workspace/output.log',
  home: '/home/sandbox',
  private: '/run/jsandbox',
  preload: '/run/jsandbox/preload.cjs',
  socket: '/run/jsandbox/agent.sock',
  /** The variables that lead other programs to the tunnels. */
  environment: '/run/jsandbox/environment.json',
  store: '/run/jsandbox-store/packages',
} as const;

/** Marks the Node that waits for a job, as against those that a script or a shell starts. */
export const awaitsJobVariable = 'JSANDBOX_AWAITS_JOB';
/** Tells the host under whose permissions a process dials. */
export const runVariable = 'JSANDBOX_RUN';
/** The descriptor on which that Node gets its job and reports. */
export const jobDescriptor = 3;

export type Environment = Record<string, string | undefined>;

export interface Hello {
  op: 'hello';
  preload: string;
  limits: { memory: number; disk: number; files: number };
  /** The folders whose content counts against the limits. */
  scratch: string[];
  /** The folders whose changes go back to the host, and what is left out beneath them. */
  watched: string[];
  unwatched: string[];
  installScripts: boolean;
}

/** A change to one path. A file's content follows it in data records. */
export interface Entry {
  /** `dropped` is a file that a killed process had open, and `end` closes a series. */
  type: 'file' | 'folder' | 'link' | 'gone' | 'dropped' | 'end';
  path: string;
  mode?: number;
  size?: number;
  /** In milliseconds. */
  mtime?: number;
  target?: string;
}

export interface Package {
  /** Relative to the workspace. */
  path: string;
  key: string;
  bin: Record<string, string> | null;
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
  script?: { args: string[]; setup: Setup; prelude: string; globalRequire: boolean; access: Access };
  /** Whether the rest of the stream is standard input. */
  stdin: boolean;
  /** Leave the script running once it listens on this port. */
  port?: number;
}

export type Request =
  | Hello
  | Run
  | { op: 'put' | 'collect' }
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
  exceeded?: Exceeded;
  failure?: Failure;
}

/** An error on its way to a script. The fields but `message` become its properties. */
export interface Failure {
  message: string;
  name?: string;
  code?: string;
  syscall?: string;
  host?: string;
  port?: number;
}

/** What a Node process asks of the agent. A call's arguments and result are JSON text. */
export type Question =
  | { op: 'dial'; host: string; port: number }
  | { op: 'lookup'; host: string }
  | { op: 'call'; name: string; args: string };

export interface Answer {
  failure?: Failure;
  /** For a dial: where to connect, and for a tunnel the address at its far end. */
  via?: { host: string; port: number };
  remote?: string;
  addresses?: string[];
  result?: string;
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || folder === '/' || path.startsWith(`${folder}/`);
}
