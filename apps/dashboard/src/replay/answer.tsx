import type { CallAnswer } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { asText } from '../format.js';
import { TextBlock } from '../ui/text.js';

export function Answer({ label, answer: { text, tool_calls } }: { label: string; answer: CallAnswer }): ReactNode {
  const calls = tool_calls.map((call) => `${call.name}(${asText(call.arguments ?? '')})`);
  return <TextBlock label={label} value={[text, ...calls].filter(Boolean).join('\n\n')} />;
}
