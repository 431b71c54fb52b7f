import { Caller, type Member, MemberRepository, type Principal, SignIns } from '@agentdrift/access';
import {
  type MemberList,
  memberListSchema,
  memberSchema,
  type MemberView,
  type NewMember,
  newMemberSchema,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

const MAX_MEMBERS = 5000;

const view = ({ id, kind, name, role, created_at }: Member): MemberView => ({
  id,
  kind,
  name,
  role,
  created_at: created_at.toISOString(),
});

@ApiTags('Access')
@Controller(`${API_ROOT}/members`)
export class MembersController {
  constructor(
    private readonly members: MemberRepository,
    private readonly signIns: SignIns,
  ) {}

  @Endpoint('GET', '', {
    summary: "List the project's people and groups",
    permission: 'project:manage',
    response: memberListSchema,
  })
  async list(@Caller() { project }: Principal): Promise<MemberList> {
    return { members: (await this.members.list(project.id)).map(view) };
  }

  @Endpoint('POST', '', {
    summary: 'Give a person or a group a role',
    description: 'It replaces the role that they had. Someone with several roles in a project has the highest.',
    permission: 'project:manage',
    response: memberSchema,
  })
  async save(
    @Caller() { project }: Principal,
    @Body({ schema: newMemberSchema }) member: NewMember,
  ): Promise<MemberView> {
    const present = await this.members.list(project.id);
    if (
      present.length >= MAX_MEMBERS &&
      !present.some(({ kind, name }) => kind === member.kind && name === member.name)
    )
      throw new Problem(409, `A project can have ${MAX_MEMBERS} members. Add a group in place of its people.`);
    const saved = await this.members.save(project.id, member);
    this.signIns.forgetRoles();
    return view(saved);
  }

  @Endpoint('DELETE', ':id', { summary: 'Remove a member', permission: 'project:manage' })
  async remove(@Caller() { project, audit }: Principal, @Param('id', { schema: z.uuid() }) id: string): Promise<void> {
    const removed = await this.members.remove(project.id, id);
    if (!removed) throw new Problem(404, `The project ${project.name} has no member ${id}.`);
    audit.details = { kind: removed.kind, name: removed.name, role: removed.role };
    this.signIns.forgetRoles();
  }
}
