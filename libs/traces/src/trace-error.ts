/** Why one trace cannot be taken. The message never repeats the trace's text, so it is safe to log and store. */
export class TraceError extends Error {
  constructor(
    readonly field: string | null,
    problem: string,
  ) {
    super(field === null ? problem : `${field}: ${problem}`);
  }
}
