import { printableJson } from '../render/output.js';

/** Prints a server's answer: as it came with `--json`, and otherwise for a person. */
export function print<Answer>(answer: Answer, { json }: { json?: boolean }, render: (answer: Answer) => string): void {
  console.log(json ? printableJson(answer) : render(answer));
}
