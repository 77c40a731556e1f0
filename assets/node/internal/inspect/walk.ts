import type { Resolved } from './options.ts';

/**
 * One call of inspect, as the code that formats an object sees it. A value's `level` is the number of objects around
 * it, and `by` is a number of further columns to indent.
 */
export interface Walk {
  readonly settings: Resolved;
  /** The column at which the value being shown starts its further lines. */
  readonly indent: number;
  show(value: unknown, level: number): string;
  showIndented(value: unknown, level: number, by: number): string;
  /** Shows a value that belongs to the heading of its owner. */
  showInside(owner: object, value: unknown, by: number): string;
  /** Shows the value of a property, or the label that stands for its accessors. */
  showSlot(owner: object, descriptor: PropertyDescriptor, level: number, by: number): string;
  /** Moves the further lines of a text to the present column. */
  indented(text: string): string;
  /** Tells whether the object just shown at this level has few enough levels inside it to go on one line. */
  isShallow(level: number): boolean;
}
