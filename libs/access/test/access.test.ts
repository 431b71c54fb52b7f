import { WITHHELD, newErasureSchema, newKeySchema, settingsPatchSchema } from '@agentdrift/contracts';
import fc from 'fast-check';
import { Config } from '../../platform/src/config.js';
import { withoutText } from '../src/audit-details.js';
import { BrowserCookies } from '../src/browser-cookies.js';

describe("an audit entry's details", () => {
  it('keep names, numbers, choices and times', () => {
    const key = { name: 'ci', role: 'ingest', expires_at: '2030-01-01' };
    expect(withoutText(newKeySchema, key)).toEqual(key);
    const patch = { monitor: false, sample_rate: null, alert_integrations: ['on-call'] };
    expect(withoutText(settingsPatchSchema, patch)).toEqual(patch);
  });

  it('withhold a value that identifies a person, even when it is a number', () => {
    expect(withoutText(newErasureSchema, { kind: 'metadata', key: 'user', value: 4711 })).toMatchObject({
      kind: 'metadata',
      value: WITHHELD,
    });
  });

  it('keep nothing of free JSON, of a wrong type or of an unknown field', () => {
    fc.assert(
      fc.property(fc.jsonValue(), (json) => {
        const sent = { config: { name: json }, monitor: [json], constructor: json };
        expect(withoutText(settingsPatchSchema, sent)).toEqual({ config: WITHHELD, monitor: WITHHELD });
      }),
      { seed: 1 },
    );
  });
});

describe('the settings for signing in', () => {
  const configWith = (variables) =>
    Config.local({
      DATABASE_URL: 'postgres://localhost/none',
      AGENTDRIFT_ADMIN_KEY: 'a'.repeat(16),
      AGENTDRIFT_ENCRYPTION_KEYS: 'e'.repeat(32),
      ...variables,
    });

  it('refuse a provider with no client id, or one that is reached in the clear', () => {
    expect(() => configWith({ AGENTDRIFT_OIDC_ISSUER: 'https://login.example.com' })).toThrow('CLIENT_ID is required');
    expect(() => configWith({ AGENTDRIFT_OIDC_ISSUER: 'http://localhost.example.com' })).toThrow('needs https');
  });

  it('make the cookie secure, and bind it to its host, on an https site', () => {
    const cookies = new BrowserCookies(configWith({ AGENTDRIFT_PUBLIC_URL: 'https://drift.example.com' }));
    const header = jest.fn();
    cookies.set({ header }, 'sign_in', 'secret', 1000);
    expect(header.mock.calls[0][1]).toMatch(/^__Host-agentdrift_sign_in=secret;.* Secure;/);
    expect(cookies.read({ cookie: 'agentdrift_sign_in=planted' }, 'sign_in')).toBeUndefined();
  });
});
