import { ParsingTurns } from '../src/requests/parsing-turns.js';

describe('turns at parsing', () => {
  it("let other work run between a flood's bodies, and put a quiet project near the front", async () => {
    const turns = new ParsingTurns();
    const order = [];
    const parse = (projectId, name) => turns.wait(projectId, Buffer.alloc(2 ** 20)).then(() => order.push(name));
    const parsing = [parse(1, 'flood'), parse(1, 'flood'), parse(1, 'flood'), parse(2, 'quiet')];
    setImmediate(() => order.push('other work'));
    await Promise.all(parsing);
    expect(order).toEqual(['flood', 'other work', 'quiet', 'flood', 'flood']);
  });
});
