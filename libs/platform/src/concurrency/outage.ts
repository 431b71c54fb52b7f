import { MissingKeyError } from '../encryption/keyring.js';

/** SQLSTATE classes for a lost connection, a rollback, exhausted resources and a shutdown; and the network's own codes. */
const OUTAGE_CODE = /^(08|40|53|57|58|E(?!RR_)[A-Z_]+$)/;
const OUTAGE_MESSAGE =
  /Connection terminated|timeout exceeded when trying to connect|connection error|Query runner already released/;

const SQLSTATE = /^[\dA-Z]{5}$/;
/** Too many rows, a bad value, a broken constraint, an exceeded limit, and what a trigger raises. */
const SQLSTATE_OF_DATA = /^(21|22|23|54|P0)/;
const REFUSED_BY_KAFKA = new Set<unknown>(['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE', 'INVALID_RECORD']);

type Described = { code?: unknown; message?: unknown; name?: unknown; type?: unknown };

/** A server is away or overloaded. */
export function isOutage(error: unknown): boolean {
  const { code, message, name } = error as Described;
  return OUTAGE_CODE.test(String(code)) || OUTAGE_MESSAGE.test(String(message)) || String(name).startsWith('KafkaJS');
}

/** False for an outage, and for what would fail any message: a read-only database, a missing table, right or key. */
export function mayBeCausedByMessage(error: unknown): boolean {
  const { code, type } = error as Described;
  if (REFUSED_BY_KAFKA.has(type)) return true;
  if (isOutage(error) || error instanceof MissingKeyError) return false;
  return !SQLSTATE.test(String(code)) || SQLSTATE_OF_DATA.test(String(code));
}
