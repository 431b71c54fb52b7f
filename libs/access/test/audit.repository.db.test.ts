import { DAY_MS } from '@agentdrift/contracts';
import { startLocalPostgres } from '@agentdrift/testbed';
import { Database } from '../../platform/src/database/database.js';
import { AuditRepository } from '../src/audit.repository.js';

describe('the audit log', () => {
  let postgres, database;
  beforeAll(async () => {
    postgres = await startLocalPostgres();
    database = await new Database(postgres.address).initialize();
    await database.migrate();
  });
  afterAll(async () => {
    await database.destroy();
    await postgres.stop();
  });

  it("is trimmed by age and by count, and reads push out neither changes nor another project's entries", async () => {
    const log = new AuditRepository(database);
    const add = (id, kind, actor) =>
      log.add({
        project: { id, name: 'p' },
        kind,
        actor,
        action: '',
        summary: '',
        target: {},
        details: {},
        confirmed: true,
      });
    const old = await add(1, 'change', 'old');
    await database.query("UPDATE audit_entries SET at = now() - interval '2 days' WHERE id = $1", [old]);
    await add(1, 'change', 'change');
    await add(2, 'text_read', 'other project');
    for (const actor of ['first', 'second', 'third']) await add(1, 'text_read', actor);

    await log.trim(new Date(Date.now() - DAY_MS), 2);
    expect((await log.list({}, 10)).map(({ actor }) => actor)).toEqual(['third', 'second', 'other project', 'change']);
  });
});
