/** The tables that belong to no feature. */
export const PLATFORM_TABLES = ['consumer_attempts', 'encryption_keys', 'migrations', 'outbox'];
