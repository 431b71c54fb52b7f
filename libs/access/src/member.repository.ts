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

  async save(projectId: number, { kind, name, role }: NewMember): Promise<Member> {
    const [member] = await this.database.query<Member[]>(
      `INSERT INTO members (project_id, kind, name, role) VALUES ($1, $2, $3, $4)
       ON CONFLICT (kind, name, project_id) DO UPDATE SET role = excluded.role RETURNING *`,
      [projectId, kind, name, role],
    );
    return member!;
  }

  /** Gives the member that was removed. */
  async remove(projectId: number, id: string): Promise<Member | undefined> {
    const sql = 'DELETE FROM members WHERE project_id = $1 AND id = $2 RETURNING *';
    const [[member]] = await this.database.query<[Member[]]>(sql, [projectId, id]);
    return member;
  }
}
