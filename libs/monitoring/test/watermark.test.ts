import { AssemblyWatermark } from '../src/arrivals/assembly-watermark.js';
import { Watermark } from '../src/arrivals/watermark.js';

it('passes a time only when every partition has been read up to where it stood then', () => {
  const watermark = new Watermark();
  const poll = (now, written, read) => [watermark.advance(now, { written, read }, now), watermark.movedAt];
  expect([
    poll(1, [0, 0], [0, 0]),
    poll(2, [5, 5], [0, 0]),
    poll(3, [9, 9], [9, 0]),
    poll(4, [12, 12], [12, 6]),
    poll(5, [12, 12], [12, 12]),
  ]).toEqual([
    [1, 1],
    [1, 1],
    [1, 1],
    [2, 4],
    [5, 5],
  ]);
});

it('still moves in small steps through a backlog of a day', () => {
  const watermark = new Watermark();
  const DAY = 86_400;
  for (let now = 1; now <= DAY / 10; now++) watermark.advance(10 * now, { written: [10 * now], read: [0] }, 10 * now);
  for (const read of [DAY / 4, DAY / 2, DAY - 100]) {
    const readTo = watermark.advance(DAY, { written: [DAY], read: [read] }, DAY);
    expect([readTo <= read, read - readTo < DAY / 100]).toEqual([true, true]);
  }
});

it('waits for OTLP traces to be closed after a backlog, and not otherwise', async () => {
  let nextClosing = Infinity;
  const assembly = new AssemblyWatermark(async () => nextClosing * 1000);
  const poll = async (second, closing) => {
    nextClosing = closing;
    return (await assembly.advance(second * 1000, second * 1000)) / 1000;
  };
  const script = [[1, 5], [2, 5], [100, 103], [104, 105], [105, 110], [107, 110], [108, 110]]; // prettier-ignore
  const passed = [];
  for (const [second, closing] of script) passed.push(await poll(second, closing));
  expect(passed).toEqual([1, 2, 2, 2, 2, 107, 108]);
});
