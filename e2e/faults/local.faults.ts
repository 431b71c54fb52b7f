import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LocalDeployment, removeFolder, runCli, scratchFolder } from '@agentdrift/testbed';
import { expectCaughtUp, expectEveryRunOnce, patiently } from './audit.js';
import { Load } from './load.js';

const DISK_MB = 160;
const canMount = process.platform === 'linux' && process.getuid() === 0;

describe('local mode, under load', () => {
  const disk = scratchFolder();
  const ballast = join(disk, 'ballast');
  let app, load;
  const killPostgres = () =>
    process.kill(parseInt(readFileSync(join(app.dataFolder, 'postgres/postmaster.pid'), 'utf8')), 'SIGKILL');

  async function fillDisk() {
    const before = load.refusals;
    // Postgres frees a little now and then, and has room left in the files that it has made.
    await patiently(() => {
      expect(() => writeFileSync(ballast, Buffer.alloc(DISK_MB * 2 ** 20), { flag: 'a' })).toThrow('ENOSPC');
      expect(load.refusals).toBeGreaterThan(before + 10);
    });
  }

  beforeAll(async () => {
    if (canMount) execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${DISK_MB}m`, 'none', disk]);
    app = await LocalDeployment.start({ AGENTDRIFT_DATA_DIR: join(disk, 'data') });
    load = new Load(app.adminKey, [app.port]);
    load.start();
    await expectCaughtUp(app, load);
  });

  afterAll(async () => {
    load?.abandon();
    await app?.dispose();
    if (canMount) execFileSync('umount', ['--lazy', disk]);
    removeFolder(disk);
  });

  it('recovers from kill -9 of its Postgres', async () => {
    killPostgres();
    await expectCaughtUp(app, load);
  });

  it('recovers from kill -9 of both itself and its Postgres', async () => {
    await app.halt('SIGKILL');
    killPostgres();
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
    });

    it('says why it cannot start, and starts once there is room', async () => {
      await fillDisk();
      await app.halt('SIGKILL');
      killPostgres();
      const refused = await runCli(['serve', '--port', String(app.port), '--data-dir', app.dataFolder]);
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/disk is full/) });
      rmSync(ballast);
      await app.start();
      await expectCaughtUp(app, load);
    });
  });

  it('has stored every acknowledged run once, with summaries that equal a recount', async () => {
    await expectEveryRunOnce(app, load);
  });
});
