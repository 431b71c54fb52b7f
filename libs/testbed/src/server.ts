/** A real Postgres, Redis or Kafka. */
export interface Server {
  /** A URL, or `host:port` for Kafka. */
  address: string;
  stop(): Promise<void>;
}

/** One that runs as a local process, and can be made to go away and come back at the same address. */
export interface LocalServer extends Server {
  interrupt(): Promise<void>;
  resume(): Promise<void>;
  /** It keeps its connections, and answers nothing until `thaw`. */
  freeze(): Promise<void>;
  thaw(): void;
}

/** The server cannot be had on this machine; the message says what to install. */
export class Unavailable extends Error {}
