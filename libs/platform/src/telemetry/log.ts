import type { LoggerService } from '@nestjs/common';
import { destination, pino } from 'pino';

/** A database error carries its statement's parameters, and a log must not. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  return { type: error.name, message: error.message, code: (error as { code?: unknown }).code, stack: error.stack };
}

/** JSON lines on standard error. Put an error under `err`. */
export const log = pino(
  {
    serializers: { err: describeError },
    formatters: { level: (level) => ({ level }) },
    timestamp: pino.stdTimeFunctions.isoTime,
  },
  destination(2),
);

export const nestLogger: LoggerService = {
  log: (message: unknown) => log.debug(String(message)),
  warn: (message: unknown) => log.warn(String(message)),
  error: (error: unknown) => log.error({ err: error }, 'unexpected error'),
};
