import { printable } from './render/terminal.js';

/**
 * A failure that the user can act on, printed without a stack trace. Its lines may quote names from traces, so control
 * characters are escaped.
 */
export class CliError extends Error {
  constructor(lines: string | readonly string[]) {
    super([lines].flat().map(printable).join('\n'));
  }
}
