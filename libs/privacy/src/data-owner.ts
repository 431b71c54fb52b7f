import type { Drain, SealedColumns, Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import type { Erasure } from './erasure/erasure.repository.js';
import type { ErasureStage, StageBatch, TextUpgradeStage } from './stages.js';

/** What arrived before these times has outlived its project's `fingerprint_days` and `summary_days`. */
export interface HistoryCutoffs {
  runs: Date;
  summaries: Date;
}

/** A feature's part in erasure, retention and key rotation. Mark the provider that implements it with `@OwnsData()`. */
export interface DataOwner {
  /** Every table in the database has exactly one owner. */
  readonly tables: readonly string[];
  /** What a key rotation has to encrypt again. */
  readonly sealedColumns?: SealedColumns;

  /** The stages of an erasure that this feature carries out. No two features have the same one. */
  readonly erasureStages?: Partial<Record<ErasureStage, StageBatch<Erasure>>>;
  /** Deletes what is kept under the ids of runs that the transaction erases. */
  eraseRuns?(tx: Transaction, projectId: number, runIds: readonly string[]): Promise<void>;
  /** Runs in the transaction that then deletes the agent, and with it every row that refers to the agent. */
  beforeErasingAgent?(tx: Transaction, projectId: number, agentId: number): Promise<void>;
  /** Deletes a batch of what is left of a project once its agents are gone, and says whether more may be left. */
  eraseProject?(projectId: number): Promise<boolean>;

  /** Deletes the text that has outlived its project's `trace_days`. */
  expireText?(projectId: number, before: Date, drain: Drain): Promise<void>;
  expireHistory?(projectId: number, before: HistoryCutoffs, drain: Drain): Promise<void>;
  /** Deletes what has a fixed lifetime, whatever its project's settings. */
  expireRecords?(drain: Drain): Promise<void>;
  /** Runs once every feature has expired its history, to delete what nothing refers to any more. */
  removeUnused?(projectId: number, createdBefore: Date, drain: Drain): Promise<void>;
  /** Those of the environments that retention must keep, though they have no runs. */
  environmentsInUse?(tx: Transaction, environmentIds: readonly number[]): Promise<number[]>;
  /** Those of the agents that retention must keep, though they have no environments. */
  agentsInUse?(tx: Transaction, agentIds: readonly number[]): Promise<number[]>;

  /** The stages of `TextUpgrade` that this feature carries out, given a project's id. */
  readonly textUpgradeStages?: Partial<Record<TextUpgradeStage, StageBatch<number>>>;
}

export const OwnsData = DiscoveryService.createDecorator<void>();

/** The owners among the features that this process has loaded. */
@Injectable()
export class DataOwners {
  constructor(private readonly discovery: DiscoveryService) {}

  get all(): DataOwner[] {
    return this.discovery.getProviders({ metadataKey: OwnsData.KEY }).map(({ instance }) => instance as DataOwner);
  }

  get sealedColumns(): SealedColumns {
    return Object.fromEntries(this.all.flatMap(({ sealedColumns = {} }) => Object.entries(sealedColumns)));
  }

  erasureStage(stage: ErasureStage): StageBatch<Erasure> | undefined {
    return this.all.map(({ erasureStages }) => erasureStages?.[stage]).find(Boolean);
  }

  textUpgradeStage(stage: TextUpgradeStage): StageBatch<number> | undefined {
    return this.all.map(({ textUpgradeStages }) => textUpgradeStages?.[stage]).find(Boolean);
  }
}
