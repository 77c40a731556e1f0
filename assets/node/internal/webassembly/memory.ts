import { checkDescriptor, readLimits, toUnsigned, typeError } from './arguments.ts';
import { createError, within } from './errors.ts';
import { host, kinds } from './host.ts';
import { attach, linkOf, type Owner, objectOf, prototypes, receiver } from './objects.ts';
import { enter } from './open.ts';

const mostPages = 65536;

export class Memory {
  constructor(descriptor: unknown) {
    enter('WebAssembly.Memory()', () => {
      checkDescriptor(descriptor, 'memory');
      const [initial, maximum] = readLimits(descriptor, mostPages, mostPages);
      const shared = Boolean(descriptor.shared);
      if (shared && maximum === undefined) throw typeError('If shared is true, maximum property should be defined.');
      objectOf(host.wasmNewMemory(initial, maximum, shared), this);
    });
  }

  grow(pages: unknown): number {
    return within('WebAssembly.Memory.grow()', () => {
      const { id } = receiver(this, kinds.memory, 'Memory');
      const before = host.wasmGrowMemory(id, toUnsigned(pages, 'Argument 0'));
      if (before < 0) throw createError('RangeError', 'Maximum memory size exceeded');
      return before;
    });
  }

  get buffer(): ArrayBufferLike {
    // Glue code reads this on every call, so the usual case takes few steps.
    let link = linkOf(this);
    if (link?.kind !== kinds.memory) {
      link = within('WebAssembly.Memory.buffer', () => receiver(this, kinds.memory, 'Memory'));
    }
    const owner = link.owner as Owner;
    return owner.buffers.get(link.id) ?? newBuffer(link.id, owner);
  }
}

prototypes[kinds.memory] = Memory.prototype;

/** The buffer shows the memory's own bytes, and keeps the memory from being freed. */
function newBuffer(id: number, owner: Owner): ArrayBufferLike {
  forbidTransfers();
  const buffer = attach(host.wasmNewBuffer(id), { kind: 'buffer', id, owner });
  owner.buffers.set(id, buffer);
  return buffer;
}

let transfersAreForbidden = false;

/** Only growth may detach a memory's buffer. Scripts that have no memory keep the engine's own methods. */
function forbidTransfers(): void {
  if (transfersAreForbidden) return;
  transfersAreForbidden = true;
  for (const name of ['transfer', 'transferToFixedLength'] as const) {
    const transfer = ArrayBuffer.prototype[name];
    const { [name]: value } = {
      [name](this: ArrayBuffer, ...args: [length?: number]): ArrayBuffer {
        if (linkOf(this) !== undefined) throw new TypeError('ArrayBuffer is not detachable and could not be cloned.');
        return Reflect.apply(transfer, this, args);
      },
    };
    Reflect.defineProperty(ArrayBuffer.prototype, name, { value });
  }
}
