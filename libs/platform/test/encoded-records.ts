// Kafka's records, written by code that shares nothing with the reader.

function varint(number) {
  const bytes = [];
  for (let rest = number < 0 ? -2 * number - 1 : 2 * number; bytes.length === 0 || rest > 0; rest >>>= 7)
    bytes.push((rest & 127) | (rest > 127 ? 128 : 0));
  return Buffer.from(bytes);
}

const sized = (bytes) => (bytes === null ? varint(-1) : Buffer.concat([varint(bytes.length), Buffer.from(bytes)]));

/** What comes before and after a value of this length, in a batch's record number `at`. Records are 10 ms apart. */
export function aroundValue(length, at, project = 'red') {
  const head = Buffer.concat([Buffer.of(0), varint(at * 10), varint(at), sized('key'), varint(length)]);
  const tail = Buffer.concat([varint(1), sized('project'), sized(project)]);
  return [Buffer.concat([varint(head.length + Math.max(0, length) + tail.length), head]), tail];
}

export function record(value, at, project?) {
  const bytes = Buffer.from(value ?? '');
  const [before, after] = aroundValue(value === null ? -1 : bytes.length, at, project);
  return Buffer.concat([before, bytes, after]);
}
