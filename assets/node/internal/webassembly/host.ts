// The host's half of WebAssembly is in wasmjs/internal/guest/webassembly*.go. It holds objects and converts values.

import { natives } from '../natives.ts';

/** These are the binary format's numbers for the kinds of imports and exports. */
export const kinds = { function: 0, table: 1, memory: 2, global: 3, tag: 4 } as const;
export type Kind = (typeof kinds)[keyof typeof kinds];

/** These are the binary format's numbers for the types of values. */
export const valueTypes = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, anyfunc: 0x70, externref: 0x6f } as const;

/** The host calls these. */
export interface Hooks {
  createError(name: string, message: string): Error;
  objectOf(id: number): object;
  toFunctionId(value: unknown): number;
  toNumber(value: unknown): number;
  toBigInt(value: unknown): bigint;
  /** Lists what an import with several results returned. */
  toResults(value: unknown, count: number): unknown[];
  toExtern(value: unknown): number;
  /** Throws the exception again if it is a trap, which no module can catch. */
  catchAsExtern(exception: unknown): number;
  fromExtern(handle: number): unknown;
  keepOnlyExterns(handles: number[]): void;
  /** Forgets a memory's buffer, and returns it for the host to detach. */
  takeBuffer(memory: number, owner: number): ArrayBufferLike | undefined;
  pin(owner: number): void;
  releaseUnreachable(): void;
}

export interface ModuleDescription {
  imports: { Module: string; Name: string; Kind: Kind; Index: number }[] | null;
  exports: { Name: string; Kind: Kind; Index: number }[] | null;
  /** So many of the last imports are the helpers of exceptions.ts. */
  helpers: number;
  /** Each has a character for each of its types. */
  tags: string[] | null;
}

/** Objects are named by IDs. Nothing may be called before wasmOpen. */
interface Host {
  wasmOpen(hooks: Hooks): void;
  /** Throws what wasmCompile would. */
  wasmValidate(bytes: Uint8Array): void;
  wasmCompile(bytes: Uint8Array): number;
  wasmDescribeModule(module: number): ModuleDescription;
  wasmCustomSections(module: number, name: string): Uint8Array[];
  /** An ID is 0 for a plain value and -1 for a plain function, which the caller must keep alive with the owner. */
  wasmLink(module: number, ids: number[], values: unknown[]): [instance: number, owner: number];
  /** Runs the start function, and returns the ID of each export. */
  wasmInitialize(instance: number): number[];
  /** The detail is a function's index, or the type of a table's elements or of a global. */
  wasmDescribe(id: number): [kind: Kind, owner: number, detail: number, parameters: number];
  wasmRelease(owner: number): void;
  wasmCall(id: number, ...args: unknown[]): unknown;
  wasmNewMemory(initial: number, maximum: number | undefined, shared: boolean): number;
  /** Growing returns the size before, or -1. */
  wasmGrowMemory(id: number, pages: number): number;
  wasmNewBuffer(id: number): ArrayBufferLike;
  wasmNewTable(type: number, initial: number, maximum: number | undefined, value: unknown): number;
  wasmTableSize(id: number): number;
  wasmGetElement(id: number, index: number): unknown;
  wasmSetElement(id: number, index: number, value: unknown): void;
  wasmGrowTable(id: number, count: number, value: unknown): number;
  wasmNewGlobal(type: number, mutable: boolean, value: unknown): number;
  wasmGetGlobal(id: number): unknown;
  wasmSetGlobal(id: number, value: unknown): void;
}

export const host = natives as unknown as Host;
