import { consoleMethods, type Output, type Target } from './internal/console/methods.ts';
import { invalidArgValue, nodeError } from './internal/errors.ts';
import type { InspectOptions } from './internal/inspect/inspect.ts';
import { showsColors } from './internal/util/style-text.ts';
import { validateInteger, validateObject } from './internal/validators.ts';
import process from './process.ts';

interface ConsoleOptions {
  stdout: Output;
  stderr?: Output;
  ignoreErrors?: boolean;
  colorMode?: boolean | 'auto';
  inspectOptions?: InspectOptions;
  groupIndentation?: number;
}

type Methods = ReturnType<typeof consoleMethods>;

const hidden = (value: unknown): PropertyDescriptor => ({ value, writable: true, configurable: true });

function validateOutput(stream: Output | undefined, name: string): void {
  if (typeof stream?.write !== 'function') {
    throw nodeError(TypeError, 'ERR_CONSOLE_WRITABLE_STREAM', `Console expects a writable stream instance for ${name}`);
  }
}

function targetOf(options: ConsoleOptions): Target {
  const { stdout, stderr = stdout, ignoreErrors = true, colorMode = 'auto', inspectOptions } = options;
  const { groupIndentation = 2 } = options;
  validateOutput(stdout, 'stdout');
  validateOutput(stderr, 'stderr');
  if (colorMode !== 'auto' && typeof colorMode !== 'boolean') {
    throw invalidArgValue('colorMode', colorMode, "must be one of: 'auto', true, false");
  }
  validateInteger(groupIndentation, 'groupIndentation', 0, 1000);
  if (inspectOptions !== undefined) validateObject(inspectOptions, 'options.inspectOptions');
  if (inspectOptions?.colors !== undefined && options.colorMode !== undefined) {
    const message = 'Option "options.inspectOptions.color" cannot be used in combination with option "colorMode"';
    throw nodeError(TypeError, 'ERR_INCOMPATIBLE_OPTION_PAIR', message);
  }
  return {
    groupIndentation,
    write(fd, text) {
      try {
        (fd === 1 ? stdout : stderr).write(text);
      } catch (error) {
        if (!ignoreErrors) throw error;
      }
    },
    inspectOptions(fd) {
      const colors = colorMode === 'auto' ? showsColors(fd === 1 ? stdout : stderr) : colorMode;
      return colors ? { colors, ...inspectOptions } : inspectOptions;
    },
  };
}

/** Console is a function rather than a class, since it may be called without `new`. */
function Console(this: unknown, first: ConsoleOptions | Output, stderr?: Output, ignoreErrors?: boolean) {
  const self: Methods = this instanceof Console && this !== console ? this : Object.create(Console.prototype);
  const options = !first || 'write' in first ? { stdout: first, stderr, ignoreErrors } : first;
  const methods = consoleMethods(self, targetOf(options));
  ownMethods.set(self, methods);
  for (const name of Object.keys(methods) as (keyof Methods)[]) {
    // A subclass's method takes precedence, and can call ours through super.
    const inherited = self[name] as (...args: unknown[]) => void;
    self[name] = inherited === Console.prototype[name] ? (methods[name] as typeof inherited) : inherited.bind(self);
  }
  Object.defineProperties(self, { _stdout: hidden(options.stdout), _stderr: hidden(options.stderr ?? options.stdout) });
  return self;
}

const ownMethods = new WeakMap<object, Methods>();
const redirected: Record<number, Output | undefined> = {};
const streamOf = (fd: 1 | 2): Output => redirected[fd] ?? (fd === 1 ? process.stdout : process.stderr);

const console = Object.create({}) as Methods;
const globalMethods = consoleMethods(console, {
  groupIndentation: 2,
  write(fd, text) {
    streamOf(fd).write(text);
  },
  inspectOptions: (fd) => (showsColors(streamOf(fd)) ? { colors: true } : undefined),
});

for (const name of Object.keys(globalMethods) as (keyof Methods)[]) {
  Console.prototype[name] = function (this: object, ...args: unknown[]): void {
    Reflect.apply((ownMethods.get(this) ?? globalMethods)[name], undefined, args);
  };
}

Object.defineProperty(Console, Symbol.hasInstance, {
  value(this: { prototype: object }, value: object): boolean {
    return (value === console && this === Console) || Object.prototype.isPrototypeOf.call(this.prototype, value);
  },
});

function streamProperty(fd: 1 | 2): PropertyDescriptor {
  const set = (stream: Output): void => {
    redirected[fd] = stream;
  };
  return { get: () => streamOf(fd), set, configurable: true };
}

// As in Node, the last five write only to an attached debugger.
Object.assign(console, globalMethods, {
  Console,
  profile(): void {},
  profileEnd(): void {},
  timeStamp(): void {},
  context: (): object => Object.fromEntries(Object.keys(globalMethods).map((name) => [name, () => {}])),
  createTask: () => ({ run: (task: () => unknown) => task() }),
});

Object.defineProperties(console, {
  _stdout: streamProperty(1),
  _stderr: streamProperty(2),
  [Symbol.toStringTag]: { value: 'console', configurable: true },
});

export default console;
