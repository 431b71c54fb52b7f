import { Module } from '@nestjs/common';
import { AccessSweep } from './access-sweep.js';
import { AccessModule } from './access.module.js';

/** Deletes expired sign-ins and audit entries. */
@Module({
  imports: [AccessModule],
  providers: [AccessSweep],
})
export class AccessSweepModule {}
