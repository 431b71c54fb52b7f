import type { Paging } from '@agentdrift/contracts';
import { paint, type Style, type Terminal, wrap } from './terminal.js';

const STYLES: Record<Paging['answer'], Style> = { yes: 'green', partly: 'yellow', no: 'red' };

export function renderPaging({ answer, summary, reasons }: Paging, terminal: Terminal): string {
  return [
    ...wrap(`Would I be paged? ${summary}`, terminal.columns).map((line) => paint(line, STYLES[answer], terminal)),
    ...reasons.map((reason) => `  - ${wrap(reason.summary, terminal.columns - 4).join('\n    ')}`),
  ].join('\n');
}
