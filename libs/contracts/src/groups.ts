/** Splits items, in order, into the fewest groups whose sizes add up to at most `max`. A larger item is a group alone. */
export function inGroups<Item>(items: readonly Item[], max: number, sizeOf: (item: Item) => number): Item[][] {
  const groups: Item[][] = [];
  let size = Infinity;
  for (const item of items) {
    const own = sizeOf(item);
    if (size + own > max) {
      groups.push([]);
      size = 0;
    }
    groups.at(-1)!.push(item);
    size += own;
  }
  return groups;
}
