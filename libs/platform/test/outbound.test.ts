import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { addressRule } from '../src/outbound/address-rules.js';
import { Outbound, OutboundRefused } from '../src/outbound/outbound.js';

describe('the address rule', () => {
  const allows = (entries, address, host = 'hooks.example', port = 443) =>
    addressRule(entries)({ host, port, address });

  test.each(
    `127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
     :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 ::7f00:1 64:ff9b::a00:1 2002:a00:1::1`.split(/\s+/),
  )('refuses %s', (address) => expect(allows([], address)).toBe(false));

  test.each(['93.184.216.34', '172.32.0.1', '2606:2800:220:1::1', '::ffff:93.184.216.34', '64:ff9b::5db8:d822'])(
    'allows %s',
    (address) => expect(allows([], address)).toBe(true),
  );

  test.each([
    ['Hooks.Internal', '10.0.0.1', 'hooks.internal.', true],
    ['hooks.internal', '10.0.0.1', 'other.internal', false],
    ['*.svc.local', '10.0.0.1', 'a.b.svc.local', true],
    ['*.svc.local', '10.0.0.1', 'asvc.local', false],
    ['10.0.0.0/8', '10.9.0.1', 'any', true],
    ['10.0.0.0/8', 'fd00::1', 'any', false],
    ['::1', '::1', 'any', true],
    ['[::1]:443', '::1', 'any', true],
    ['10.0.0.1:80', '10.0.0.1', 'any', false],
  ])('with %s, %s as %s is allowed: %s', (entry, address, host, expected) =>
    expect(allows([entry], address, host)).toBe(expected),
  );

  test('names the setting when an entry is no host', () =>
    expect(() => addressRule(['http://hooks.internal/'])).toThrow('AGENTDRIFT_ALLOWED_HOSTS'));
});

describe('calls', () => {
  const seen = [];
  const opened = [];
  let port;
  const server = createServer((request, response) => {
    seen.push(request.url);
    if (request.url === '/moved') response.writeHead(307, { location: '/elsewhere' }).end();
    else if (request.url === '/large')
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('x'.repeat(5000)));
    else if (request.url === '/slow') response.write('part');
    else response.end(request.headers.authorization ?? 'ok');
  }).on('connect', (request, client) => {
    seen.push(`CONNECT ${request.url}`);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(connect(port, '127.0.0.1')).pipe(client);
  });
  const outbound = (allowed, variables = {}) => opened[opened.push(new Outbound(allowed, variables)) - 1];
  const call = (allowed, url, variables = {}, timeoutMs = 20_000) =>
    outbound(allowed, variables).fetcher({ timeoutMs, maxResponseBytes: 1000 })(url);
  const local = (path) => `http://127.0.0.1:${port}${path}`;

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    port = server.address().port;
  });
  beforeEach(() => void seen.splice(0));
  afterAll(async () => {
    await Promise.all(opened.map((each) => each.close()));
    server.close().closeAllConnections();
  });

  test.each(['127.0.0.1', 'localhost'])('%s is reached only when it is allowed', async (host) => {
    // Node's fetch wraps an error of Jest's realm in one of its own.
    const refusal = await call([], `http://${host}:${port}/`).catch((error) => String(error.cause ?? error));
    expect(refusal).toContain('OutboundRefused');
    await expect(outbound([]).connect(host, port)).rejects.toThrow('AGENTDRIFT_ALLOWED_HOSTS');
    expect(seen).toEqual([]);
    expect(await (await call(['127.0.0.1'], `http://${host}:${port}/`)).text()).toBe('ok');
    (await outbound(['127.0.0.1']).connect(host, port)).destroy();
  });

  test('a redirect is not followed', async () => {
    expect((await call(['127.0.0.1'], local('/moved'))).status).toBe(307);
    expect(seen).toEqual(['/moved']);
  });

  test('an answer is bounded in size, after decompression, and in time', async () => {
    const read = async (path, timeoutMs) => (await call(['127.0.0.1'], local(path), {}, timeoutMs)).text();
    await expect(read('/large')).rejects.toThrow('over 1000 bytes');
    await expect(read('/slow', 100)).rejects.toMatchObject({ name: 'TimeoutError' });
  });

  test("a URL's user and password become Basic auth", async () => {
    const response = await call(['127.0.0.1'], `http://me:p%40ss@127.0.0.1:${port}/`);
    expect(await response.text()).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  test('a proxy is used unless NO_PROXY says otherwise, and lifts no rule', async () => {
    const proxy = { HTTP_PROXY: local('') };
    const url = `http://localhost:${port}/`;
    await expect(call([], url, proxy)).rejects.toThrow(OutboundRefused);
    await (await call(['localhost'], url, proxy)).text();
    await (await call(['127.0.0.1'], url, { ...proxy, NO_PROXY: 'localhost' })).text();
    expect(seen).toEqual([`CONNECT localhost:${port}`, '/', '/']);
  });
});
