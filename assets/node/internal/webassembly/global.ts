import { checkDescriptor, typeError, valueOrDefault } from './arguments.ts';
import { within } from './errors.ts';
import { host, kinds, valueTypes } from './host.ts';
import { objectOf, prototypes, receiver } from './objects.ts';
import { enter } from './open.ts';

const defaults = { i32: 0, i64: 0n, f32: 0, f64: 0, anyfunc: null, externref: undefined };

const read = (api: string, global: unknown): unknown =>
  within(api, () => host.wasmGetGlobal(receiver(global, kinds.global, 'Global').id));

export class Global {
  constructor(descriptor: unknown, ...rest: unknown[]) {
    enter('WebAssembly.Global()', () => {
      checkDescriptor(descriptor, 'global');
      const mutable = Boolean(descriptor.mutable);
      const name = `${descriptor.value}` as keyof typeof valueTypes;
      if (`${name}` === 'v128') throw typeError("A global of type 'v128' cannot be created in JavaScript");
      if (!Object.hasOwn(valueTypes, name)) throw typeError("Descriptor property 'value' must be a WebAssembly type");
      const value = rest[0] === undefined ? defaults[name] : valueOrDefault(valueTypes[name], rest, '');
      objectOf(host.wasmNewGlobal(valueTypes[name], mutable, value), this);
    });
  }

  valueOf(): unknown {
    return read('WebAssembly.Global.valueOf()', this);
  }

  get value(): unknown {
    return read('get WebAssembly.Global.value)', this);
  }

  set value(value: unknown) {
    within('set WebAssembly.Global.value)', () => {
      const { id, type } = receiver(this, kinds.global, 'Global');
      host.wasmSetGlobal(id, valueOrDefault(type, [value], ''));
    });
  }
}

prototypes[kinds.global] = Global.prototype;
