// Modules are compiled while the script waits. As under Node, the promises settle in a later turn of the event loop.

import { invalidArgType, nodeError } from '../errors.ts';
import { Response } from '../fetch/response.ts';
import { queueCompletion } from '../loop.ts';
import { typeError } from './arguments.ts';
import { within } from './errors.ts';
import { checkImportObject, Instance, instantiateInto } from './instance.ts';
import { compileInto, isBufferSource, Module } from './module.ts';
import { linkOf } from './objects.ts';

const newInstance = (api: string, module: unknown, imports: unknown): Instance =>
  instantiateInto(Object.create(Instance.prototype), api, module, imports);

async function compileAs(api: string, source: unknown): Promise<Module> {
  try {
    return compileInto(Object.create(Module.prototype), api, source);
  } finally {
    if (isBufferSource(source)) await new Promise<void>((resolve) => queueCompletion(resolve));
  }
}

async function compileAndInstantiate(api: string, source: unknown, imports: unknown): Promise<object> {
  within(api, () => checkImportObject(imports));
  const module = await compileAs(api, source);
  return { module, instance: newInstance(api, module, imports) };
}

async function bodyOf(source: unknown): Promise<ArrayBuffer> {
  const response = await source;
  if (!(response instanceof Response)) {
    throw invalidArgType('source', 'an instance of Response or an Promise resolving to Response', response);
  }
  const refuse = (problem: string) =>
    nodeError(TypeError, 'ERR_WEBASSEMBLY_RESPONSE', `WebAssembly response ${problem}`);
  const type = response.headers.get('Content-Type');
  if (type !== 'application/wasm') throw refuse(`has unsupported MIME type '${type}'`);
  if (!response.ok) throw refuse(`has status code ${response.status}`);
  if (response.bodyUsed) throw refuse('body has already been used');
  return (response as Response & { arrayBuffer(): Promise<ArrayBuffer> }).arrayBuffer();
}

export const compile = (source: unknown): Promise<Module> => compileAs('WebAssembly.compile()', source);

export const instantiate = (source: unknown, imports: unknown = undefined): Promise<object> =>
  Promise.try(() => {
    const api = 'WebAssembly.instantiate()';
    if (linkOf(source)?.kind === 'module') return newInstance(api, source, imports);
    if (isBufferSource(source)) return compileAndInstantiate(api, source, imports);
    throw within(api, () => typeError('Argument 0 must be a buffer source or a WebAssembly.Module object'));
  });

export const compileStreaming = (source: unknown): Promise<Module> =>
  bodyOf(source).then((bytes) => compileAs('WebAssembly.compileStreaming()', bytes));

export const instantiateStreaming = (source: unknown, imports: unknown = undefined): Promise<object> =>
  bodyOf(source).then((bytes) => compileAndInstantiate('WebAssembly.instantiateStreaming()', bytes, imports));
