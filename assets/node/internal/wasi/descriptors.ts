// The table of a module's open files. Each has rights, which limit the calls that it allows and what opening through it
// can give. They confine the module to its preopened folders; the sandbox's own permissions still apply beneath them.

import { constants } from '../fs/constants.ts';
import * as system from '../fs/system.ts';
import { fail } from './errno.ts';

/** The rights are bits, in this order. */
const rightNames = [
  ...['datasync', 'read', 'seek', 'setFlags', 'sync', 'tell', 'write', 'advise', 'allocate', 'createDirectory'],
  ...['createFile', 'linkSource', 'linkTarget', 'open', 'readdir', 'readlink', 'renameSource', 'renameTarget'],
  ...['pathStat', 'pathSetSize', 'pathSetTimes', 'stat', 'setSize', 'setTimes', 'symlink', 'removeDirectory'],
  ...['unlink', 'poll', 'shutdown', 'accept'],
] as const;

export type Right = (typeof rightNames)[number];

export const rights = Object.fromEntries(rightNames.map((name, bit) => [name, 1 << bit])) as Record<Right, number>;

const fileRights = (rights.createDirectory - 1) | rights.stat | rights.setSize | rights.setTimes | rights.poll;
const notForFolders = rights.datasync | rights.read | rights.seek | rights.tell | rights.write | rights.allocate;
const folderRights = (rights.shutdown - 1) & ~notForFolders & ~rights.setSize;
const streamRights = rights.read | rights.write | rights.setFlags | rights.stat | rights.poll | rights.shutdown;

export const fileTypes = { unknown: 0, character: 2, folder: 3, file: 4, stream: 6, link: 7 } as const;

export function fileTypeOf(mode: number): number {
  const types = {
    [constants.S_IFCHR]: fileTypes.character,
    [constants.S_IFDIR]: fileTypes.folder,
    [constants.S_IFREG]: fileTypes.file,
    [constants.S_IFIFO]: fileTypes.stream,
    [constants.S_IFLNK]: fileTypes.link,
  };
  return types[mode & constants.S_IFMT] ?? fileTypes.unknown;
}

export const appendFlag = 1;

export interface Descriptor {
  /** This is the sandbox's own descriptor. */
  fd: number;
  type: number;
  rights: number;
  /** These are the rights that files opened through it may have. */
  inherited: number;
  flags: number;
  /** The sandbox has no call that seeks, so the position of a file is kept here. It is -1 for a stream. */
  position: number;
  /** A folder has its real path. */
  path: string;
  preopenedAs?: string;
}

export function describeOpen(fd: number, path: string): Descriptor {
  const type = fileTypeOf(system.fstat(fd)[0]);
  const plain = { fd, type, path, flags: 0, inherited: 0 };
  if (type === fileTypes.folder) {
    return { ...plain, rights: folderRights, inherited: folderRights | fileRights, position: 0 };
  }
  if (type === fileTypes.file) return { ...plain, rights: fileRights, position: 0 };
  return { ...plain, rights: streamRights, position: -1 };
}

export class Descriptors {
  readonly #open: (Descriptor | undefined)[] = [];

  /** Gives the descriptor the lowest free number. */
  add(descriptor: Descriptor): number {
    const free = this.#open.indexOf(undefined);
    const number = free < 0 ? this.#open.length : free;
    this.#open[number] = descriptor;
    return number;
  }

  get(number: number, needed = 0): Descriptor {
    const descriptor = this.#open[number] ?? fail('EBADF');
    return (descriptor.rights & needed) === needed ? descriptor : fail('ENOTCAPABLE');
  }

  close(number: number): void {
    const { fd } = this.get(number);
    this.#open[number] = undefined;
    system.close(fd);
  }

  renumber(from: number, to: number): void {
    const moved = this.get(from);
    if (from === to) return;
    this.close(to);
    this.#open[to] = moved;
    this.#open[from] = undefined;
  }
}
