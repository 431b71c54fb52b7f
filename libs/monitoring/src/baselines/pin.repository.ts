import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { Pin } from './pin.entity.js';

@Injectable()
export class PinRepository {
  constructor(private readonly database: Database) {}

  find(environmentId: number, tx: Transaction = this.database.manager): Promise<Readonly<Pin> | null> {
    return tx.findOneBy(Pin, { environment_id: environmentId });
  }

  async save(tx: Transaction, pin: Pin): Promise<void> {
    await tx.upsert(Pin, pin as object, ['environment_id']);
  }

  /** Gives whether there was one. */
  async remove(tx: Transaction, environmentId: number): Promise<boolean> {
    return (await tx.delete(Pin, { environment_id: environmentId })).affected === 1;
  }
}
