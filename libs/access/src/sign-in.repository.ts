import { Database } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { LessThan, MoreThan } from 'typeorm';
import { SignIn } from './sign-in.entity.js';

@Injectable()
export class SignInRepository {
  constructor(private readonly database: Database) {}

  async create(signIn: SignIn): Promise<void> {
    await this.database.manager.insert(SignIn, signIn);
  }

  findValid(hash: string): Promise<SignIn | null> {
    return this.database.manager.findOneBy(SignIn, { hash, unused_link: false, expires_at: MoreThan(new Date()) });
  }

  /** Turns a link into a sign-in. Of any number of tries, one succeeds. */
  async useLink(linkHash: string, signIn: Pick<SignIn, 'hash' | 'expires_at'>): Promise<boolean> {
    const link = { hash: linkHash, unused_link: true, expires_at: MoreThan(new Date()) };
    const { affected } = await this.database.manager.update(SignIn, link, { ...signIn, unused_link: false });
    return affected === 1;
  }

  /** Replaces a sign-in with what `revise` gives, in one process at a time. Null ends it. */
  revise(hash: string, revise: (signIn: SignIn) => Promise<SignIn | null>): Promise<SignIn | null> {
    return this.database.transaction(async (tx) => {
      const stored = await tx.findOne(SignIn, { where: { hash }, lock: { mode: 'pessimistic_write' } });
      const revised = stored && (await revise(stored));
      await (revised ? tx.update(SignIn, { hash }, revised) : tx.delete(SignIn, { hash }));
      return revised;
    });
  }

  async end(hash: string): Promise<void> {
    await this.database.manager.delete(SignIn, { hash });
  }

  async forgetExpired(): Promise<void> {
    await this.database.manager.delete(SignIn, { expires_at: LessThan(new Date()) });
  }
}
