import { defineGlobals } from '../define.ts';
import { CompileError, LinkError, RuntimeError } from '../webassembly/errors.ts';
import { Exception, JSTag, Tag } from '../webassembly/exceptions.ts';
import { Global } from '../webassembly/global.ts';
import { Instance } from '../webassembly/instance.ts';
import { Memory } from '../webassembly/memory.ts';
import { Module, validate } from '../webassembly/module.ts';
import { compile, compileStreaming, instantiate, instantiateStreaming } from '../webassembly/promises.ts';
import { Table } from '../webassembly/table.ts';

const classes = { Module, Instance, Table, Memory, Global, Tag, Exception };
const WebAssembly = { compile, validate, instantiate, compileStreaming, instantiateStreaming };
const setTag = (object: object, value: string) =>
  Object.defineProperty(object, Symbol.toStringTag, { value, configurable: true });

for (const [name, type] of Object.entries(classes)) {
  for (const holder of [type, type.prototype]) {
    const builtIn = holder === type ? ['length', 'name', 'prototype'] : ['constructor'];
    for (const key of Object.getOwnPropertyNames(holder)) {
      if (!builtIn.includes(key)) Object.defineProperty(holder, key, { enumerable: true });
    }
  }
  setTag(type.prototype, `WebAssembly.${name}`);
}

for (const [name, value] of Object.entries({ ...classes, CompileError, LinkError, RuntimeError })) {
  Object.defineProperty(WebAssembly, name, { value, writable: true, configurable: true });
}
Object.defineProperty(WebAssembly, 'JSTag', { value: JSTag, configurable: true });

defineGlobals({ WebAssembly: setTag(WebAssembly, 'WebAssembly') });
