// V8's messages for code that does not parse or link.

import { natives } from '../../natives.ts';
import type { CallSite } from '../../call-site.ts';
import { describeInvalidJSON } from './json.ts';
import { describeInvalidLiteral, describeInvalidPattern, isAboutPattern } from './patterns.ts';
import type { ErrorContext } from './context.ts';

const invalidToken = 'Invalid or unexpected token';
const misplacedAwait = 'await is only valid in async functions and the top level bodies of modules';

const fixed = new Map(
  Object.entries({
    'unexpected end of comment': invalidToken,
    'unexpected character': invalidToken,
    'invalid number literal': invalidToken,
    'invalid first character of private name': invalidToken,
    'unexpected end of regexp': 'Invalid regular expression: missing /',
    'unexpected line terminator in regexp': 'Invalid regular expression: missing /',
    'invalid regular expression flags': 'Invalid regular expression flags',
    "expected '}' after template expression": 'Missing } in template expression',
    'missing initializer for variable': 'Missing initializer in const declaration',
    'invalid assignment left-hand side': 'Invalid left-hand side in assignment',
    'invalid increment/decrement operand': 'Invalid left-hand side expression in postfix operation',
    'invalid destructuring target': 'Invalid destructuring assignment target',
    'invalid for in/of left hand-side': 'Invalid left-hand side in for-loop',
    'assignment rest property must be last': 'Rest element must be last element',
    'return not in a function': 'Illegal return statement',
    'break must be inside loop or switch': 'Illegal break statement',
    'continue must be inside loop': 'Illegal continue statement: no surrounding iteration statement',
    'line terminator not allowed after throw': 'Illegal newline after throw',
    'expecting catch or finally': 'Missing catch or finally after try',
    'function name expected': 'Function statements require a function name',
    'property constructor appears more than once': 'A class may only have one constructor',
    "'super' is only valid in a method": "'super' keyword unexpected here",
    'super() is only valid in a derived class constructor': "'super' keyword unexpected here",
    'new.target only allowed within functions': 'new.target expression is not allowed here',
    'import.meta only valid in module code': "Cannot use 'import.meta' outside a module",
    "unexpected 'await' keyword": 'Unexpected reserved word',
    'for await is only valid in asynchronous functions': 'Unexpected reserved word',
    'cannot delete a private class field': 'Private fields can not be deleted',
    'Octal literals are not allowed in strict mode': 'Octal literals are not allowed in strict mode.',
    'invalid keyword: with': 'Strict mode code may not include a with statement',
    'cannot delete a direct reference in strict mode': 'Delete of an unqualified identifier in strict mode.',
    'invalid lvalue in strict mode': 'Unexpected eval or arguments in strict mode',
    'invalid variable name in strict mode': 'Unexpected eval or arguments in strict mode',
    "lexical declarations can't appear in single-statement context":
      'Lexical declaration cannot appear in a single-statement context',
    "unparenthesized unary expression can't appear on the left-hand side of '**'":
      'Unary operator used immediately before exponentiation expression. ' +
      'Parenthesis must be used to disambiguate operator precedence',
  }),
);

const keyword = new RegExp(
  '^(break|case|catch|class|const|continue|debugger|default|delete|do|else|export|extends|false' +
    '|finally|for|function|if|import|in|instanceof|new|null|return|super|switch|this|throw|true|try' +
    '|typeof|var|void|while|with)$',
);
const strictKeyword = /^(implements|interface|let|package|private|protected|public|static|yield)$/;
const tokenStart = new RegExp(
  String.raw`^(?:#?[\p{ID_Start}$_][\p{ID_Continue}$]*|\.?\d|\.\.\.|=>|\?\.|\+\+|--|[=!]==?` +
    String.raw`|(?:\*\*|&&|\|\||\?\?|<<|>>>?|[-+*%&|^<>])=?|.)`,
  'su',
);

function unexpected(token: string): string {
  if (token === '') return 'Unexpected end of input';
  if (/^\.?\d/.test(token)) return 'Unexpected number';
  if (/^["']/.test(token)) return 'Unexpected string';
  if (token[0] === '`') return 'Unexpected template string';
  if (token === 'enum') return 'Unexpected reserved word';
  if (strictKeyword.test(token)) return 'Unexpected strict mode reserved word';
  if (keyword.test(token) || /^[-+*/%&|^<>=!~?:;,.()[\]{}]/.test(token)) return `Unexpected token '${token}'`;
  return /^#?[\p{ID_Start}$_]/u.test(token) ? `Unexpected identifier '${token}'` : invalidToken;
}

function textBeingParsed(context: ErrorContext): string | undefined {
  if (context.action === 'eval') return String(context.operand(1));
  if (context.builtIn === 'eval') return String(context.arguments[0]);
  const kind = /^(Async)?(Generator)?Function$/.exec(context.builtIn);
  if (!kind) return natives.textBeingCompiled();
  const parts = context.arguments.map(String);
  const body = parts.pop();
  return `(${kind[1] ? 'async ' : ''}function${kind[2] ? '*' : ''} anonymous(${parts.join(',')}\n) {\n${body}\n})`;
}

/** The text on either side of where the parser stopped. */
function splitAtError(
  text: string | undefined,
  site: CallSite | undefined,
): [before: string, after: string] | undefined {
  if (text === undefined || site?.getFunction() !== null) return undefined;
  let at = 0;
  for (let line = site.getLineNumber(); line > 1 && at >= 0; line--) at = text.indexOf('\n', at) + 1 || -1;
  if (at < 0) return undefined;
  // Columns count bytes of UTF-8.
  for (let bytes = site.getColumnNumber() - 1; bytes > 0 && at < text.length; at++) {
    const unit = text.charCodeAt(at);
    bytes -= unit < 0x80 ? 1 : unit < 0x800 || (unit >= 0xd800 && unit < 0xe000) ? 2 : 3;
  }
  const span = 2000;
  return [text.slice(Math.max(at - span, 0), at), text.slice(at, at + span)];
}

/** Whether the innermost open bracket is that of a call, and an argument has just ended. */
function followsArgument(before: string): boolean {
  let code = before.replace(/(["'`])(?:\\.|(?!\1).)*\1|\/\/.*/g, '0');
  for (let shorter = ''; shorter !== code; [shorter, code] = [code, code.replace(/[([{][^()[\]{}]*[)\]}]/g, ' 0')]);
  const callee = /(function\b[\s*]*)?([\w$]+)\s*\([^([{]*[\w$]\s*$/.exec(code.slice(-300));
  return callee !== null && !callee[1] && !keyword.test(callee[2]);
}

const aboutToken = new RegExp(
  '^(Unexpected |expect(ing|ed) |unexpected token|unsupported keyword|missing formal' +
    '|invalid property name|cannot mix|.* (expected|reserved identifier)$)',
);

function describeParseError(message: string, context: ErrorContext, site: CallSite | undefined): string | undefined {
  const known = fixed.get(message);
  if (known) return known;
  const quoted = /'(.*)'/s.exec(message)?.[1];
  if (message.startsWith('undefined private field'))
    return `Private field '${quoted}' must be declared in an enclosing class`;
  if (message.startsWith('redeclaration of')) return `Identifier '${quoted}' has already been declared`;
  if (message.startsWith('duplicate exported name')) return `Duplicate export of '${quoted}'`;
  if (message.startsWith('exported variable')) return `Export '${quoted}' is not defined in module`;

  const text = textBeingParsed(context);
  const literal = isAboutPattern(message) ? describeInvalidLiteral(message, text ?? '') : undefined;
  if (literal) return literal;
  const [before, after] = splitAtError(text, site) ?? [];
  if (message === 'unexpected end of string') return after?.[0] === '`' ? unexpected('') : invalidToken;
  if (before === undefined || after === undefined) return undefined;
  const token = tokenStart.exec(after.trimStart())?.[0] ?? '';
  if (/^invalid redefinition|^duplicate import|already defined$/.test(message)) {
    const declared = /^#?[\w$]+$/.test(token) ? token : /(#?[\w$]+)[^\w$]*$/.exec(before)?.[1];
    return `Identifier '${declared}' has already been declared`;
  }
  if (!aboutToken.test(message)) return undefined;
  if (/\bawait\s*$/.test(before)) return followsArgument(before) ? 'missing ) after argument list' : misplacedAwait;
  if (/(^|[\s;{}])import\s*$/.test(before)) return 'Cannot use import statement outside a module';
  if (message.startsWith('Unexpected') && followsArgument(before)) return 'missing ) after argument list';
  return unexpected(token);
}

function describeMissingExport(name: string, module: string): string {
  const [specifier, isCommonJS] = natives.importOf(module) ?? [module, false];
  if (!isCommonJS) return `The requested module '${specifier}' does not provide an export named '${name}'`;
  const cause = 'is a CommonJS module, which may not support all module.exports as named exports.';
  return `Named export '${name}' not found. The requested module '${specifier}' ${cause}
CommonJS modules can always be imported via the default export, for example using:

import pkg from '${specifier}';
const { ${name} } = pkg;
`;
}

export function describeSyntaxError(
  message: string,
  context: ErrorContext,
  site: CallSite | undefined,
): string | undefined {
  const [first, second] = context.arguments;
  const { builtIn } = context;
  if (builtIn === 'JSON.parse') return describeInvalidJSON(first);
  if (builtIn === 'RegExp' || builtIn === 'RegExp.prototype.compile')
    return describeInvalidPattern(message, first, second);
  if (builtIn.startsWith('String.prototype.'))
    return describeInvalidPattern(message, first, context.name === 'matchAll' ? 'g' : '');
  const missing = /^Could not find export '(.*)' in module '(.*)'$/s.exec(message);
  if (missing) return describeMissingExport(missing[1], missing[2]);
  const ambiguous = /^export '(.*)' in module '(.*)' is ambiguous$/s.exec(message);
  if (!ambiguous) return describeParseError(message, context, site);
  const [specifier] = natives.importOf(ambiguous[2]) ?? [ambiguous[2]];
  return `The requested module '${specifier}' contains conflicting star exports for name '${ambiguous[1]}'`;
}
