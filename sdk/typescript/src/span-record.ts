import { quote } from './encode.js';
import { readCompletion } from './models/read.js';
import { addUsage, type Usage, usageMembers } from './models/usage.js';
import { type EnclosingRun, Step } from './step.js';

export const SPAN_TYPES = ['llm', 'tool', 'retrieval', 'memory', 'guardrail', 'custom'] as const;
export type SpanType = (typeof SPAN_TYPES)[number];

export class SpanRecord extends Step {
  readonly run: EnclosingRun;
  protected recorded: Usage | undefined;
  private readonly number: number;
  private readonly parentNumber: number | undefined;

  constructor(
    parent: Step,
    private readonly type: SpanType,
    private readonly name: string,
  ) {
    super(parent.settings, parent.run.clock());
    this.run = parent.run;
    this.parentNumber = parent instanceof SpanRecord ? parent.number : undefined;
    this.number = this.run.spanStarted(this);
  }

  recordUsage(usage: Usage | object): void {
    this.recorded = addUsage(this.recorded, readCompletion(usage)?.usage ?? usage);
  }

  encode(withText: boolean): string {
    let json = `{"span_id":"s${this.number}","type":"${this.type}","name":${quote(this.name)}`;
    if (this.parentNumber !== undefined) json += `,"parent_id":"s${this.parentNumber}"`;
    return `${json}${this.sharedMembers(withText)}${this.modelMembers(withText)}}`;
  }

  protected modelMembers(_withText: boolean): string {
    return this.recorded ? usageMembers(this.recorded) : '';
  }

  protected afterEnd(): void {
    this.run.spanEnded();
  }
}
