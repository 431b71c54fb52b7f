import { nameSchema } from '@agentdrift/contracts';
import { Problem } from '@agentdrift/platform';
import { ALL_TIME, type RunPosition } from '@agentdrift/runs';
import { z } from 'zod';

const cursorSchema = z.tuple([z.number().min(ALL_TIME.from).max(ALL_TIME.to), nameSchema]);

export const writeCursor = ({ started_at, run_id }: RunPosition): string =>
  Buffer.from(JSON.stringify([started_at, run_id])).toString('base64url');

export function readCursor(cursor: string): RunPosition {
  try {
    const [started_at, run_id] = cursorSchema.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
    return { started_at, run_id };
  } catch {
    throw new Problem(400, 'cursor: expected the `next_cursor` of an earlier page');
  }
}
