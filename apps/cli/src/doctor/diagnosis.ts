import { answerWithin } from '@agentdrift/platform';

const PATIENCE_MS = 20_000;

export interface Diagnosis {
  subject: string;
  result: 'ok' | 'warning' | 'failed';
  detail: string;
  fix?: string;
}

export type Note = Omit<Diagnosis, 'subject'>;

export const ok = (detail: string): Note => ({ result: 'ok', detail });
export const warning = (detail: string, fix: string): Note => ({ result: 'warning', detail, fix });
export const failed = (detail: string, fix: string): Note => ({ result: 'failed', detail, fix });

/** Runs one subject's checks. If they throw or hang, that is the finding, and `fixFor` says what to do about it. */
export async function examine(
  subject: string,
  check: () => Promise<Note[]>,
  fixFor: (reason: string) => string,
): Promise<Diagnosis[]> {
  const notes = await answerWithin(PATIENCE_MS, check()).catch((error: NodeJS.ErrnoException) => {
    const { message, code } = error.message === 'fetch failed' ? (error.cause as NodeJS.ErrnoException) : error;
    const reason = message || String(code);
    return [failed(reason, fixFor(reason))];
  });
  return notes.map((note) => ({ subject, ...note }));
}
