import { HOUR_MS, MINUTE_MS, ROLES, SECOND_MS, SIGN_IN_ERRORS } from '@agentdrift/contracts';
import { Config, Keyring, Problem } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { accessCache } from './access-cache.js';
import { hashSecret, newSecret } from './api-key.repository.js';
import { type Confirmation, type Grant, IdentityProvider, ProviderUnavailable } from './identity-provider.js';
import type { Identity } from './identity.js';
import { MemberRepository } from './member.repository.js';
import type { SignIn } from './sign-in.entity.js';
import { SignInRepository } from './sign-in.repository.js';

const LINK_LIFETIME_MS = 15 * MINUTE_MS;
const OUTAGE_REMEMBERED_MS = 5 * SECOND_MS;
const GRANT = { projectId: 0, purpose: 'grant' };

const sealGrant = async (secret: string, grant: Grant): Promise<string> =>
  (await new Keyring([secret]).seal(GRANT, JSON.stringify(grant))).toString('base64');

const openGrant = async (secret: string, sealed: string): Promise<Grant> =>
  JSON.parse((await new Keyring([secret]).open(GRANT, Buffer.from(sealed, 'base64'))).toString()) as Grant;

const fromNow = (ms: number): Date => new Date(Date.now() + ms);

/** People's sign-ins, each known by the secret in its cookie. */
@Injectable()
export class SignIns {
  private readonly bySecret = accessCache((secret) => this.load(secret));
  private lastRecheck: Promise<unknown> = Promise.resolve();
  private providerDownUntil = 0;

  constructor(
    private readonly config: Config,
    private readonly stored: SignInRepository,
    private readonly members: MemberRepository,
    private readonly provider: IdentityProvider,
  ) {}

  get lifetimeMs(): number {
    return this.config.settings.AGENTDRIFT_SIGN_IN_HOURS * HOUR_MS;
  }

  identify(secret: string): Promise<Identity | undefined> {
    return this.bySecret.fetch(secret);
  }

  /** With no address, the link is for the installation administrator. */
  async createLink(email: string | undefined): Promise<{ token: string; expiresAt: Date }> {
    const [token, expiresAt] = [newSecret('adl'), fromNow(LINK_LIFETIME_MS)];
    await this.stored.create({
      hash: this.hash(token),
      via: 'link',
      unused_link: true,
      person: { name: email ?? 'Administrator', email: email ?? null, groups: [] },
      sealed_grant: null,
      checked_at: new Date(),
      expires_at: expiresAt,
    });
    return { token, expiresAt };
  }

  /** Gives the new sign-in's secret, unless the link is unknown, used or too old. */
  async startByLink(token: string): Promise<string | undefined> {
    const secret = newSecret('ads');
    const signIn = { hash: this.hash(secret), expires_at: fromNow(this.lifetimeMs) };
    return (await this.stored.useLink(this.hash(token), signIn)) ? secret : undefined;
  }

  /** Gives the new sign-in's secret. */
  async startByProvider({ person, grant }: Confirmation): Promise<string> {
    const secret = newSecret('ads');
    await this.stored.create({
      hash: this.hash(secret),
      via: 'oidc',
      unused_link: false,
      person,
      sealed_grant: await sealGrant(secret, grant),
      checked_at: new Date(),
      expires_at: fromNow(this.lifetimeMs),
    });
    return secret;
  }

  /** Gives who was signed in. It does not need the provider. */
  async end(secret: string): Promise<Identity | undefined> {
    const signIn = await this.stored.findValid(this.hash(secret));
    await this.stored.end(this.hash(secret));
    this.bySecret.delete(secret);
    return signIn ? this.identityOf(signIn) : undefined;
  }

  /** Makes a change of members count at once on this replica. */
  forgetRoles(): void {
    this.bySecret.clear();
  }

  /** The admin key is part of the hash, so replacing a leaked one also ends every sign-in and link. */
  private hash(secret: string): string {
    return hashSecret(`${this.config.settings.AGENTDRIFT_ADMIN_KEY} ${secret}`);
  }

  private async load(secret: string): Promise<Identity | null> {
    let signIn = await this.stored.findValid(this.hash(secret));
    if (signIn && this.isDue(signIn)) signIn = await this.recheckInTurn(secret);
    return signIn && this.identityOf(signIn);
  }

  /**
   * A refresh token may work only once, so a recheck locks its sign-in, and another replica then finds the work done.
   * The lock holds a connection, so rechecks go one at a time: a provider that hangs must not take the whole pool.
   */
  private recheckInTurn(secret: string): Promise<SignIn | null> {
    const recheck = this.lastRecheck.then(() =>
      this.stored.revise(this.hash(secret), (now) => this.recheck(secret, now)),
    );
    this.lastRecheck = recheck.catch(() => {});
    return recheck;
  }

  private isDue({ via, checked_at }: SignIn): boolean {
    const periodMs = this.config.settings.AGENTDRIFT_OIDC_RECHECK_SECONDS * SECOND_MS;
    return via === 'oidc' && Date.now() - checked_at.getTime() >= periodMs;
  }

  private async recheck(secret: string, signIn: SignIn): Promise<SignIn | null> {
    if (!this.isDue(signIn)) return signIn;
    if (!this.provider.configured) return null;
    if (Date.now() < this.providerDownUntil) throw new Problem(503, SIGN_IN_ERRORS.unavailable);
    const before = { person: signIn.person, grant: await openGrant(secret, signIn.sealed_grant!) };
    const now = await this.provider.recheck(before).catch((error: unknown) => {
      if (!(error instanceof ProviderUnavailable)) throw error;
      this.providerDownUntil = Date.now() + OUTAGE_REMEMBERED_MS;
      throw new Problem(503, SIGN_IN_ERRORS.unavailable);
    });
    if (!now) return null;
    const sealed_grant = await sealGrant(secret, now.grant);
    return Object.assign(signIn, { person: now.person, sealed_grant, checked_at: new Date() });
  }

  private async identityOf({ person, via, expires_at }: SignIn): Promise<Identity> {
    const { AGENTDRIFT_ADMIN_EMAILS, AGENTDRIFT_OIDC_ADMIN_GROUPS } = this.config.settings;
    const { name, email, groups, subject } = person;
    const lowestFirst = (await this.members.of(person)).sort((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role));
    const isNamedAdmin = email === null ? via === 'link' : AGENTDRIFT_ADMIN_EMAILS.includes(email);
    return {
      name,
      email,
      via,
      actor: via === 'link' ? `${email ?? 'administrator'} (by link)` : (email ?? `subject ${subject} (${name})`),
      installationAdmin: isNamedAdmin || groups.some((group) => AGENTDRIFT_OIDC_ADMIN_GROUPS.includes(group)),
      expiresAt: expires_at,
      memberships: new Map(lowestFirst.map((member) => [member.project.name, member])),
    };
  }
}
