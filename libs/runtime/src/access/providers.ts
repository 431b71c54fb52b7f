import { AccessGuard } from './access.guard.js';
import { AuditRecorder } from './audit-recorder.js';
import { Authenticator } from './authenticator.js';
import { BrowserCookies } from './browser-cookies.js';
import { IdentityProvider } from './identity-provider.js';
import { RateLimits } from './rate-limits.js';
import { SignIns } from './sign-ins.js';

export const ACCESS_PROVIDERS = [
  AccessGuard,
  AuditRecorder,
  Authenticator,
  BrowserCookies,
  IdentityProvider,
  RateLimits,
  SignIns,
];
