import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Problem, sendProblem } from '@agentdrift/platform';
import fastifyStatic from '@fastify/static';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';

const BUILT = fileURLToPath(new URL('../../../apps/dashboard', import.meta.url));
const PAGE = 'index.html';
const NOT_A_VIEW = /^\/(api|v1|docs|health|metrics)([/?]|$)/;

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'font', 'connect'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

/** Serves the dashboard's files, and its page at every path that could be one of its views. */
export function serveDashboard(app: NestFastifyApplication): void {
  const fastify = app.getHttpAdapter().getInstance();
  fastify.register(async (dashboard) => {
    dashboard.addHook('onRequest', async (_request, reply) => void reply.headers(HEADERS));
    // An asset's name holds a hash of its content.
    await dashboard.register(fastifyStatic, {
      root: join(BUILT, 'assets'),
      prefix: '/assets/',
      immutable: true,
      maxAge: '1y',
      preCompressed: true,
    });
    dashboard.get('/*', (request, reply) => {
      if (NOT_A_VIEW.test(request.url)) return reply.callNotFound();
      if (!existsSync(join(BUILT, PAGE)))
        return sendProblem(reply, new Problem(404, 'The dashboard is not built. Run "npm run build".'));
      return reply.header('cache-control', 'no-cache').sendFile(PAGE, BUILT, { cacheControl: false });
    });
  });
}
