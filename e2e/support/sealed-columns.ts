import { SEALED as alerting } from '../../libs/alerting/src/privacy/sealed-columns.js';
import { SEALED as intake } from '../../libs/intake/src/privacy/sealed-columns.js';
import { SEALED as monitoring } from '../../libs/monitoring/src/privacy/sealed-columns.js';
import { SEALED as privacy } from '../../libs/privacy/src/sealed-columns.js';
import { SEALED as replay } from '../../libs/replay/src/privacy/sealed-columns.js';
import { SEALED as runs } from '../../libs/runs/src/privacy/sealed-columns.js';

/** Every feature's encrypted columns. */
export const SEALED = { ...runs, ...monitoring, ...intake, ...alerting, ...replay, ...privacy };

/** The other `bytea` columns, which hold no text and no secret. */
export const UNSEALED_COLUMNS = ['watches.state', 'erased_traces.digest'];
