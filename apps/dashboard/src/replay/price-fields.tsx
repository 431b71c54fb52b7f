import type { Price } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { type Entries, Input } from '../ui/fields.js';

export function PriceFields({ prefix, saved }: { prefix: string; saved: Price | null | undefined }): ReactNode {
  return (['input', 'output'] as const).map((side) => (
    <Input
      key={side}
      name={`${prefix}.${side}`}
      type="number"
      min={0}
      label={`$ for a million ${side} tokens`}
      placeholder="From the built-in table"
      defaultValue={saved?.[side]}
    />
  ));
}

export function readPrice(entries: Entries, prefix: string): Price | null {
  const [input, output] = [entries.number(`${prefix}.input`), entries.number(`${prefix}.output`)];
  if (input === undefined && output !== undefined)
    throw new Error('A price for output tokens needs one for input tokens too.');
  return input === undefined ? null : { input, output: output ?? 0 };
}
