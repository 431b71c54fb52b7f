export { DataFolder } from './data-folder.js';
export { PrivatePostgres } from './private-postgres.js';
