import { showDiskUse } from './disk-use.js';
import { timeRedaction } from './redaction.js';

timeRedaction();
if (!process.argv.includes('--redaction-only')) await showDiskUse();
