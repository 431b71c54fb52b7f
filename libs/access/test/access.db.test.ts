import { DAY_MS } from '@agentdrift/contracts';
import { Database } from '@agentdrift/platform';
import { startFeature } from '@agentdrift/testbed/feature';
import {
  AccessModule,
  ApiKeyRepository,
  AuditRepository,
  Authenticator,
  MemberRepository,
  ProjectRepository,
  SignIns,
} from '../src/index.js';

let feature;
beforeAll(async () => {
  feature = await startFeature([AccessModule]);
});
afterAll(() => feature.stop());

it('creates a project once, however many ask at the same time', async () => {
  const created = await Promise.all([1, 2, 3].map(() => feature.get(ProjectRepository).create('shop')));
  expect(created.filter(Boolean)).toEqual([
    { id: expect.any(Number), name: 'shop', traces_per_second: null, created_at: expect.any(Date) },
  ]);
});

it('honours a key in its own project, until it is revoked', async () => {
  const [keys, authenticator] = [feature.get(ApiKeyRepository), feature.get(Authenticator)];
  const { key, secret } = await keys.create({ project_id: 1, name: 'ci', role: 'ingest', expires_at: null });
  const headers = { authorization: `Bearer ${secret}` };
  expect(await authenticator.principal(headers)).toMatchObject({ project: { name: 'default' }, role: 'ingest' });
  await keys.revoke(1, key.id);
  await expect(authenticator.principal(headers)).rejects.toThrow('revoked');
});

it("replaces a member's role, gives it to their sign-in, and removes them only from their own project", async () => {
  const [members, signIns] = [feature.get(MemberRepository), feature.get(SignIns)];
  const ada = { kind: 'person', name: 'ada@example.com' };
  const { id, created_at } = await members.save(1, { ...ada, role: 'viewer' });
  expect(await members.save(1, { ...ada, role: 'admin' })).toMatchObject({ id, created_at, role: 'admin' });
  const { token } = await signIns.createLink(ada.name);
  const identity = await signIns.identify(await signIns.startByLink(token));
  expect(identity.memberships.get('default').role).toBe('admin');
  expect(await signIns.startByLink(token)).toBeUndefined();
  expect(await members.remove(2, id)).toBeNull();
  expect(await members.remove(1, id)).toMatchObject(ada);
  expect(await members.list(1)).toEqual([]);
});

describe('the audit log', () => {
  let log, database;
  const fields = { action: '', summary: '', target: {}, details: {}, confirmed: true };
  const add = (id, kind, actor) => log.add({ project: { id, name: 'p' }, kind, actor, ...fields });
  const actors = async (selection, beforeId?) => (await log.list(selection, 10, beforeId)).map(({ actor }) => actor);
  const age = (id) => database.query("UPDATE audit_entries SET at = now() - interval '2 days' WHERE id = $1", [id]);
  beforeEach(async () => {
    [log, database] = [feature.get(AuditRepository), feature.get(Database)];
    await database.query('TRUNCATE audit_entries');
  });

  it('is filtered by project, kind, actor and time, and paged by id', async () => {
    await age(await add(1, 'change', 'Ada'));
    const id = await add(1, 'text_read', 'Bob');
    await add(2, 'change', '100%');
    const yesterday = Date.now() - DAY_MS;
    expect(await log.list({ projectId: 1, kind: 'text_read' }, 10)).toEqual([
      { id, at: expect.any(String), project: 'p', actor: 'Bob', kind: 'text_read', ...fields },
    ]);
    expect([await actors({ actor: 'aD' }), await actors({ actor: '%' })]).toEqual([['Ada'], ['100%']]);
    expect([await actors({ to: yesterday }), await actors({ from: yesterday })]).toEqual([['Ada'], ['100%', 'Bob']]);
    expect(await actors({}, id)).toEqual(['Ada']);
  });

  it("is trimmed by age and by count, and reads push out neither changes nor another project's entries", async () => {
    await age(await add(1, 'change', 'old'));
    await add(1, 'change', 'change');
    await add(2, 'text_read', 'other project');
    for (const actor of ['first', 'second', 'third']) await add(1, 'text_read', actor);

    await log.trim(new Date(Date.now() - DAY_MS), 2);
    expect(await actors({})).toEqual(['third', 'second', 'other project', 'change']);
  });
});
