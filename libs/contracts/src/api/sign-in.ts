import { z } from 'zod';
import { CALLER_ROLES, PERMISSION_NAMES } from '../access.js';
import { emailSchema } from './access.js';

/**
 * The dashboard's page for signing in.
 *
 * A one-time link is `/sign-in#token=TOKEN`. The page sends the token to `POST /api/v1/auth/link` only when the person
 * presses a button, because some mail scanners run a page's scripts.
 * A sign-in through the provider that fails comes back to `/sign-in?error=CODE&return_to=PATH`.
 *
 * Either way sets an HttpOnly cookie, which `POST /api/v1/auth/sign-out` ends. The page makes same-origin requests,
 * names the project in `X-Agentdrift-Project`, and takes any 401 to mean that the person has to sign in again.
 */
export const SIGN_IN_PAGE = '/sign-in';

/** What to tell a person for each `error` code. */
export const SIGN_IN_ERRORS = {
  expired: 'The sign-in took too long, or began in another browser. Try again.',
  refused: 'The identity provider did not confirm the sign-in.',
  unavailable: 'The identity provider cannot be reached. Try again.',
} as const;
export type SignInError = keyof typeof SIGN_IN_ERRORS;

/** `GET /api/v1/me`. It ignores the project header, and answers 401 to someone who is not signed in. */
export const meSchema = z
  .object({
    name: z.string(),
    email: z.string().nullable(),
    via: z.enum(['key', 'link', 'oidc']),
    installation_admin: z.boolean(),
    expires_at: z.iso.datetime().nullable(),
    projects: z
      .array(z.object({ name: z.string(), role: z.enum(CALLER_ROLES), permissions: z.array(z.enum(PERMISSION_NAMES)) }))
      .describe('By name. Empty for a person whom no project has added yet.'),
  })
  .meta({ id: 'Me' });
export type Me = z.infer<typeof meSchema>;

/** `GET /api/v1/auth/methods`, which needs no credential. One-time links always work. */
export const signInMethodsSchema = z.object({
  oidc: z
    .object({ name: z.string(), url: z.string().describe('Navigate here, adding `?return_to=PATH`') })
    .nullable()
    .describe('Null with no provider: people then use a link from `agentdrift login-link`'),
});
export type SignInMethods = z.infer<typeof signInMethodsSchema>;

export const oidcStartQuerySchema = z.object({
  return_to: z.string().optional().describe('A path on this site. Anything else leads to `/`.'),
});
export type OidcStartQuery = z.infer<typeof oidcStartQuerySchema>;

/** `POST /api/v1/auth/links` */
export const newLinkSchema = z.strictObject({
  email: emailSchema.optional().describe('The person to sign in as. With none, the installation administrator.'),
});
export type NewLink = z.infer<typeof newLinkSchema>;

export const linkSchema = z.object({ url: z.string(), expires_at: z.iso.datetime() });
export type SignInLink = z.infer<typeof linkSchema>;

/** `POST /api/v1/auth/link`. It answers with {@link Me}, or with 401 if the link is used or has expired. */
export const linkUseSchema = z.strictObject({ token: z.string().max(200) });
export type LinkUse = z.infer<typeof linkUseSchema>;
