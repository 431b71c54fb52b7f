/** A queue in which projects take turns, an entry each, so that none waits behind another's backlog. */
export class FairQueue<Entry> {
  /** In the order of their turns. */
  private readonly byProject = new Map<number, Entry[]>();

  /** Of all the entries. */
  size = 0;

  constructor(private readonly sizeOf: (entry: Entry) => number) {}

  get isEmpty(): boolean {
    return this.byProject.size === 0;
  }

  add(projectId: number, entry: Entry): void {
    this.size += this.sizeOf(entry);
    const own = this.byProject.get(projectId);
    if (own) own.push(entry);
    else this.byProject.set(projectId, [entry]);
  }

  /** Takes entries until their sizes add up to `enough`, or none is left. */
  take(enough: number): Entry[] {
    const taken: Entry[] = [];
    let size = 0;
    // A key that is set again comes round again in this same loop.
    for (const [projectId, own] of this.byProject) {
      const next = own.shift()!;
      taken.push(next);
      this.byProject.delete(projectId);
      if (own.length > 0) this.byProject.set(projectId, own);
      if ((size += this.sizeOf(next)) >= enough) break;
    }
    this.size -= size;
    return taken;
  }
}
