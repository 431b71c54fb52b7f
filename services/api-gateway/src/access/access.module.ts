import { Module } from '@nestjs/common';
import { AccessUpkeep } from './access-upkeep.js';
import { AuditController } from './audit.controller.js';
import { KeysController } from './keys.controller.js';
import { MembersController } from './members.controller.js';
import { OidcController } from './oidc.controller.js';
import { ProjectsController } from './projects.controller.js';
import { SignInController } from './sign-in.controller.js';

@Module({
  controllers: [
    SignInController,
    OidcController,
    ProjectsController,
    KeysController,
    MembersController,
    AuditController,
  ],
  providers: [AccessUpkeep],
})
export class AccessModule {}
