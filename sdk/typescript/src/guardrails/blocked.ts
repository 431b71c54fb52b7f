/** A guard kept a tool from running. */
export class GuardrailBlocked extends Error {
  override readonly name = 'GuardrailBlocked';

  constructor(
    readonly tool: string,
    readonly reason: string,
    options?: { cause?: unknown },
  ) {
    super(`${tool} was blocked: ${reason}`, options);
  }
}
