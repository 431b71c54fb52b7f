import { DEAD_TRACES, RAW_TRACES, type ResendResult, type Topic, TOPICS } from '@agentdrift/contracts';
import {
  Bus,
  Database,
  EnvelopeCodec,
  type ForeignMessage,
  Keyring,
  log,
  mayBeCausedByMessage,
  METRICS,
  type Piece,
} from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { Injectable } from '@nestjs/common';
import { SpanIntake } from '../otlp/span-intake.js';
import { ProducedMessages } from '../produced-messages.js';
import { DeadLetterRepository, type LetterScope, type NewDeadLetter } from './dead-letter.repository.js';

/** A larger message might not fit in an envelope. The database has it whatever its size. */
const LARGEST_REPUBLISHED_BYTES = 525_000;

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
    await this.store({ projectId, origin, sentAt, reason, headers, value });
  }

  /**
   * For a topic that only services write to. A message that claims to be theirs may be one that only a later release
   * can open, so it is kept. Any other is skipped.
   */
  async keepUnopened(messages: readonly ForeignMessage[]): Promise<void> {
    for (const message of messages) {
      if (message.problem !== undefined) await this.keep(null, message, message.problem);
      else log.warn({ origin: message.origin }, 'skipped a message that no service wrote');
    }
  }

  /** Keeps what a subscriber failed on. A service's item has been redacted, and is kept just as it is. */
  async setAside(topicName: string, piece: Piece, reason: string): Promise<void> {
    if (!('json' in piece)) {
      const owner = topicName === RAW_TRACES.name ? await this.produced.ownerOf(piece) : undefined;
      return this.keep(owner?.projectId ?? null, piece, reason);
    }
    const { projectId, sentAt } = piece.parcel;
    const value = Buffer.from(piece.json);
    if ((await this.privacy.of(projectId)).tombstones.coversMessage(value, sentAt)) return;
    await this.store({ projectId, origin: piece.origin, sentAt, reason, itemOf: topicName, headers: {}, value });
  }

  async resend(scope: LetterScope, ids: readonly string[]): Promise<ResendResult> {
    const result: ResendResult = { resent: 0, failed: [] };
    for (const id of new Set(ids)) {
      const reason = await this.resendOne(scope, id);
      if (reason === undefined) result.resent++;
      else result.failed.push({ id, reason });
    }
    return result;
  }

  /** Removes the letter if all of it could be used this time. Otherwise gives the reason. */
  private async resendOne(scope: LetterScope, id: string): Promise<string | undefined> {
    const stored = await this.letters.read(scope, id);
    if (!stored) return 'there is no such dead letter';
    const { value_base64, ...rest } = stored;
    if (value_base64 === '') return 'it is empty, was too large to keep, or the project stores no text';
    const letter = { ...rest, value: Buffer.from(value_base64, 'base64') };
    const reason = await this.takeIn(letter);
    if (reason === undefined) await this.letters.remove(scope, id);
    else await this.letters.store({ ...letter, reason });
    return reason;
  }

  private async store(letter: NewDeadLetter): Promise<void> {
    const { projectId, origin, reason, headers, value } = letter;
    log.warn({ origin, reason }, 'kept a message as a dead letter');
    await this.letters.store(letter);
    METRICS.deadLetters.inc();
    const fits = value.length + Buffer.byteLength(JSON.stringify(headers)) <= LARGEST_REPUBLISHED_BYTES;
    const message = fits ? { headers, value_base64: value.toString('base64') } : {};
    await this.bus.publish(DEAD_TRACES, projectId ?? 0, [{ origin, reason, ...message }]);
  }

  private async takeIn(letter: NewDeadLetter): Promise<string | undefined> {
    const { projectId, origin, sentAt, headers, value, itemOf } = letter;
    const ownTopic = TOPICS.find(({ name }) => name === itemOf);
    if (ownTopic) {
      // In local mode, publishing runs the subscriber that failed on it.
      return this.bus.publish(ownTopic, projectId!, [JSON.parse(value.toString()) as never]).then(
        () => undefined,
        (error: unknown) => (mayBeCausedByMessage(error) ? letter.reason : Promise.reject(error)),
      );
    }
    const topic = (TOPICS.find(({ name }) => origin.split('/')[0]!.endsWith(name)) ?? RAW_TRACES) as Topic<unknown>;
    const codec = new EnvelopeCodec(this.keyring, this.database);
    const { message } = await codec.decode(topic, { headers, value, timestamp: sentAt }, origin);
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
