import { type ProblemDocument, retryAfterMs } from '@agentdrift/contracts';
import { DataFolder } from '@agentdrift/platform/data-folder';
import { CliError } from '../cli-error.js';

const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '[::1]'];
const TIMEOUT_MS = 120_000;

export interface ConnectionOptions {
  endpoint?: string;
  apiKey?: string;
  project?: string;
  dataDir?: string;
  json?: boolean;
}

/** An error response from the server, or, when `problem` is undefined, a failure to reach the server. */
export class ApiError extends CliError {
  constructor(
    message: string,
    readonly problem?: ProblemDocument,
    readonly askedWaitMs?: number,
  ) {
    super(message);
  }
}

export const agentPath = (name: string): string => `/agents/${encodeURIComponent(name)}`;

type Query = Record<string, string | undefined>;

/** Parameters that are undefined are left out. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `${path}?${new URLSearchParams(given).toString()}`;
}

export class ApiClient {
  private readonly endpoint: string;
  private readonly headers: Record<string, string> = { 'content-type': 'application/json' };

  constructor({ endpoint, apiKey, project, dataDir }: ConnectionOptions) {
    const { env } = process;
    this.endpoint = (endpoint || env.AGENTDRIFT_ENDPOINT || 'http://localhost:8000').replace(/\/+$/, '');
    if (!/^https?:/.test(this.endpoint) || !URL.canParse(this.endpoint)) {
      throw new CliError(`The endpoint must be a URL such as http://localhost:8000, not "${this.endpoint}".`);
    }
    let key = apiKey || env.AGENTDRIFT_API_KEY;
    if (LOOPBACK_HOSTS.includes(new URL(this.endpoint).hostname)) {
      key ||= env.AGENTDRIFT_ADMIN_KEY || new DataFolder(dataDir).readSecret('AGENTDRIFT_ADMIN_KEY');
    }
    if (key) this.headers.authorization = `Bearer ${key.trim()}`;
    if ((project ||= env.AGENTDRIFT_PROJECT)) this.headers['x-agentdrift-project'] = project;
  }

  get<Answer>(path: string, query: Query = {}): Promise<Answer> {
    return this.request('GET', withQuery(path, query));
  }

  /** `path` is under `/api/v1`. A body that is a string is sent as it is. */
  async request<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
    const response = await this.fetch(method, path, body);
    const text = await response.text().catch((error: Error) => Promise.reject(this.unreachable(error)));
    if (text !== '' && !response.headers.get('content-type')?.includes('json')) {
      throw new CliError(`${this.endpoint} did not answer as Agent Drift does. Check AGENTDRIFT_ENDPOINT.`);
    }
    return (text === '' ? undefined : JSON.parse(text)) as Answer;
  }

  /** The successful response, for a body that is to be streamed. */
  async fetch(method: string, path: string, body?: unknown): Promise<Response> {
    const response = await fetch(`${this.endpoint}/api/v1${path}`, {
      method,
      headers: this.headers,
      body: typeof body === 'string' ? body : JSON.stringify(body),
      signal: method === 'GET' ? undefined : AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error: Error) => Promise.reject(this.unreachable(error)));
    if (response.ok) return response;
    const { status, statusText } = response;
    const sent = (await response.json().catch(() => ({}))) as Partial<ProblemDocument>;
    const problem = {
      type: 'about:blank',
      title: statusText,
      detail: `${this.endpoint} answered ${status} ${statusText}.`,
      ...sent,
      status,
    };
    const hint = status === 401 ? " Set AGENTDRIFT_API_KEY, or name the server's --data-dir." : '';
    throw new ApiError(
      problem.detail + hint,
      problem,
      retryAfterMs(response.headers.get('retry-after'), Date.now()) || undefined,
    );
  }

  private unreachable(error: Error): ApiError {
    const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException;
    return new ApiError(
      `Cannot reach ${this.endpoint} (${code ?? message}). Start it with "agentdrift serve", or set AGENTDRIFT_ENDPOINT.`,
    );
  }
}
