import { DAY_MS, LIMITS } from '@agentdrift/contracts';
import { placeRun, wasVacated } from '../src/arrivals/environment-limit.js';

const NOW = 100 * DAY_MS;
const environment = (name, idleDays = 0, archived = false) => ({
  name,
  archived,
  last_run_at: new Date(NOW - idleDays * DAY_MS),
});
const many = (prefix, count, ...rest) =>
  Array.from({ length: count }, (_, index) => environment(`${prefix}-${index}`, ...rest));

function place(name, environments, started_at = NOW) {
  const placement = placeRun({ environment: name, started_at }, environments, ['preview-*']);
  return [placement.name, placement.displaced?.name].filter(Boolean);
}

describe("an agent's limit of environments", () => {
  const [previews, regions] = [many('preview', 50), many('region', 50)];
  const someIdle = [...many('region', 48), environment('old', 2), environment('older', 3)];

  it('never lets quiet ones crowd out one that pages, nor the other way round', () => {
    expect(place('eu', previews)).toEqual(['eu']);
    expect(place('preview-new', regions)).toEqual(['preview-new']);
  });

  it('always has a place for production', () =>
    expect(place('production', [...previews, ...regions])).toEqual(['production']));

  it('keeps further quiet ones quiet, and further paging ones paging', () => {
    expect(place('preview-new', previews)).toEqual(['other-quiet']);
    expect(place('eu', regions)).toEqual(['other']);
  });

  it('takes the place of the longest idle of the same kind', () => {
    expect(place('eu', [...many('preview', 50, 9), ...someIdle])).toEqual(['eu', 'older']);
    expect(place('preview-new', [...previews, ...someIdle])).toEqual(['other-quiet']);
  });

  it('displaces none that is still to be looked at, or was not idle when the run was made', () => {
    expect(
      place(
        'eu',
        regions.map((region) => ({ ...region, last_run_at: null })),
      ),
    ).toEqual(['other']);
    expect(place('eu', someIdle, NOW - 2.5 * DAY_MS)).toEqual(['other']);
  });

  it('archives only so many, and still takes an archived one back', () => {
    const all = [...someIdle, ...many('gone', LIMITS.archivedEnvironmentsPerAgent, 30, true)];
    expect(place('eu', all)).toEqual(['other']);
    expect(place('gone-7', all)).toEqual(['gone-7', 'older']);
  });
});

describe('a shared environment that falls silent', () => {
  const placed = (name, daysAgo) => ({ name, placed_at: new Date(NOW - daysAgo * DAY_MS) });

  it.each([
    ['after another got a place', 'other', [placed('production', 1)], true],
    ['after its quiet ones were set apart', 'other', [placed('other-quiet', 1)], true],
    ['long after that', 'other', [placed('production', 2)], false],
    ['with no newer one but itself', 'other', [placed('other', 1), { name: 'eu', placed_at: null }], false],
    ['unlike an ordinary one', 'eu', [placed('production', 1)], false],
  ])('%s', (_, name, environments, vacated) => expect(wasVacated(environment(name, 1), environments)).toBe(vacated));
});
