import { Core1798761600000 } from './migrations/1798761600000-core.js';
import { Intake1798761700000 } from './migrations/1798761700000-intake.js';
import { Alerts1798761800000 } from './migrations/1798761800000-alerts.js';
import { Replay1798761900000 } from './migrations/1798761900000-replay.js';
import { Access1798762000000 } from './migrations/1798762000000-access.js';
import { Privacy1798762100000 } from './migrations/1798762100000-privacy.js';
import { IntakeExpiry1798762200000 } from './migrations/1798762200000-intake-expiry.js';
import { FailedRuns1798762300000 } from './migrations/1798762300000-failed-runs.js';
import { StopEarlierReplicas1798790000000 } from './migrations/1798790000000-stop-earlier-replicas.js';
import { PersonalText1798800000000 } from './migrations/1798800000000-personal-text.js';
import { RunSegments1798810000000 } from './migrations/1798810000000-run-segments.js';
import { Pipeline1798820000000 } from './migrations/1798820000000-pipeline.js';
import { DeliverySafeguards1798830000000 } from './migrations/1798830000000-delivery-safeguards.js';
import { ReleaseBudgets1798830100000 } from './migrations/1798830100000-release-budgets.js';
import { ArchivedEnvironments1798830200000 } from './migrations/1798830200000-archived-environments.js';
import { ConsumerAttempts1798840000000 } from './migrations/1798840000000-consumer-attempts.js';
import { TypedRuns1798850000000 } from './migrations/1798850000000-typed-runs.js';
import { SelfRunMeasurements1799070000000 } from './migrations/1799070000000-self-run-measurements.js';

// prettier-ignore
export const MIGRATIONS = [
  Core1798761600000,
  Intake1798761700000,
  Alerts1798761800000,
  Replay1798761900000,
  Access1798762000000,
  Privacy1798762100000,
  IntakeExpiry1798762200000,
  FailedRuns1798762300000,
  StopEarlierReplicas1798790000000,
  PersonalText1798800000000,
  RunSegments1798810000000,
  Pipeline1798820000000,
  DeliverySafeguards1798830000000,
  ReleaseBudgets1798830100000,
  ArchivedEnvironments1798830200000,
  ConsumerAttempts1798840000000,
  TypedRuns1798850000000,
  SelfRunMeasurements1799070000000,
];
