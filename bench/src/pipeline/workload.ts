import { randomBytes, randomInt } from 'node:crypto';
import type { Trace } from '@agentdrift/contracts';
import { retimed } from './recorded.js';

export interface Shape {
  /** About how large one trace is as JSON. */
  kilobytes: number;
  batch: number;
  agents: number;
  /** Real traces to send in place of generated ones. */
  recorded?: Trace[];
}

export const USUAL_SHAPE: Shape = { kilobytes: 2, batch: 100, agents: 100 };

/** Writes a request's body in a buffer that it reuses, so that the sender leaves the processor to the server. */
export type NextBody = () => Buffer;

export const SPANS_PER_TRACE = 8;
const FRAME_BYTES = 1830;
const TOOLS = ['search', 'fetch_page', 'lookup_order', 'calculator', 'send_reply', 'read_file'];
const WORDS =
  'the order was sent on time but customer asked for a refund because parcel arrived late and invoice total differs from what we agreed please check account history before you answer'.split(
    ' ',
  );

/** Stands for a second of the run, by its last digit, until a body is sent. */
const SECOND_MARK = '1999-12-31T00:00:0';
const ID_MARK = '@'.repeat(12);
export const AGENT_MARK = 'agent-#####';
const RUN_MS = 9999;

export function prose(chars: number): string {
  let text = '';
  while (text.length < chars) text += `${randomInt(8) === 0 ? randomInt(10_000) : WORDS[randomInt(WORDS.length)]} `;
  return text.slice(0, chars);
}

export interface Step {
  type: 'llm' | 'tool';
  name: string;
  startMs: number;
  endMs: number;
  input: string;
  output: string;
  inputTokens: number;
  outputTokens: number;
}

/** Model and tool calls in turn, within ten seconds. */
export function randomSteps(kilobytes: number): Step[] {
  const chars = Math.floor(Math.max(0, kilobytes * 1024 - FRAME_BYTES) / (2 * SPANS_PER_TRACE));
  let clock = randomInt(1000);
  return Array.from({ length: SPANS_PER_TRACE }, (_, at) => ({
    type: at % 2 === 0 ? 'tool' : 'llm',
    name: at % 2 === 0 ? TOOLS[randomInt(TOOLS.length)]! : 'chat',
    startMs: clock,
    endMs: (clock += randomInt(100, 1100)),
    input: prose(chars),
    output: prose(chars),
    inputTokens: randomInt(500, 4000),
    outputTokens: randomInt(20, 400),
  }));
}

const timeAt = (ms: number): string => `${SECOND_MARK}${(ms / 1000).toFixed(3)}Z`;

function randomTrace(kilobytes: number): object {
  const steps = randomSteps(kilobytes);
  return {
    status: 'success',
    started_at: timeAt(steps[0]!.startMs),
    ended_at: timeAt(steps.at(-1)!.endMs),
    versions: { prompt_version: '7', agent_version: `1.4.${randomInt(2, 4)}` },
    metadata: { tenant: `tenant-${randomInt(20)}` },
    spans: steps.map(({ type, name, startMs, endMs, input, output, inputTokens, outputTokens }, at) => ({
      span_id: `s${at}`,
      type,
      name,
      status: 'success',
      started_at: timeAt(startMs),
      ended_at: timeAt(endMs),
      ...(type === 'llm' && { model: 'gpt-4o-mini', input_tokens: inputTokens, output_tokens: outputTokens }),
      ...(input && { input, output }),
    })),
  };
}

export function offsetsOf(body: Buffer, mark: string | Buffer): number[] {
  const offsets: number[] = [];
  for (let at = body.indexOf(mark); at >= 0; at = body.indexOf(mark, at + mark.length)) offsets.push(at);
  return offsets;
}

export function overwrite(body: Buffer, at: number, bytes: Buffer): void {
  for (let i = 0; i < bytes.length; i++) body[at + i] = bytes[i]!;
}

export const agentName = (number: number): string => `agent-${String(number).padStart(5, '0')}`;

export const agentNames = (agents: number): Buffer[] =>
  Array.from({ length: agents }, (_, number) => Buffer.from(agentName(number)));

/** Each call takes the next of a number of prepared bodies, about 2,000 traces in all. */
export function inRotation(batch: number, prepare: () => NextBody): NextBody {
  const bodies = Array.from({ length: Math.ceil(2000 / batch) }, prepare);
  let next = 0;
  return () => bodies[next++ % bodies.length]!();
}

/**
 * Requests in the wire format. Every run has a new id that sorts at random, an agent picked at random, and times that
 * end about `clock()`.
 */
export function wireBodies({ kilobytes, batch, agents, recorded }: Shape, clock: () => number = Date.now): NextBody {
  const choices = agentNames(agents);
  const nextTrace = (): object => {
    const marks = { run_id: `${ID_MARK}${randomBytes(12).toString('hex')}`, agent: AGENT_MARK };
    const trace = recorded ? retimed(recorded[randomInt(recorded.length)]!, RUN_MS, timeAt) : randomTrace(kilobytes);
    return { ...marks, ...trace, ...marks };
  };
  return inRotation(batch, () => {
    const body = Buffer.from(JSON.stringify({ traces: Array.from({ length: batch }, nextTrace) }));
    const [ids, names] = [offsetsOf(body, ID_MARK), offsetsOf(body, AGENT_MARK)];
    const times = offsetsOf(body, SECOND_MARK).map((at) => ({ at, second: body[at + SECOND_MARK.length]! - 48 }));
    return () => {
      const start = clock() - 10_000;
      const seconds = Array.from({ length: 10 }, (_, second) =>
        Buffer.from(new Date(start + 1000 * second).toISOString().slice(0, 19)),
      );
      const fresh = Buffer.from(randomBytes((batch * ID_MARK.length) / 2).toString('hex'));
      for (const { at, second } of times) overwrite(body, at, seconds[second]!);
      ids.forEach((at, i) => fresh.copy(body, at, i * ID_MARK.length, (i + 1) * ID_MARK.length));
      for (const at of names) overwrite(body, at, choices[Math.floor(Math.random() * agents)]!);
      return body;
    };
  });
}
