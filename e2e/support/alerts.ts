import { Daemon, eventually, freePort, isInstalled, removeFolder, scratchFolder } from '@agentdrift/testbed';
import { writeFileSync } from 'node:fs';
import { agentPath, supportRuns, untilJudged } from './traces.js';

export const LOOPING = { loops: 3, versions: { prompt_version: '2' } };

/** Calls the API, and gives the body of an answer that has to be a success. */
export async function succeed(app, method, path, body) {
  const answer = await app.api(method, path, body);
  if (answer.status >= 300) throw new Error(`${method} ${path} answered ${JSON.stringify(answer.body)}`);
  return answer.body;
}

/** An agent with a baseline, whose model and tool no other agent shares unless it is of the same `family`. */
export async function calmAgent(app, name, settings = {}, { family = name, environment } = {}) {
  const startMs = Date.now() - 30 * 60_000;
  const own = (span) => ({ ...span, ...(span.model ? { model: `model of ${family}` } : { name: `search ${family}` }) });
  let sent = 0;
  const send = async (count, options = {}, change = (run) => run) => {
    const runs = supportRuns(name, sent, count, {
      startMs,
      ...options,
      versions: { ...options.versions, environment },
    });
    await app.send(runs.map((run) => change({ ...run, spans: run.spans.map(own) })));
    return (await untilJudged(app, name, (sent += count))).status;
  };
  const save = (patch) => succeed(app, 'PATCH', `${agentPath(name)}/settings`, patch);
  await save(settings);
  expect(await send(200)).toBe('stable');
  return { send, save, drift: async () => expect(await send(60, LOOPING)).toBe('drift') };
}

/** Waits until `read` gives a list that matches, and gives that list. */
export const expectSoon = (read, expected) =>
  eventually(async () => {
    const found = await read();
    expect(found).toMatchObject(expected);
    return found;
  });

const alertmanagerProgram = ['prometheus-alertmanager', 'alertmanager'].find(isInstalled);

/** `describe`, or a skip with the reason where Alertmanager is not installed. CI may not skip it. */
export const describeWithAlertmanager = (title, body) =>
  alertmanagerProgram || process.env.CI === 'true'
    ? describe(title, body)
    : describe.skip(`${title} (needs prometheus-alertmanager or alertmanager on the PATH)`, body);

export async function startAlertmanager() {
  if (!alertmanagerProgram) throw new Error('Install prometheus-alertmanager, or put alertmanager on the PATH');
  const [port, folder] = [await freePort(), scratchFolder()];
  writeFileSync(`${folder}/config.yml`, 'route: {receiver: nobody}\nreceivers: [{name: nobody}]\n');
  const options = [`--config.file=${folder}/config.yml`, `--storage.path=${folder}`, '--cluster.listen-address='];
  const daemon = await new Daemon(
    [alertmanagerProgram, ...options, `--web.listen-address=127.0.0.1:${port}`],
    port,
  ).start();
  const url = `http://127.0.0.1:${port}`;
  return {
    url,
    firing: async () => (await fetch(`${url}/api/v2/alerts`)).json(),
    restart: () => daemon.stop('SIGKILL').then(() => daemon.start()),
    stop: () => daemon.stop('SIGKILL').then(() => removeFolder(folder)),
  };
}
