import { Column, Entity, PrimaryColumn } from 'typeorm';

export interface Person {
  name: string;
  /** Only an address that the provider, or whoever made the link, vouches for. */
  email: string | null;
  groups: string[];
  /** The provider's lasting id for the person. */
  subject?: string;
}

/** A browser that is signed in, or a one-time link that will sign one in. */
@Entity('sign_ins')
export class SignIn {
  @PrimaryColumn('text') hash!: string;
  @Column('text') via!: 'link' | 'oidc';
  @Column('boolean') unused_link!: boolean;
  @Column('json') person!: Person;
  /** The provider's tokens, sealed with the cookie's secret, which only the browser keeps. */
  @Column('text', { nullable: true }) sealed_grant!: string | null;
  @Column('timestamptz') checked_at!: Date;
  @Column('timestamptz') expires_at!: Date;
}
