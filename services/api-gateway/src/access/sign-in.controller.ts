import {
  AuditRecorder,
  Authenticator,
  BrowserCookies,
  type Identity,
  ProjectRepository,
  SignIns,
} from '@agentdrift/access';
import {
  type CallerRole,
  grants,
  linkSchema,
  type LinkUse,
  linkUseSchema,
  type Me,
  meSchema,
  type NewLink,
  newLinkSchema,
  PERMISSION_NAMES,
  SIGN_IN_PAGE,
  type SignInLink,
  type SignInMethods,
  signInMethodsSchema,
} from '@agentdrift/contracts';
import { API_ROOT, Config, Endpoint, Problem } from '@agentdrift/platform';
import { Body, Controller, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';

const projectAccess = (name: string, role: CallerRole): Me['projects'][number] => ({
  name,
  role,
  permissions: PERMISSION_NAMES.filter((permission) => grants(role, permission)),
});

@ApiTags('Signing in')
@Controller(API_ROOT)
export class SignInController {
  constructor(
    private readonly config: Config,
    private readonly authenticator: Authenticator,
    private readonly signIns: SignIns,
    private readonly cookies: BrowserCookies,
    private readonly projects: ProjectRepository,
    private readonly audit: AuditRecorder,
  ) {}

  @Endpoint('GET', 'me', {
    summary: 'The caller, and what they may do in each project',
    permission: 'authenticated',
    response: meSchema,
  })
  async me(@Req() { headers }: FastifyRequest): Promise<Me> {
    return this.view(await this.authenticator.identify(headers));
  }

  @Endpoint('GET', 'auth/methods', {
    summary: 'The ways to sign in',
    permission: 'public',
    response: signInMethodsSchema,
  })
  methods(): SignInMethods {
    const { AGENTDRIFT_OIDC_ISSUER: issuer, AGENTDRIFT_OIDC_NAME: name } = this.config.settings;
    return { oidc: issuer ? { name, url: `${this.config.publicUrl}${API_ROOT}/auth/oidc` } : null };
  }

  @Endpoint('POST', 'auth/links', {
    summary: 'Make a one-time sign-in link',
    description: 'It needs the admin key, so that a sign-in cannot renew itself past its expiry.',
    permission: 'installation:manage',
    response: linkSchema,
    status: 201,
  })
  async createLink(
    @Req() { headers }: FastifyRequest,
    @Body({ schema: newLinkSchema }) { email }: NewLink,
  ): Promise<SignInLink> {
    if ((await this.authenticator.identify(headers)).via !== 'key')
      throw new Problem(403, 'A sign-in link can only be made with the admin key: run "agentdrift login-link".');
    const { token, expiresAt } = await this.signIns.createLink(email);
    // Alerts link to `localhost` by default, and a cookie holds for one host name.
    const host = headers.host?.replace(/^(127\.0\.0\.1|0\.0\.0\.0|\[::\])(?=:|$)/, 'localhost');
    const site = this.config.settings.AGENTDRIFT_PUBLIC_URL ?? `http://${host}`;
    return { url: `${site}${SIGN_IN_PAGE}#token=${token}`, expires_at: expiresAt.toISOString() };
  }

  @Endpoint('POST', 'auth/link', { summary: 'Sign in with a one-time link', permission: 'public', response: meSchema })
  async useLink(
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
    @Body({ schema: linkUseSchema }) { token }: LinkUse,
  ): Promise<Me> {
    this.cookies.refuseOtherOrigins(request.headers);
    const secret = await this.signIns.startByLink(token);
    const identity = secret && (await this.signIns.identify(secret));
    if (!identity)
      throw new Problem(401, 'This link has been used or has expired. "agentdrift login-link" makes another.');
    await this.audit.signedInOrOut(request, identity.actor, 'Sign in with a one-time link');
    this.cookies.set(reply, 'sign_in', secret, this.signIns.lifetimeMs);
    return this.view(identity);
  }

  @Endpoint('POST', 'auth/sign-out', { summary: 'Sign out', permission: 'public' })
  async signOut(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    this.cookies.refuseOtherOrigins(request.headers);
    const secret = this.cookies.read(request.headers, 'sign_in');
    const identity = secret && (await this.signIns.end(secret));
    if (identity) await this.audit.signedInOrOut(request, identity.actor, 'Sign out');
    this.cookies.clear(reply, 'sign_in');
  }

  private async view({ name, email, via, installationAdmin, expiresAt, memberships }: Identity): Promise<Me> {
    const projects = installationAdmin
      ? (await this.projects.list()).map((project) => projectAccess(project.name, 'installation-admin'))
      : [...memberships].map(([project, { role }]) => projectAccess(project, role));
    return {
      name,
      email,
      via,
      installation_admin: installationAdmin,
      expires_at: expiresAt?.toISOString() ?? null,
      projects: projects.sort((a, b) => a.name.localeCompare(b.name)),
    };
  }
}
