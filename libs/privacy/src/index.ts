export { type Cursor, type Erasure, ErasureRepository } from './erasure.repository.js';
export { KeyRotation } from './key-rotation.js';
export { PrivacyModule } from './privacy.module.js';
export { PRIVACY_DELAY_MS, PrivacyRepository } from './privacy.repository.js';
export { erasedId, Tombstones } from './tombstones.js';
