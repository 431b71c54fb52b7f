import { setImmediate as nextTurn } from 'node:timers/promises';

const TURN_MS = 10;

/** Reads bytes that come in pieces, and holds only the piece that it is in. */
export class PieceReader {
  /** How many bytes have been read or skipped. */
  position = 0;
  private piece: Buffer = Buffer.alloc(0);
  private at = 0;
  private turnEnd = performance.now() + TURN_MS;

  constructor(private readonly pieces: AsyncGenerator<Buffer>) {}

  /** A signed number in the zigzag encoding of Kafka and protobuf. */
  async varint(): Promise<number> {
    let unsigned = 0;
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
      while (this.at === this.piece.length) await this.nextPiece();
      byte = this.piece[this.at++]!;
      this.position++;
      unsigned += (byte & 127) * scale;
    }
    return unsigned % 2 === 0 ? unsigned / 2 : -(unsigned + 1) / 2;
  }

  async read(length: number): Promise<Buffer> {
    if (length <= this.piece.length - this.at) return this.advance(length);
    const bytes = Buffer.allocUnsafe(length);
    let filled = 0;
    await this.pass(length, (part) => (filled += part.copy(bytes, filled)));
    return bytes;
  }

  skip(length: number): Promise<void> {
    return this.pass(length, () => {});
  }

  async close(): Promise<void> {
    await this.pieces.return(undefined);
  }

  private async pass(length: number, use: (part: Buffer) => void): Promise<void> {
    for (const end = this.position + length; this.position < end;) {
      if (this.at === this.piece.length) await this.nextPiece();
      use(this.advance(Math.min(end - this.position, this.piece.length - this.at)));
    }
  }

  private advance(length: number): Buffer {
    this.position += length;
    return this.piece.subarray(this.at, (this.at += length));
  }

  /** A codec that works on this thread would otherwise keep it for a whole batch. */
  private async nextPiece(): Promise<void> {
    if (performance.now() > this.turnEnd) {
      await nextTurn();
      this.turnEnd = performance.now() + TURN_MS;
    }
    const next = await this.pieces.next();
    if (next.done) throw new Error('it ends in the middle of a message');
    [this.piece, this.at] = [next.value, 0];
  }
}
