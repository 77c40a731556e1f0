// What the agent and the host say about files. The host's side is containers/internal/fileserver.

import type { Failure } from '../protocol.ts';

export type FileType = 'file' | 'folder' | 'link';

/** What the host has at a path. */
export interface Entry {
  name: string;
  type: FileType;
  mode: number;
  size: number;
  /** In milliseconds. */
  mtime: number;
  /** It changes with the content. All the names of one file have the same. */
  version: string;
  /** How many other names the file has. */
  linked?: number;
  target?: string;
}

/** One step of a save. The content of `write` and `append` follows in data records. */
export interface Change {
  /** `purge` removes a folder with whatever it holds. */
  type: 'unlink' | 'rmdir' | 'purge' | 'rename' | 'link' | 'symlink' | 'mkdir' | 'write' | 'append' | 'attributes';
  path: string;
  /** The old name, or the target of a symbolic link. */
  from?: string;
  mode?: number;
  mtime?: number;
  /**
   * The version that the agent believes the path to have, or the empty text for no file. Where the host has
   * another, a write goes to a new name, and any other change leaves the empty version.
   */
  expect?: string;
  /** Much of the content may be as it was, so the host is to write only what differs. */
  inPlace?: boolean;
}

export type FileRequest =
  | { op: 'stat' | 'list' | 'read' | 'open mount'; paths: string[] }
  /** Asks whether a symbolic link may be followed, or may be made with the target that the second path gives. */
  | { op: 'follow' | 'check link'; paths: string[] }
  /** Asks whether a folder has at most this many names, and can be listed at no cost to the job's network. */
  | { op: 'may list'; paths: [string]; files: number }
  /** Makes an empty file or folder, unless the name is taken. */
  | { op: 'claim'; paths: [string]; folder: boolean }
  /** The changes follow, and then an empty message. The numbers say by how much they grow the files. */
  | { op: 'save'; bytes: number; files: number };

export interface FileReply {
  entries?: (Entry | null)[];
  allowed?: boolean;
  /** The next reply continues this listing. */
  more?: boolean;
  /** After a save, the version that each change left. It is empty where the host's file now differs from ours. */
  versions?: string[];
  failure?: Failure;
  /** A failed save has taken back all that this call had saved. */
  reverted?: boolean;
}
