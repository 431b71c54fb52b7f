/** A failure that the person can act on. It is printed as its message alone. */
export class CliError extends Error {}
