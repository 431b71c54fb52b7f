import type Anthropic from '@anthropic-ai/sdk';
import type OpenAI from 'openai';

/** A `Line` holds the key, the retries and the timeout. A key given here keeps a client from looking for one. */
const LEFT_TO_THE_LINE = { apiKey: 'unused', maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: 'off' } as const;

export async function openAiClient(baseUrl: string | null, send: typeof fetch): Promise<OpenAI> {
  const { OpenAI: Client } = await import('openai');
  return new Client({ ...LEFT_TO_THE_LINE, baseURL: baseUrl ?? 'https://api.openai.com/v1', fetch: send });
}

export async function anthropicClient(baseUrl: string | null, send: typeof fetch): Promise<Anthropic> {
  const { Anthropic: Client } = await import('@anthropic-ai/sdk');
  const baseURL = baseUrl?.replace(/\/v1\/?$/, '') ?? 'https://api.anthropic.com';
  return new Client({ ...LEFT_TO_THE_LINE, baseURL, fetch: send });
}
