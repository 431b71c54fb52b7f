import type { IncomingHttpHeaders } from 'node:http';
import { Config, Problem } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyReply } from 'fastify';

/** The provider's redirect is a cross-site navigation, so the cookie that awaits it cannot be strict. */
const SAME_SITE = { sign_in: 'strict', provider_visit: 'lax' } as const;
type CookieName = keyof typeof SAME_SITE;

@Injectable()
export class BrowserCookies {
  constructor(private readonly config: Config) {}

  read(headers: IncomingHttpHeaders, name: CookieName): string | undefined {
    return (headers.cookie && parseCookie(headers.cookie)[this.fullName(name)]) || undefined;
  }

  set(reply: FastifyReply, name: CookieName, value: string, lifetimeMs: number): void {
    const options = { httpOnly: true, secure: this.secure, sameSite: SAME_SITE[name], path: '/' };
    const maxAge = Math.ceil(lifetimeMs / 1000);
    reply.header('set-cookie', stringifySetCookie(this.fullName(name), value, { ...options, maxAge }));
  }

  clear(reply: FastifyReply, name: CookieName): void {
    this.set(reply, name, '', 0);
  }

  /** SameSite lets a sibling domain or another port through. A page cannot forge either of these headers. */
  refuseOtherOrigins({ 'sec-fetch-site': site, origin, host }: IncomingHttpHeaders): void {
    const ownOrigins = [undefined, `http://${host}`, `https://${host}`, new URL(this.config.publicUrl).origin];
    if (site === undefined ? ownOrigins.includes(origin) : site === 'same-origin' || site === 'none') return;
    throw new Problem(403, "A sign-in works only from Agent Drift's own pages, and this request came from another.");
  }

  private get secure(): boolean {
    return this.config.publicUrl.startsWith('https:');
  }

  /** With the prefix, a browser lets no other host set the cookie. */
  private fullName(name: CookieName): string {
    return `${this.secure ? '__Host-' : ''}agentdrift_${name}`;
  }
}
