// The entry points of util.inspect. inspector.ts walks the value, shapes.ts picks what to show, and layout.ts breaks
// the lines.

import { colored, colors, plain, styles } from './colors.ts';
import { Inspector } from './inspector.ts';
import { customInspect, defaultOptions, type InspectOptions, type Resolved } from './options.ts';

export { type CustomInspectOptions, customInspect, type InspectOptions } from './options.ts';

/** util.inspect. The older form of the call is (value, showHidden, depth, colors). */
export function inspect(value: unknown, options?: InspectOptions | boolean, ...older: unknown[]): string {
  const settings = { stylize: plain, ...defaultOptions } as Resolved;
  if (older[0] !== undefined) settings.depth = older[0] as number;
  if (older[1] !== undefined) settings.colors = older[1] as boolean;
  if (typeof options === 'boolean') settings.showHidden = options;
  else if (options) Object.assign(settings, options);
  if (settings.colors) settings.stylize = colored;
  settings.maxArrayLength ??= Infinity;
  settings.maxStringLength ??= Infinity;
  return new Inspector(settings, inspect).show(value, 0);
}

inspect.custom = customInspect;
Object.defineProperty(inspect, 'defaultOptions', {
  get: () => defaultOptions,
  set: (options: InspectOptions) => {
    Object.assign(defaultOptions, options);
  },
});
inspect.colors = colors;
inspect.styles = styles;

/** For a class's custom inspection: shows `name { fields }`, or `[name]` past the depth limit. */
export function inspectAs(name: string, fields: object, depth: number | null, options: InspectOptions): string {
  return depth !== null && depth < 0 ? `[${name}]` : `${name} ${inspect(fields, { ...options, depth })}`;
}
