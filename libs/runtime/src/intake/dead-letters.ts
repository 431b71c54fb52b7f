import { DEAD_TRACES, OTLP_SPANS, RAW_TRACES, type Topic } from '@agentdrift/contracts';
import {
  Database,
  type DeadLetter,
  DeadLetterRepository,
  Keyring,
  type LetterScope,
  PrivacyRepository,
} from '@agentdrift/store';
import { Injectable } from '@nestjs/common';
import type { KafkaMessage } from 'kafkajs';
import { Bus, type ForeignMessage } from '../bus/bus.js';
import { EnvelopeCodec } from '../bus/envelope.js';
import { log } from '../log.js';
import { METRICS } from '../operations/metrics.js';
import { ProducedMessages } from './produced-messages.js';
import { SpanIntake } from './span-intake.js';

/** A larger message might not fit in an envelope. The database has it whatever its size. */
const LARGEST_REPUBLISHED_CHARS = 700_000;

/** Keeps the messages that could not be used, and takes them in again on request. */
@Injectable()
export class DeadLetters {
  constructor(
    private readonly letters: DeadLetterRepository,
    private readonly produced: ProducedMessages,
    private readonly spans: SpanIntake,
    private readonly privacy: PrivacyRepository,
    private readonly keyring: Keyring,
    private readonly database: Database,
    private readonly bus: Bus,
  ) {}

  /** A message of no known project gets the default redaction. One that names something erased is dropped. */
  async keep(projectId: number | null, message: ForeignMessage, reason: string): Promise<void> {
    const { origin, sentAt } = message;
    const { redactor, tombstones } = await this.privacy.of(projectId ?? 0);
    if (tombstones.coversMessage(message.value, sentAt)) return;
    const { headers, value } = redactor.message(message.value, message.headers);
    const body = { headers, value_base64: value.toString('base64') };
    log.warn({ origin, reason }, 'kept a message as a dead letter');
    await this.letters.store({ projectId, origin, sentAt, reason, ...body });
    METRICS.deadLetters.inc();
    const fits = Buffer.byteLength(JSON.stringify(body)) <= LARGEST_REPUBLISHED_CHARS;
    await this.bus.publish(DEAD_TRACES, projectId ?? 0, [{ origin, reason, ...(fits && body) }]);
  }

  /** Removes the letter if all of it could be used this time. Otherwise gives the reason. */
  async resend(scope: LetterScope, id: string): Promise<string | undefined> {
    const letter = await this.letters.read(scope, id);
    if (!letter) return 'there is no such dead letter';
    if (letter.value_base64 === '') return 'it is empty, or the project stores no text';
    const reason = await this.takeIn(letter);
    if (reason === undefined) await this.letters.remove(scope, id);
    else await this.letters.store({ ...letter, reason });
    return reason;
  }

  private async takeIn({ projectId, origin, sentAt, headers, value_base64 }: DeadLetter): Promise<string | undefined> {
    const topic = (origin.split('/')[0]!.endsWith(OTLP_SPANS.name) ? OTLP_SPANS : RAW_TRACES) as Topic<unknown>;
    const value = Buffer.from(value_base64, 'base64');
    const fetched = { headers, value, timestamp: String(sentAt) } as KafkaMessage;
    const message = await new EnvelopeCodec(this.keyring, this.database).decode(topic, fetched, origin);
    if ('items' in message) {
      await this.bus.publish(topic, message.projectId, message.items);
      return undefined;
    }
    const produced = await (projectId === null ? this.produced.read(message) : this.produced.readFor(projectId, value));
    if (produced.projectId !== null) {
      await this.bus.publish(RAW_TRACES, produced.projectId, produced.traces);
      await this.spans.accept(produced.projectId, produced);
    }
    return produced.problem;
  }
}
