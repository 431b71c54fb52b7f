/** They hold nothing of a run, so erasures and a project's retention leave them alone. */
export const ACCESS_TABLES = ['api_keys', 'audit_entries', 'members', 'projects', 'sign_ins'];
