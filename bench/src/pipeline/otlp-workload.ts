import { randomBytes, randomFillSync } from 'node:crypto';
import protobuf, { type Writer } from 'protobufjs/minimal.js';
import {
  AGENT_MARK,
  agentNames,
  inRotation,
  type NextBody,
  offsetsOf,
  overwrite,
  randomSteps,
  type Shape,
  type Step,
} from './workload.js';

const TRACE_ID_MARK = Buffer.from('@'.repeat(16));
/** The high half of a time until a body is sent. The low half holds milliseconds into the run. */
const TIME_MARK = Buffer.from('~~~~');

const tag = (field: number, wireType: number): number => (field << 3) | wireType;

function nested(writer: Writer, field: number, write: () => void): void {
  writer.uint32(tag(field, 2)).fork();
  write();
  writer.ldelim();
}

function attributes(writer: Writer, field: number, values: Record<string, string | number>): void {
  for (const [key, value] of Object.entries(values)) {
    nested(writer, field, () => {
      writer.uint32(tag(1, 2)).string(key);
      nested(writer, 2, () =>
        typeof value === 'string' ? writer.uint32(tag(1, 2)).string(value) : writer.uint32(tag(3, 0)).int64(value),
      );
    });
  }
}

function stepAttributes({
  type,
  name,
  input,
  output,
  inputTokens,
  outputTokens,
}: Step): Record<string, string | number> {
  const text = { 'input.value': input, 'output.value': output };
  if (type === 'tool') return { 'openinference.span.kind': 'TOOL', 'tool.name': name, ...text };
  const usage = { 'llm.token_count.prompt': inputTokens, 'llm.token_count.completion': outputTokens };
  return { 'openinference.span.kind': 'LLM', 'llm.model_name': 'gpt-4o-mini', ...usage, ...text };
}

/** An agent span and, under it, all but one of the steps: eight spans, in the OpenInference dialect that peers read too. */
function writeTrace(writer: Writer, kilobytes: number): void {
  const [root, ...steps] = randomSteps(kilobytes) as [Step, ...Step[]];
  const rootId = randomBytes(8);
  const span = ({ name, startMs, endMs }: Step, values: Record<string, string | number>, isRoot: boolean): void =>
    nested(writer, 2, () => {
      writer.uint32(tag(1, 2)).bytes(TRACE_ID_MARK);
      writer.uint32(tag(2, 2)).bytes(isRoot ? rootId : randomBytes(8));
      if (!isRoot) writer.uint32(tag(4, 2)).bytes(rootId);
      writer.uint32(tag(5, 2)).string(name);
      writer.uint32(tag(7, 1)).fixed32(startMs).fixed32(TIME_MARK.readUInt32LE());
      writer.uint32(tag(8, 1)).fixed32(endMs).fixed32(TIME_MARK.readUInt32LE());
      attributes(writer, 9, values);
    });
  for (const step of steps) span(step, stepAttributes(step), false);
  const agent = {
    'openinference.span.kind': 'AGENT',
    'agent.name': AGENT_MARK,
    'input.value': root.input,
    'output.value': root.output,
  };
  span({ ...root, name: 'run', endMs: steps.at(-1)!.endMs }, agent, true);
}

function exportRequest({ kilobytes, batch }: Shape): Buffer {
  const writer = protobuf.Writer.create();
  nested(writer, 1, () => {
    nested(writer, 1, () => attributes(writer, 1, { 'service.name': 'bench' }));
    nested(writer, 2, () => {
      for (let trace = 0; trace < batch; trace++) writeTrace(writer, kilobytes);
    });
  });
  return Buffer.from(writer.finish());
}

/** OTLP protobuf requests of whole traces, with new trace and span ids each time. */
export function otlpBodies(shape: Shape): NextBody {
  const choices = agentNames(shape.agents);
  return inRotation(shape.batch, () => {
    const body = exportRequest(shape);
    const [traceIds, names] = [offsetsOf(body, TRACE_ID_MARK), offsetsOf(body, AGENT_MARK)];
    const times = offsetsOf(body, TIME_MARK).map((at) => ({ at: at - 4, ms: body.readUInt32LE(at - 4) }));
    const spansPerTrace = traceIds.length / shape.batch;
    const fresh = Buffer.alloc(16 * shape.batch + 4);
    return () => {
      const start = BigInt(Date.now() - 10_000) * 1_000_000n;
      const [high, low] = [Number(start >> 32n), Number(BigInt.asUintN(32, start))];
      const mask = randomFillSync(fresh).readInt32LE(16 * shape.batch);
      traceIds.forEach((at, span) => {
        const trace = Math.floor(span / spansPerTrace);
        for (let i = 0; i < 16; i++) body[at + i] = fresh[16 * trace + i]!;
        const isRoot = (span + 1) % spansPerTrace === 0;
        for (const id of isRoot ? [at + 18] : [at + 18, at + 28]) body.writeInt32LE(body.readInt32LE(id) ^ mask, id);
      });
      for (const { at, ms } of times) {
        const nanos = low + ms * 1e6;
        body.writeUInt32LE(high + Math.floor(nanos / 2 ** 32), body.writeUInt32LE(nanos >>> 0, at));
      }
      for (const at of names) overwrite(body, at, choices[Math.floor(Math.random() * shape.agents)]!);
      return body;
    };
  });
}
