/** Something that the operator has to put right before the process can start. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}
