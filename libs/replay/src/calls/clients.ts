import type Anthropic from '@anthropic-ai/sdk';
import type OpenAI from 'openai';

/** `EndpointCaller` handles the key, retries and timeout. The dummy key stops a client from reading the environment's. */
const CLIENT_OPTIONS = { apiKey: 'unused', maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: 'off' } as const;

export async function openAiClient(baseUrl: string | null, send: typeof fetch): Promise<OpenAI> {
  const { OpenAI: Client } = await import('openai');
  return new Client({ ...CLIENT_OPTIONS, baseURL: baseUrl ?? 'https://api.openai.com/v1', fetch: send });
}

export async function anthropicClient(baseUrl: string | null, send: typeof fetch): Promise<Anthropic> {
  const { Anthropic: Client } = await import('@anthropic-ai/sdk');
  const baseURL = baseUrl?.replace(/\/v1\/?$/, '') ?? 'https://api.anthropic.com';
  return new Client({ ...CLIENT_OPTIONS, baseURL, fetch: send });
}
