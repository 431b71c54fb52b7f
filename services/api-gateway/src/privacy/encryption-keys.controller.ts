import {
  type EncryptionKeyList,
  encryptionKeyListSchema,
  type ResealProgress,
  resealProgressSchema,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { KeyRotation } from '@agentdrift/privacy';
import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

@ApiTags('Privacy')
@Controller(`${API_ROOT}/encryption-keys`)
export class EncryptionKeysController {
  constructor(private readonly rotation: KeyRotation) {}

  @Endpoint('GET', '', {
    summary: 'List the encryption keys that a service needs in order to start',
    permission: 'installation:manage',
    response: encryptionKeyListSchema,
  })
  async list(): Promise<EncryptionKeyList> {
    return { keys: await this.rotation.list() };
  }

  @Endpoint('POST', '', {
    summary: "Add a key to local mode's data folder, and encrypt with it from now on",
    permission: 'installation:manage',
    status: 201,
    response: encryptionKeyListSchema,
  })
  async add(): Promise<EncryptionKeyList> {
    await this.rotation.addKey();
    return this.list();
  }

  @Endpoint('POST', 're-encrypt', {
    summary: 'Encrypt what is stored with the active key, and retire the keys that are no longer needed',
    description: 'Each request works for up to 20 seconds. Repeat it until `done`.',
    permission: 'installation:manage',
    response: resealProgressSchema,
  })
  reseal(): Promise<ResealProgress> {
    return this.rotation.reseal();
  }
}
