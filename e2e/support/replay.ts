import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { isActiveReplay, replaySchema } from '@agentdrift/contracts';
import { eventually } from '@agentdrift/testbed';
import { untilJudged } from './traces.js';

export const usualAnswer = (number) => `Parcel ${number} left the depot this morning and arrives on Tuesday.`;
export const OTHER_ANSWER = 'Bananas ripen quickly inside warm paper bags, or beside some apples or pears.';

/** Runs of one model call each, as an SDK records them. `span` changes that call. */
export function recordedCalls(agent, from, count, span = {}) {
  return Array.from({ length: count }, (_, i) => {
    const [number, start] = [from + i, Date.now() - 600_000 + from + i];
    const messages = [
      { role: 'system', content: 'You track parcels.' },
      { role: 'user', content: `Where is parcel ${number}?` },
    ];
    const call = {
      type: 'llm',
      started_at: start,
      ended_at: start + 20_000,
      model: 'gpt-4o-mini',
      input_tokens: 20,
      output_tokens: 15,
      finish_reason: 'stop',
      request: { model: 'gpt-4o-mini', messages, max_tokens: 100, temperature: 0, stream: true },
      output: usualAnswer(number),
    };
    return { run_id: `${agent}-${number}`, agent, status: 'success', spans: [{ ...call, ...span }] };
  });
}

/** Texts are near when they share words. */
function embed(text) {
  const vector = Array(256).fill(0);
  for (const word of text.toLowerCase().match(/\w+/g)) vector[crc32(word) % vector.length]++;
  return vector;
}

function inDialect(path, { text = null, toolCalls, outputTokens = 15 }) {
  const usage = { input_tokens: 20, output_tokens: outputTokens };
  if (path === '/v1/messages')
    return { role: 'assistant', content: [{ type: 'text', text }], stop_reason: 'end_turn', usage };
  if (path === '/v1/responses') {
    const message = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
    return { object: 'response', status: 'completed', output: [message], usage };
  }
  if (path !== '/v1/chat/completions') return { answer: text };
  return {
    choices: [{ message: { role: 'assistant', content: text, tool_calls: toolCalls }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 20, completion_tokens: outputTokens },
  };
}

/**
 * A provider on loopback, with an account under /NAME for each agent. An account's `respond` may give a part of the
 * answer, or a `status` with `headers` and `body`, and may take its time.
 */
export async function startStandInProvider() {
  const accounts = new Map();
  const answer = async (request) => {
    const [, name, path] = /^\/([^/]+)(.*)$/.exec(request.url);
    const [account, body] = [accounts.get(name), await json(request)];
    const call = { path, body, headers: request.headers, at: Date.now() };
    if (path === '/v1/embeddings') {
      account.embedded.push(call);
      const data = body.input.map((text, index) => ({ index, embedding: embed(text) }));
      return account.embeddingsFailure ?? { body: { data, usage: { prompt_tokens: 10 } } };
    }
    call.number = Number(/parcel (\d+)/.exec(JSON.stringify(body))?.[1]);
    account.calls.push(call);
    const given = { text: usualAnswer(call.number), ...(await account.respond(call)) };
    return given.status ? given : { ...given, body: inDialect(path, given) };
  };
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    void answer(request).then(({ status = 200, headers, body = {} }) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body)),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  return {
    host,
    account(name) {
      accounts.set(name, { url: `http://${host}/${name}/v1`, calls: [], embedded: [], respond: () => ({}) });
      return accounts.get(name);
    },
    close: () => server.close().closeAllConnections(),
  };
}

/** An agent with sessions, whose target and embeddings model are its own account with the provider. */
export async function replayedAgent(app, provider, name, { sessions = 6, span, ...settings } = {}) {
  const account = provider.account(name);
  const save = (replay) => app.api('PATCH', `/agents/${name}/settings`, { replay });
  const endpoint = { base_url: account.url, api_key: `key-of-${name}` };
  expect((await save({ enabled: true, target: endpoint, embeddings: endpoint })).status).toBe(200);
  expect((await save(settings)).status).toBe(200);
  if (sessions > 0) await app.send(recordedCalls(name, 0, sessions, span));
  await eventually(async () => expect((await app.get(`/agents/${name}/sessions`)).sessions).toHaveLength(sessions));
  // A self-run is measured in its agent's environment, which the detector may create after the sessions are captured.
  await untilJudged(app, name, sessions);
  const start = async (body = {}) =>
    replaySchema.parse((await app.api('POST', `/agents/${name}/replays`, body)).body).id;
  const ended = (id) =>
    eventually(async () => {
      const replay = replaySchema.parse(await app.get(`/replays/${id}`));
      expect(isActiveReplay(replay.status)).toBe(false);
      return replay;
    });
  return Object.assign(account, {
    save,
    start,
    ended,
    replay: async (body) => ended(await start(body)),
    history: () => app.get(`/agents/${name}/replays`),
    /** Answers the first `answered` calls, and holds the rest until the function that it gives is called. */
    holdAfter(answered) {
      let release;
      const held = new Promise((resolve) => (release = resolve));
      account.respond = () => (account.calls.length > answered ? held : {});
      return release;
    },
  });
}
