import { Module } from '@nestjs/common';
import { ErasureRepository } from './erasure.repository.js';
import { KeyRotation } from './key-rotation.js';
import { PrivacyRepository } from './privacy.repository.js';

/** Each project's redaction and retention rules, its erasures, and the rotation of keys. */
@Module({
  providers: [ErasureRepository, KeyRotation, PrivacyRepository],
  exports: [ErasureRepository, KeyRotation, PrivacyRepository],
})
export class PrivacyModule {}
