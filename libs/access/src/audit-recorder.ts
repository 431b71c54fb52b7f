import type { AuditKind } from '@agentdrift/contracts';
import { API_ROOT, type EndpointSpec, log } from '@agentdrift/platform';
import { type ExecutionContext, Injectable } from '@nestjs/common';
import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { withoutText } from './audit-details.js';
import { AuditRepository, type NewAuditEntry } from './audit.repository.js';
import type { Principal } from './principal.js';

interface Call {
  context: ExecutionContext;
  endpoint: EndpointSpec;
  caller: Principal;
  /** The entry that was written before the route ran. */
  begun?: { id: number; kind: AuditKind };
}

const actionOf = ({ method, routeOptions }: FastifyRequest): string =>
  `${method} ${routeOptions.url!.replace(API_ROOT, '').replace(/:(\w+)/g, '{$1}')}`;

/** The query and the body, as far as the route declares schemas for them. */
function sentFields(context: ExecutionContext): object {
  const { query, body } = context.switchToHttp().getRequest<FastifyRequest>();
  const inputs: Record<number, unknown> = { [RouteParamtypes.QUERY]: query, [RouteParamtypes.BODY]: body };
  const parameters = (Reflect.getMetadata(ROUTE_ARGS_METADATA, context.getClass(), context.getHandler().name) ??
    {}) as Record<string, { schema?: z.ZodType; data?: unknown }>;
  const fields = {};
  for (const [typeAndIndex, { schema, data }] of Object.entries(parameters)) {
    const input = inputs[parseInt(typeAndIndex)];
    const safe = schema && data === undefined && input !== undefined && withoutText(schema, input);
    if (typeof safe === 'object') Object.assign(fields, safe);
  }
  return fields;
}

function entryOf({ context, endpoint, caller }: Call, kind: AuditKind, confirmed: boolean): NewAuditEntry {
  const request = context.switchToHttp().getRequest<FastifyRequest>();
  return {
    project: endpoint.permission === 'installation:manage' ? null : caller.project,
    actor: caller.actor,
    kind: kind === 'change' && caller.audit.overrodeGate ? 'gate_override' : kind,
    action: actionOf(request),
    summary: endpoint.summary,
    target: { ...(request.params as Record<string, string>) },
    details: { ...sentFields(context), ...caller.audit.details },
    confirmed,
  };
}

function createdId(answer: unknown): { id?: string } {
  const id = typeof answer === 'string' && answer.startsWith('{') && (JSON.parse(answer) as { id?: unknown }).id;
  return typeof id === 'string' ? { id } : {};
}

/**
 * Records every change and every read of text, for any route. The entry is written before the route runs and confirmed
 * before its answer leaves, so a crash between the two cannot hide a change.
 */
@Injectable()
export class AuditRecorder {
  private readonly calls = new WeakMap<FastifyRequest, Call>();

  constructor(
    private readonly entries: AuditRepository,
    { httpAdapter }: HttpAdapterHost,
  ) {
    httpAdapter.getInstance<FastifyInstance>().addHook('onSend', (request, reply, answer, done) => {
      const call = this.calls.get(request);
      if (!call) return done();
      this.calls.delete(request);
      this.finish(call, reply.statusCode, answer).then(() => done(), done);
    });
  }

  async begin(context: ExecutionContext, endpoint: EndpointSpec, caller: Principal): Promise<void> {
    const { permission } = endpoint;
    if (permission === 'traces:send' || permission === 'scores:send') return;
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    const call: Call = { context, endpoint, caller };
    const changes = request.method !== 'GET' && request.method !== 'HEAD' && permission !== 'drift:read';
    if (changes || permission === 'text:read') {
      const kind = changes ? 'change' : 'text_read';
      call.begun = { id: await this.entries.add(entryOf(call, kind, false)), kind };
    }
    this.calls.set(request, call);
  }

  async signedInOrOut(request: FastifyRequest, actor: string, summary: string): Promise<void> {
    const entry = { actor, action: actionOf(request), summary, target: {}, details: {}, confirmed: true };
    await this.entries.add({ ...entry, project: null, kind: 'sign_in' });
  }

  private async finish(call: Call, status: number, answer: unknown): Promise<void> {
    // The route's work is done, so its answer stands even if the entry has to stay unconfirmed.
    await this.confirmOrWithdraw(call, status, answer).catch((error: unknown) =>
      log.error({ err: error }, 'an audit entry stays unconfirmed'),
    );
    if (status < 400 && call.caller.audit.readText && call.begun?.kind !== 'text_read')
      await this.entries.add(entryOf(call, 'text_read', true));
  }

  private async confirmOrWithdraw(call: Call, status: number, answer: unknown): Promise<void> {
    if (!call.begun || status >= 500) return;
    const { id, kind } = call.begun;
    if (status >= 400) return this.entries.withdraw(id);
    const entry = entryOf(call, kind, true);
    if (kind === 'change') entry.target = { ...createdId(answer), ...entry.target };
    await this.entries.confirm(id, entry);
  }
}
