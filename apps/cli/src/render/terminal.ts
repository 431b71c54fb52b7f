import { styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'yellow' | 'green';

export interface Terminal {
  colour: boolean;
  columns: number;
}

const WIDEST = 120;
const graphemes = new Intl.Segmenter();
const WIDE = /^[\p{Emoji_Presentation}\p{Script=Han}\p{Script=Hangul}\u3000-\u30ff\uff01-\uff60]/u;

export function standardOutput(): Terminal {
  const { stdout } = process;
  return stdout.isTTY
    ? { colour: stdout.hasColors(), columns: Math.min(WIDEST, stdout.columns || WIDEST) }
    : { colour: false, columns: WIDEST };
}

/** Escapes control and bidirectional characters, so that text from a trace cannot move the cursor or reorder a line. */
export const printable = (text: string): string =>
  text.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export const paint = (text: string, style: Style | undefined, { colour }: Terminal): string =>
  colour && style && text ? styleText(style, text, { validateStream: false }) : text;

export function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  let width = 0;
  for (const { segment } of graphemes.segment(text)) width += WIDE.test(segment) ? 2 : 1;
  return width;
}

/** Breaks at spaces only, so that a long name can still be copied whole. */
export function wrap(text: string, columns: number): string[] {
  const lines: string[] = [];
  for (const word of printable(text).split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && widthOf(`${last} ${word}`) <= columns) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}
