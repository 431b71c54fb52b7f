import { once } from 'node:events';
import { createServer } from 'node:net';
import pg from 'pg';
import '../src/database/database.js';

function message(type, body) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(4 + body.length);
  return Buffer.concat([Buffer.from(type), length, Buffer.from(body)]);
}

it('outlives a connection that Postgres ends in the same packet that opens it', async () => {
  const packet = Buffer.concat([
    message('R', '\0\0\0\0'),
    message('Z', 'I'),
    message('E', 'SFATAL\0C57P01\0Mgoing\0\0'),
  ]);
  const server = createServer((socket) => socket.once('data', () => socket.end(packet))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = new pg.Client({ host: '127.0.0.1', port: server.address().port, user: 'test' });
  await client.connect();
  await expect(client.query('SELECT 1')).rejects.toThrow('not queryable');
  server.close();
});
