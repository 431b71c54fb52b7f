import { createHmac } from 'node:crypto';
import { type Hash, isHash } from '@agentdrift/contracts';
import { storableName } from '@agentdrift/traces';

/** HMAC-SHA-256, cut to 96 bits. A hash is given back as it is, so an export can be sent again. */
export const keyedHash =
  (key: Buffer): Hash =>
  (text) =>
    isHash(text) ? text : `[hash:${createHmac('sha256', key).update(storableName(text)).digest('hex').slice(0, 24)}]`;
