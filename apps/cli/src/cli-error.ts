import { printable } from './render/terminal.js';

/** A failure that the person can act on. It is printed as its lines alone, which may quote anybody's names. */
export class CliError extends Error {
  constructor(lines: string | readonly string[]) {
    super([lines].flat().map(printable).join('\n'));
  }
}
