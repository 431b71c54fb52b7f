import type { NewMember } from '@agentdrift/contracts';
import { Database } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import { Member } from './member.entity.js';
import type { Person } from './sign-in.entity.js';

@Injectable()
export class MemberRepository {
  constructor(private readonly database: Database) {}

  list(projectId: number): Promise<Member[]> {
    return this.database.manager.find(Member, {
      where: { project_id: projectId },
      order: { kind: 'ASC', name: 'ASC' },
    });
  }

  /** Every membership that a person has, by address or through a group, with its project. */
  of({ email, groups }: Person): Promise<Member[]> {
    return this.database.manager.find(Member, {
      where: [
        { kind: 'person', name: Any(email === null ? [] : [email]) },
        { kind: 'group', name: Any(groups) },
      ],
      relations: { project: true },
    });
  }

  /** Replaces the role of a member who already has one. */
  async save(projectId: number, { kind, name, role }: NewMember): Promise<Member> {
    const key = { project_id: projectId, kind, name };
    return this.database.transaction(async (tx) => {
      await tx.upsert(Member, { ...key, role }, ['kind', 'name', 'project_id']);
      return tx.findOneByOrFail(Member, key);
    });
  }

  /** Gives the member that was removed, or null if the project has no such member. */
  async remove(projectId: number, id: string): Promise<Member | null> {
    const where = { id, project_id: projectId };
    const member = await this.database.manager.findOneBy(Member, where);
    return (await this.database.manager.delete(Member, where)).affected ? member : null;
  }
}
