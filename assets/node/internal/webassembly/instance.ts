import { isObject, typeError } from './arguments.ts';
import { createError, within } from './errors.ts';
import { helper, newTag, problemOfTag, type Tag } from './exceptions.ts';
import { host, kinds } from './host.ts';
import { declaredImports, describe, moduleId } from './module.ts';
import { attach, linkOf, objectOf, ownerOf, receiver } from './objects.ts';
import { enter } from './open.ts';

export function checkImportObject(imports: unknown): void {
  if (imports !== undefined && !isObject(imports)) throw typeError('Argument 1 must be an object');
}

function readImports(module: number, imports: unknown): unknown[] {
  checkImportObject(imports);
  return declaredImports(module).map(({ Module, Name }, position) => {
    if (!isObject(imports)) throw typeError('Imports argument must be present and must be an object');
    const group = imports[Module];
    if (!isObject(group)) throw typeError(`Import #${position} "${Module}": module is not an object or function`);
    return group[Name];
  });
}

/** Returns an instance's tags: first those among the values of its imports, and then new ones. */
function makeTags(module: number, values: unknown[]): Tag[] {
  const types = (describe(module).tags ?? []).map((tag) => Array.from(tag, (type) => type.charCodeAt(0)));
  const imported: Tag[] = [];
  for (const [position, { Module, Name, Kind, Index }] of declaredImports(module).entries()) {
    if (Kind !== kinds.tag) continue;
    const problem = problemOfTag(values[position], types[Index]);
    if (problem) throw createError('LinkError', `Import #${position} "${Module}" "${Name}": ${problem}`);
    imported.push(values[position] as Tag);
  }
  return types.map((each, index) => imported[index] ?? newTag(each));
}

function idOfImport(value: unknown): number {
  const link = linkOf(value);
  if (typeof link?.kind === 'number') return link.id;
  return typeof value === 'function' ? -1 : 0;
}

/** Makes an object an instance of the module. */
export function instantiateInto(instance: Instance, api: string, module: unknown, imports: unknown): Instance {
  const [id, owner, source, tags] = enter(api, () => {
    const source = moduleId(module);
    const values = readImports(source, imports);
    const tags = makeTags(source, values);
    for (const { Name } of describe(source).imports?.slice(values.length) ?? []) values.push(helper(Name, tags));
    const [id, ownerId] = host.wasmLink(source, values.map(idOfImport), values);
    const owner = ownerOf(ownerId);
    owner.imports.push(values);
    return [id, owner, source, tags] as const;
  });
  const ids = within('', () => host.wasmInitialize(id));
  const exports: Record<string, object> = Object.create(null);
  for (const [position, { Name, Kind, Index }] of (describe(source).exports ?? []).entries()) {
    exports[Name] = Kind === kinds.tag ? tags[Index] : objectOf(ids[position]);
  }
  return attach(instance, { kind: 'instance', id, owner, exports: Object.freeze(exports) });
}

export class Instance {
  constructor(module: unknown, imports: unknown = undefined) {
    instantiateInto(this, 'WebAssembly.Instance()', module, imports);
  }

  get exports(): Record<string, unknown> {
    const exports = linkOf(this)?.exports;
    return (exports ?? within('WebAssembly.Instance.exports()', () => receiver(this, 'instance', 'Instance'))) as never;
  }
}
