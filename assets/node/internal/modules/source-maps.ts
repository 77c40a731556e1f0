// The switch for source maps. Test runners and compilers' hooks turn it on, but stacks here are never mapped.

import { unsupported } from '../unsupported.ts';
import { validateBoolean } from '../validators.ts';
import { lateBuiltin } from './builtins.ts';

interface Files {
  existsSync(file: unknown): boolean;
  readFileSync(file: unknown, encoding: 'utf8'): string;
}

let support = { enabled: false, nodeModules: false, generatedCode: false };

export const getSourceMapsSupport = (): typeof support => Object.freeze(Object.assign(Object.create(null), support));

export function setSourceMapsSupport(enabled: boolean, { nodeModules = false, generatedCode = false } = {}): void {
  validateBoolean(enabled, 'enabled');
  support = { enabled, nodeModules, generatedCode };
}

export function findSourceMap(name: string): undefined {
  if (!support.enabled || typeof name !== 'string') return undefined;
  const fs = lateBuiltin<Files>('fs');
  const file = name.startsWith('file:') ? decodeURIComponent(name.replace(/^file:\/\/|[?#].*/g, '')) : name;
  if (!support.nodeModules && file.includes('/node_modules/')) return undefined;
  const hasMap = fs.existsSync(file) && /\/[/*]#\s+sourceMappingURL=/.test(fs.readFileSync(file, 'utf8'));
  return hasMap ? unsupported('module.findSourceMap for a file that has one') : undefined;
}
