import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LocalDeployment, removeFolder, runCli, scratchFolder } from '@agentdrift/testbed';
import { scrape } from '../support/metrics.js';
import { expectCaughtUp, expectEveryRunOnce, patiently } from './audit.js';
import { Load } from './load.js';

const DISK_MB = 160;
const canMount = process.platform === 'linux' && process.getuid() === 0;

describe('local mode, under load', () => {
  const disk = scratchFolder();
  const ballast = join(disk, 'ballast');
  let app, load;

  async function killPostgres() {
    const pid = parseInt(readFileSync(join(app.dataFolder, 'postgres/postmaster.pid'), 'utf8'));
    process.kill(pid, 'SIGKILL');
    await patiently(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'));
  }

  const expectEvaluation = (since = Date.now() / 1000) =>
    patiently(async () =>
      expect((await scrape(app))['agentdrift_task_done_timestamp_seconds{task="evaluation"}']).toBeGreaterThan(since),
    );

  const expectNoRoom = () =>
    expect(() => writeFileSync(ballast, Buffer.alloc(DISK_MB * 2 ** 20), { flag: 'a' })).toThrow('ENOSPC');

  async function fillDisk() {
    const before = load.refusals;
    // Postgres frees a little now and then, and has room left in the files that it has made.
    await patiently(() => {
      expectNoRoom();
      expect(load.refusals).toBeGreaterThan(before + 10);
    });
  }

  beforeAll(async () => {
    if (canMount) execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${DISK_MB}m`, 'none', disk]);
    app = await LocalDeployment.start({
      AGENTDRIFT_DATA_DIR: join(disk, 'data'),
      AGENTDRIFT_METRICS_PORT: '0',
      AGENTDRIFT_EVALUATION_SECONDS: '1',
    });
    load = new Load(app.adminKey, [app.port]);
    load.start();
  });

  afterAll(async () => {
    load?.abandon();
    await app?.dispose();
    if (canMount) execFileSync('umount', ['--lazy', disk]);
    removeFolder(disk);
  });

  it('recovers from kill -9 of its Postgres, while it is still connecting', async () => {
    await killPostgres();
    await expectCaughtUp(app, load);
    await expectEvaluation();
  });

  it('recovers from kill -9 of both itself and its Postgres', async () => {
    await app.halt('SIGKILL');
    await killPostgres();
    await app.start();
    await expectCaughtUp(app, load);
  });

  (canMount ? describe : describe.skip)('on a full disk (needs root, to mount one)', () => {
    afterEach(() => rmSync(ballast, { force: true }));

    it('refuses traces, and takes them again once there is room', async () => {
      await fillDisk();
      expect((await runCli(['doctor', '--data-dir', app.dataFolder])).stdout).toContain('Free some space');
      rmSync(ballast);
      await expectCaughtUp(app, load);
      await expectEvaluation();
    });

    it('starts or says why not, and goes on once there is room', async () => {
      await fillDisk();
      await app.halt('SIGKILL');
      await killPostgres();
      expectNoRoom();
      // Whether Postgres can start depends on what its recovery frees.
      const outcome = await app.start().then(() => 'started', String);
      expect(outcome).toMatch(/^started$|The disk is full/);
      rmSync(ballast);
      await app.start();
      await expectCaughtUp(app, load);
    });
  });

  it('has stored every acknowledged run once, with summaries that equal a recount', async () => {
    await expectEveryRunOnce(app, load);
  });
});
