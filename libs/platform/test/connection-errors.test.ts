import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { promisify } from 'node:util';
import pg from 'pg';
import '../src/database/database.js';

function message(type, body) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(4 + body.length);
  return Buffer.concat([Buffer.from(type), length, Buffer.from(body)]);
}

describe('a connection that Postgres ends in the same packet that opens it', () => {
  let server, address;
  beforeAll(async () => {
    const packet = Buffer.concat([
      message('R', '\0\0\0\0'),
      message('Z', 'I'),
      message('E', 'SFATAL\0C57P01\0Mgoing\0\0'),
    ]);
    server = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.end(packet)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    address = { host: '127.0.0.1', port: server.address().port, user: 'test' };
  });
  afterAll(() => void server.close());

  // When this fails after an upgrade of pg, remove the patch.
  it('ends a process without the patch, however soon it listens after connecting', async () => {
    const program = `const client = new (require('pg').Client)(${JSON.stringify(address)});
      client.connect().then(() => client.on('error', () => {}));`;
    await expect(promisify(execFile)(process.execPath, ['-e', program])).rejects.toThrow("Unhandled 'error' event");
  });

  it('only fails the next query with it', async () => {
    const client = new pg.Client(address);
    await client.connect();
    await expect(client.query('SELECT 1')).rejects.toThrow('not queryable');
  });
});
