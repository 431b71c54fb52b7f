import {
  AuditRecorder,
  BrowserCookies,
  CALLBACK_PATH,
  type Challenge,
  IdentityProvider,
  ProviderUnavailable,
  SignIns,
} from '@agentdrift/access';
import {
  MINUTE_MS,
  type OidcStartQuery,
  oidcStartQuerySchema,
  SIGN_IN_PAGE,
  type SignInError,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint, Keyring, Problem } from '@agentdrift/platform';
import { Controller, Query, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { returnPath } from './return-path.js';

const VISIT_MS = 10 * MINUTE_MS;
const VISIT = { projectId: 0, purpose: 'provider visit' };

/** A sign-in that has begun. It is kept in an encrypted cookie, so that anonymous requests store nothing on the server. */
interface Visit {
  challenge: Challenge;
  returnTo: string;
  expiresAt: number;
}

const failurePage = (error: SignInError, returnTo: string): string =>
  `${SIGN_IN_PAGE}?${new URLSearchParams({ error, return_to: returnTo }).toString()}`;

async function redirect(reply: FastifyReply, returnTo: string, destination: () => Promise<string>): Promise<void> {
  const location = await destination().catch((error: unknown) => {
    if (error instanceof ProviderUnavailable) return failurePage('unavailable', returnTo);
    throw error;
  });
  await reply.header('cache-control', 'no-store').redirect(location, 303);
}

@ApiTags('Signing in')
@Controller()
export class OidcController {
  constructor(
    private readonly provider: IdentityProvider,
    private readonly signIns: SignIns,
    private readonly cookies: BrowserCookies,
    private readonly keyring: Keyring,
    private readonly audit: AuditRecorder,
  ) {}

  @Endpoint('GET', `${API_ROOT}/auth/oidc`, {
    summary: 'Send a browser to the identity provider',
    permission: 'public',
    status: 303,
  })
  async start(
    @Res() reply: FastifyReply,
    @Query({ schema: oidcStartQuerySchema }) query: OidcStartQuery,
  ): Promise<void> {
    if (!this.provider.configured)
      throw new Problem(404, 'No identity provider is set up: see AGENTDRIFT_OIDC_ISSUER.');
    const returnTo = returnPath(query.return_to);
    await redirect(reply, returnTo, async () => {
      const { url, challenge } = await this.provider.begin();
      const visit: Visit = { challenge, returnTo, expiresAt: Date.now() + VISIT_MS };
      const sealed = await this.keyring.seal(VISIT, JSON.stringify(visit));
      this.cookies.set(reply, 'provider_visit', sealed.toString('base64url'), VISIT_MS);
      return url;
    });
  }

  @Endpoint('GET', CALLBACK_PATH, {
    summary: 'Where the identity provider sends a browser back',
    permission: 'public',
    status: 303,
  })
  async finish(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const visit = await this.visitOf(request);
    const returnTo = visit?.returnTo ?? '/';
    await redirect(reply, returnTo, async () => {
      const { search, searchParams } = new URL(request.url, 'http://own.invalid');
      if (searchParams.get('state') !== visit?.challenge.expectedState || visit.expiresAt < Date.now())
        return failurePage('expired', returnTo);
      this.cookies.clear(reply, 'provider_visit');
      const confirmation = await this.provider.finish(search, visit.challenge);
      const secret = confirmation && (await this.signIns.startByProvider(confirmation));
      const identity = secret && (await this.signIns.identify(secret));
      if (!identity) return failurePage('refused', returnTo);
      await this.audit.signedInOrOut(request, identity.actor, 'Sign in through the identity provider');
      this.cookies.set(reply, 'sign_in', secret, this.signIns.lifetimeMs);
      return returnTo;
    });
  }

  private visitOf({ headers }: FastifyRequest): Promise<Visit | undefined> {
    const sealed = Buffer.from(this.cookies.read(headers, 'provider_visit') ?? '', 'base64url');
    return this.keyring.open(VISIT, sealed).then(
      (plain) => JSON.parse(plain.toString()) as Visit,
      () => undefined,
    );
  }
}
