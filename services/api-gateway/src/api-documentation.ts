import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';

export function describeApi(app: NestFastifyApplication): OpenAPIObject {
  const about = new DocumentBuilder()
    .setTitle('Agent Drift')
    .setDescription(
      "A key belongs to one project. An administrator's key works on `default`, unless the `X-Agentdrift-Project` header names another.",
    )
    .setVersion('1')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API key' })
    .build();
  return SwaggerModule.createDocument(app, about);
}

/** Serves the interactive documentation at `/docs`, and the OpenAPI document, built on first use, at `/openapi.json`. */
export function serveApiDocumentation(app: NestFastifyApplication): void {
  SwaggerModule.setup('docs', app, () => describeApi(app), {
    customSiteTitle: 'Agent Drift API',
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    swaggerOptions: { validatorUrl: null },
  });
}
