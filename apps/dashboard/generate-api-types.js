// Writes the API's types from the compiled gateway's OpenAPI document. Every type check runs this first, and the
// result is not committed, so it cannot go stale.
import { writeFile } from 'node:fs/promises';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import openapiTypes, { astToString } from 'openapi-typescript';

const compiled = (file) => import(new URL(`../../dist/services/api-gateway/src/${file}`, import.meta.url));
const { describeApi } = await compiled('api-documentation.js');
const { apiGateway } = await compiled('index.js');

// The document needs only what the controllers declare. Without their dependencies, nothing connects to a database.
const declared = (kind, module) => Reflect.getMetadata(kind, module) ?? [];
const controllersOf = (module) => [
  ...declared('controllers', module),
  ...declared('imports', module).flatMap(controllersOf),
];
const controllers = controllersOf(apiGateway.module);
for (const controller of controllers) {
  for (const dependencies of ['design:paramtypes', 'self:paramtypes']) Reflect.deleteMetadata(dependencies, controller);
}
const routes = { module: class Routes {}, controllers };
const app = await NestFactory.create(routes, new FastifyAdapter(), { preview: true, logger: ['error'] });
const types = await openapiTypes(describeApi(app), { defaultNonNullable: false });
await writeFile(new URL('src/api/schema.d.ts', import.meta.url), astToString(types));
