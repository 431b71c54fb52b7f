import { emailSchema, nameSchema } from '@agentdrift/contracts';
import { Config, log, proxiedFetch } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import * as oidc from 'openid-client';
import type { Person } from './sign-in.entity.js';

export const CALLBACK_PATH = '/api/v1/auth/oidc/callback';
const TIMEOUT_SECONDS = 5;

/** What lets the provider be asked about a person again. */
export interface Grant {
  accessToken: string;
  refreshToken?: string;
}

export interface Confirmation {
  person: Person;
  grant: Grant;
}

/** The secrets that tie the provider's answer to the browser that asked. */
export interface Challenge {
  expectedState: string;
  expectedNonce: string;
  pkceCodeVerifier: string;
}

type Claims = Record<string, unknown> & { sub: string };

/** The provider could not be asked, which says nothing about the person. */
export class ProviderUnavailable extends Error {}

/** A refusal names a person or a token, while an outage is a network error, a timeout, a 429 or a 5xx. */
function isOutage(error: unknown): boolean {
  const { status, cause, code } = error as { status?: number; cause?: { status?: number }; code?: string };
  const answered = status ?? cause?.status ?? 0;
  return error instanceof TypeError || code === 'OAUTH_TIMEOUT' || answered === 429 || answered >= 500;
}

function logFailure(error: unknown): void {
  const { message, error: code, cause } = error as Error & { error?: string };
  const reason = code ?? (cause instanceof Error ? `${message}: ${cause.message}` : message);
  log.warn({ reason }, 'the identity provider did not confirm a sign-in');
}

/** The OpenID Connect provider: the authorization code flow, with PKCE. */
@Injectable()
export class IdentityProvider {
  private discovered: oidc.Configuration | undefined;

  constructor(private readonly config: Config) {}

  get configured(): boolean {
    return this.config.settings.AGENTDRIFT_OIDC_ISSUER !== undefined;
  }

  /** Where to send a browser, and what to check when it comes back. */
  async begin(): Promise<{ url: string; challenge: Challenge }> {
    const provider = await this.discover();
    const challenge = {
      expectedState: oidc.randomState(),
      expectedNonce: oidc.randomNonce(),
      pkceCodeVerifier: oidc.randomPKCECodeVerifier(),
    };
    const offered = provider.serverMetadata().scopes_supported ?? [];
    const scopes = this.config.settings.AGENTDRIFT_OIDC_SCOPES ?? [
      'email',
      'profile',
      ...['groups', 'offline_access'].filter((scope) => offered.includes(scope)),
    ];
    const url = oidc.buildAuthorizationUrl(provider, {
      redirect_uri: this.config.publicUrl + CALLBACK_PATH,
      scope: [...new Set(['openid', ...scopes])].join(' '),
      state: challenge.expectedState,
      nonce: challenge.expectedNonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(challenge.pkceCodeVerifier),
      code_challenge_method: 'S256',
    });
    return { url: url.href, challenge };
  }

  /** `search` is the query that the browser came back with. Gives undefined if the provider refuses. */
  finish(search: string, challenge: Challenge): Promise<Confirmation | undefined> {
    return this.ask(async (provider) => {
      const callback = new URL(this.config.publicUrl + CALLBACK_PATH + search);
      const tokens = await oidc.authorizationCodeGrant(provider, callback, challenge);
      const grant = { accessToken: tokens.access_token, refreshToken: tokens.refresh_token };
      return { person: this.person(await this.withUserInfo(provider, tokens.claims()!, grant)), grant };
    });
  }

  /** The person as the provider now knows them. Gives undefined if they have to sign in again. */
  recheck({ person, grant }: Confirmation): Promise<Confirmation | undefined> {
    return this.ask(async (provider) => {
      const tokens = grant.refreshToken ? await oidc.refreshTokenGrant(provider, grant.refreshToken) : undefined;
      const renewed = {
        accessToken: tokens?.access_token ?? grant.accessToken,
        refreshToken: tokens?.refresh_token ?? grant.refreshToken,
      };
      const fresh = tokens?.claims();
      if (!fresh && !provider.serverMetadata().userinfo_endpoint) return undefined;
      const now = this.person(await this.withUserInfo(provider, fresh ?? { sub: person.subject! }, renewed));
      // Some providers put these only in an ID token, so without a new one their absence proves nothing.
      const lostClaims = (person.groups.length > 0 && now.groups.length === 0) || (person.email && !now.email);
      return now.subject !== person.subject || (!fresh && lostClaims) ? undefined : { person: now, grant: renewed };
    });
  }

  private async ask<Answer>(question: (provider: oidc.Configuration) => Promise<Answer>): Promise<Answer | undefined> {
    return question(await this.discover()).catch((error: unknown) => {
      logFailure(error);
      if (isOutage(error)) throw new ProviderUnavailable();
      return undefined;
    });
  }

  private async discover(): Promise<oidc.Configuration> {
    const { AGENTDRIFT_OIDC_ISSUER, AGENTDRIFT_OIDC_CLIENT_ID, AGENTDRIFT_OIDC_CLIENT_SECRET } = this.config.settings;
    const issuer = new URL(AGENTDRIFT_OIDC_ISSUER!);
    const authenticate: oidc.ClientAuth = (server, ...request) => {
      const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
      const withSecret = takesPost ? oidc.ClientSecretPost : oidc.ClientSecretBasic;
      return (AGENTDRIFT_OIDC_CLIENT_SECRET ? withSecret(AGENTDRIFT_OIDC_CLIENT_SECRET) : oidc.None())(
        server,
        ...request,
      );
    };
    const options = {
      timeout: TIMEOUT_SECONDS,
      [oidc.customFetch]: proxiedFetch,
      execute: issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : [],
    };
    return (this.discovered ??= await oidc
      .discovery(issuer, AGENTDRIFT_OIDC_CLIENT_ID!, undefined, authenticate, options)
      .catch((error: unknown) => {
        logFailure(error);
        throw new ProviderUnavailable();
      }));
  }

  private async withUserInfo(provider: oidc.Configuration, claims: Claims, { accessToken }: Grant): Promise<Claims> {
    if (!provider.serverMetadata().userinfo_endpoint) return claims;
    return { ...claims, ...(await oidc.fetchUserInfo(provider, accessToken, claims.sub)) };
  }

  private person(claims: Claims): Person {
    const { AGENTDRIFT_OIDC_GROUPS_CLAIM, AGENTDRIFT_OIDC_TRUST_EMAIL } = this.config.settings;
    const names = (values: unknown[]): string[] => values.flatMap((value) => nameSchema.safeParse(value).data ?? []);
    const verified = AGENTDRIFT_OIDC_TRUST_EMAIL || String(claims.email_verified) === 'true';
    const email = (verified && emailSchema.safeParse(claims.email).data) || null;
    return {
      subject: claims.sub,
      name: names([claims.name, claims.preferred_username, email])[0] ?? claims.sub,
      email,
      groups: names([claims[AGENTDRIFT_OIDC_GROUPS_CLAIM]].flat()),
    };
  }
}
