import { bytesOf, isAnyArrayBuffer } from '../types.ts';
import { typeError } from './arguments.ts';
import { CompileError, createError } from './errors.ts';
import { host, kinds, type ModuleDescription } from './host.ts';
import { attach, linkOf } from './objects.ts';
import { enter } from './open.ts';

const kindNames = Object.keys(kinds);
const descriptions = new Map<number, ModuleDescription>();

export function describe(id: number): ModuleDescription {
  if (!descriptions.has(id)) descriptions.set(id, host.wasmDescribeModule(id));
  return descriptions.get(id) as ModuleDescription;
}

export function declaredImports(id: number): NonNullable<ModuleDescription['imports']> {
  const { imports, helpers } = describe(id);
  return imports?.slice(0, imports.length - helpers) ?? [];
}

export const isBufferSource = (value: unknown): value is ArrayBufferView | ArrayBufferLike =>
  ArrayBuffer.isView(value) || isAnyArrayBuffer(value);

function sourceBytes(source: unknown): Uint8Array {
  if (!isBufferSource(source)) throw typeError('Argument 0 must be a buffer source');
  if (source.byteLength === 0) throw createError('CompileError', 'BufferSource argument is empty');
  return bytesOf(source);
}

/** Makes an object the module of these bytes. */
export function compileInto(module: Module, api: string, source: unknown): Module {
  return attach(module, { kind: 'module', id: enter(api, () => host.wasmCompile(sourceBytes(source))) });
}

export function validate(source: unknown): boolean {
  try {
    enter('WebAssembly.validate()', () => host.wasmValidate(sourceBytes(source)));
    return true;
  } catch (error) {
    // Packages probe for proposals this way. Where the job cannot move to Docker, they are told to do without.
    if (error instanceof CompileError || (error as { code?: string }).code === 'ERR_SANDBOX_UNSUPPORTED') return false;
    throw error;
  }
}

export function moduleId(module: unknown): number {
  const link = linkOf(module);
  if (link?.kind !== 'module') throw typeError('Argument 0 must be a WebAssembly.Module');
  return link.id;
}

export class Module {
  constructor(source: unknown) {
    compileInto(this, 'WebAssembly.Module()', source);
  }

  static imports(module: unknown): { module: string; name: string; kind: string }[] {
    const imports = enter('WebAssembly.Module.imports()', () => declaredImports(moduleId(module)));
    return imports.map((entry) => ({ module: entry.Module, name: entry.Name, kind: kindNames[entry.Kind] }));
  }

  static exports(module: unknown): { name: string; kind: string }[] {
    const { exports } = enter('WebAssembly.Module.exports()', () => describe(moduleId(module)));
    return (exports ?? []).map((entry) => ({ name: entry.Name, kind: kindNames[entry.Kind] }));
  }

  static customSections(module: unknown, name: unknown): ArrayBufferLike[] {
    return enter('WebAssembly.Module.customSections()', () => {
      const id = moduleId(module);
      if (name === undefined) throw typeError('Argument 1 is required');
      return host.wasmCustomSections(id, `${name}`).map((bytes) => bytes.buffer);
    });
  }
}
