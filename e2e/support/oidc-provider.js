// An OpenID Connect provider that signs in any name. `PUT /accounts/NAME` sets that account's claims.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import Provider from 'oidc-provider';

const [port, redirectUri] = process.argv.slice(2);
const accounts = new Map();

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    {
      client_id: 'agentdrift',
      client_secret: 'client-secret',
      redirect_uris: [redirectUri],
      grant_types: ['authorization_code', 'refresh_token'],
    },
  ],
  claims: { email: ['email', 'email_verified'], profile: ['name'], groups: ['groups'] },
  issueRefreshToken: (_context, _client, code) => !accounts.get(code.accountId).withoutRefreshToken,
  rotateRefreshToken: true,
  findAccount: (_context, sub) =>
    accounts.get(sub)?.disabled ? undefined : { accountId: sub, claims: () => ({ sub, ...accounts.get(sub) }) },
}).callback();

createServer({ keepAliveTimeout: 0 }, (request, response) => {
  if (request.method !== 'PUT') return void provider(request, response);
  void json(request).then((claims) => {
    accounts.set(request.url.split('/').at(-1), claims);
    response.end();
  });
}).listen(Number(port), '127.0.0.1');
