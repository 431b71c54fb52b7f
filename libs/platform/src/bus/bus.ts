import type { ServiceName, Topic } from '@agentdrift/contracts';
import { Catch, type ExceptionFilter } from '@nestjs/common';
import { type CustomTransportStrategy, EventPattern, Server } from '@nestjs/microservices';
import { lastValueFrom, type Observable, throwError } from 'rxjs';
import { METRICS } from '../telemetry/metrics.js';

/** Items of one project that were published together. */
export interface Parcel<Item> {
  projectId: number;
  /** Unix milliseconds. */
  sentAt: number;
  items: readonly Item[];
}

/** A message that no service wrote, or one that cannot be opened. */
export interface ForeignMessage {
  /** Topic, partition and offset. */
  origin: string;
  sentAt: number;
  headers: Record<string, string>;
  value: Buffer;
  /** Set when its value is over the limit, and was left out. */
  tooLarge?: string;
  /** Set when it claims to be a service's message but is not a readable one. */
  problem?: string;
}

export interface Batch<Item> {
  parcels: Parcel<Item>[];
  foreign: ForeignMessage[];
}

/** How far a service is behind on a topic, in messages. */
export interface Lag {
  service: string;
  topic: string;
  unread: number;
  /** Of the unread, those past half of the topic's retention. */
  aging: number;
  /** Deleted before they were read. */
  lost: number;
}

/** For each partition of a topic, the offset after its last message, and after the last that a service has finished. */
export interface Offsets {
  written: number[];
  read: number[];
}

/**
 * Marks a controller method that takes a {@link Batch}. If it throws, the batch is delivered again. It must not change
 * the items: in local mode they are the publisher's own objects.
 */
export const Subscribe = <Item>(topic: Topic<Item>): MethodDecorator => EventPattern(topic.name) as MethodDecorator;

/** The parcels' items for each project, in order. */
export function itemsByProject<Item>(parcels: readonly Omit<Parcel<Item>, 'sentAt'>[]): Map<number, Item[]> {
  const byProject = new Map<number, Item[]>();
  for (const { projectId, items } of parcels) {
    const all = byProject.get(projectId);
    if (all) for (const item of items) all.push(item);
    else byProject.set(projectId, [...items]);
  }
  return byProject;
}

/** Lets a subscriber's error reach the transport as it is; Nest would log it and pass on a placeholder. */
@Catch()
export class PassOnErrors implements ExceptionFilter {
  catch(error: unknown): Observable<never> {
    return throwError(() => error);
  }
}

export type Publisher = Pick<Bus, 'publish'>;

/** Publishes to topics, and is the Nest transport that hands batches to their subscribers, at least once. */
export abstract class Bus extends Server implements CustomTransportStrategy {
  /** Resolves once the items are durable. If it rejects, some of them may be: publish them all again. */
  async publish<Item>(topic: Topic<Item>, projectId: number, items: readonly Item[]): Promise<void> {
    if (items.length === 0) return;
    await this.transmit(topic, projectId, items);
    METRICS.published.inc({ topic: topic.name }, items.length);
  }

  /** Stops publishing. `close` has stopped the subscribers before. */
  abstract disconnect(): Promise<void>;

  /** False while a subscriber is stuck, which only a restart fixes. */
  abstract get alive(): boolean;

  /** Rejects unless publishing and subscribing can work now. */
  abstract check(): Promise<void>;

  abstract lags(): Promise<Lag[]>;

  abstract offsets(service: ServiceName, topic: Topic<never>): Promise<Offsets>;

  protected abstract transmit<Item>(topic: Topic<Item>, projectId: number, items: readonly Item[]): Promise<void>;

  protected async deliver<Item>(topicName: string, batch: Batch<Item>): Promise<void> {
    const items = batch.parcels.reduce((sum, parcel) => sum + parcel.items.length, batch.foreign.length);
    // In local mode, a topic that is only for outside readers has no handler. The others are checked at the start.
    const result: unknown = await this.getHandlerByPattern(topicName)?.(batch);
    await lastValueFrom(this.transformToObservable(result), { defaultValue: undefined });
    METRICS.consumed.inc({ topic: topicName }, items);
  }

  on(): never {
    throw new Error('The bus has no events');
  }

  unwrap(): never {
    throw new Error('The bus does not expose its client');
  }
}
