// Each of the host's functions, tables, memories and globals has one JavaScript object. The host frees its objects in
// groups, called owners (wasmjs/internal/webassembly/owner.go). Every object here refers to the record of its owner, so
// a record that has been collected means that the script can no longer reach any of the group.

import { createError } from './errors.ts';
import { host, type Kind, kinds } from './host.ts';

export interface Owner {
  objects: Map<number, object>;
  /** These are the buffers of its memories, by the memory's ID. */
  buffers: Map<number, ArrayBufferLike>;
  /** These are the values that its instances import. */
  imports: unknown[];
}

export interface Link {
  kind: Kind | 'module' | 'instance' | 'buffer';
  id: number;
  owner?: Owner;
  /** This is the type of a table's elements or of a global. */
  type?: number;
  exports?: object;
}

// These are the engine's own, from before language/weak-references.ts makes them hold their targets for a while.
const PlainWeakRef = WeakRef;
const deref: (reference: WeakRef<Owner>) => Owner | undefined = Function.prototype.call.bind(WeakRef.prototype.deref);

const owners = new Map<number, WeakRef<Owner>>();
const pinned = new Set<Owner>();

export function ownerOf(id: number): Owner {
  const reference = owners.get(id);
  let owner = reference && deref(reference);
  if (owner === undefined) {
    owner = { objects: new Map(), buffers: new Map(), imports: [] };
    owners.set(id, new PlainWeakRef(owner));
  }
  return owner;
}

export const pin = (id: number): void => void pinned.add(ownerOf(id));

export function releaseUnreachable(): void {
  for (const [id, owner] of owners) {
    if (deref(owner) !== undefined) continue;
    owners.delete(id);
    host.wasmRelease(id);
  }
}

/** A constructor that returns its argument lets a subclass put a private field on any object. */
const Existing = function (object: object) {
  return object;
} as unknown as new (
  object: object,
) => object;

class Linked extends Existing {
  readonly #link: Link;

  constructor(object: object, link: Link) {
    super(object);
    this.#link = link;
  }

  static of(value: unknown): Link | undefined {
    return Object(value) === value && #link in (value as object) ? (value as Linked).#link : undefined;
  }
}

export const attach = <T extends object>(object: T, link: Link): T => new Linked(object, link) as object as T;

export const linkOf = Linked.of;

/** Returns the link of a method's receiver, which must be an instance of the class of that name. */
export function receiver(value: unknown, kind: Link['kind'], name: string): Link {
  const link = linkOf(value);
  if (link?.kind !== kind) throw createError('TypeError', `Receiver is not a WebAssembly.${name}`);
  return link;
}

/** The classes fill this in, by kind. */
export const prototypes: object[] = [];

/** Returns the JavaScript object for one of the host's. A constructor passes the object that it is making. */
export function objectOf(id: number, constructed?: object): object {
  const [kind, ownerId, detail, parameters] = host.wasmDescribe(id);
  const owner = ownerOf(ownerId);
  let object = owner.objects.get(id);
  if (object === undefined) {
    object = constructed ?? (kind === kinds.function ? exportedFunction(id, detail, parameters) : undefined);
    object = attach(object ?? (Object.create(prototypes[kind]) as object), { kind, id, owner, type: detail });
    owner.objects.set(id, object);
  }
  return object;
}

const bind = Function.prototype.call.bind(Function.prototype.bind);

function exportedFunction(id: number, index: number, parameters: number): object {
  const properties = { length: { value: parameters }, name: { value: String(index) } };
  return Object.defineProperties(bind(host.wasmCall, undefined, id), properties);
}
