import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { DataOwners } from './data-owner.js';
import { ErasureRepository } from './erasure/erasure.repository.js';
import { PrivacyRepository } from './privacy.repository.js';

/** Each project's redaction and retention rules, and the records of its erasures. */
@Module({
  imports: [DiscoveryModule],
  providers: [DataOwners, ErasureRepository, PrivacyRepository],
  exports: [DataOwners, ErasureRepository, PrivacyRepository],
})
export class PrivacyModule {}
