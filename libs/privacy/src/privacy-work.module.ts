import { Module } from '@nestjs/common';
import { ErasureWorker } from './erasure/erasure-worker.js';
import { KeyRotation } from './key-rotation.js';
import { FoundationData, PrivacyData } from './privacy-data.js';
import { PrivacyModule } from './privacy.module.js';
import { Retention } from './retention.js';
import { TextUpgrade } from './text-upgrade.js';

/** Drives erasure, retention and key rotation. The service that loads it has to load every feature's `DataOwner` too. */
@Module({
  imports: [PrivacyModule],
  providers: [ErasureWorker, FoundationData, KeyRotation, PrivacyData, Retention, TextUpgrade],
  exports: [KeyRotation],
})
export class PrivacyWorkModule {}
