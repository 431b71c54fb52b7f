export { type DataOwner, DataOwners, type HistoryCutoffs, OwnsData } from './data-owner.js';
export { type Erasure, ErasureRepository, tombstoneOf } from './erasure/erasure.repository.js';
export { KeyRotation } from './key-rotation.js';
export { PrivacyWorkModule } from './privacy-work.module.js';
export { PrivacyModule } from './privacy.module.js';
export { PRIVACY_DELAY_MS, PrivacyRepository } from './privacy.repository.js';
export { type Cursor, nextCursor } from './stages.js';
export { erasedId } from './tombstones.js';
