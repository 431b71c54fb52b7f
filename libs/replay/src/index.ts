export { ReplayPrivacyModule } from './privacy/replay-privacy.module.js';
export { ReplaySection } from './replay-section.js';
export { ReplayModule } from './replay.module.js';
export { ReplayService } from './replay.service.js';
export { ReplayRunnerModule } from './runner/replay-runner.module.js';
export { SessionCapture } from './sessions/session-capture.js';
export { SessionCaptureModule } from './sessions/session-capture.module.js';
export { SessionService } from './sessions/session.service.js';
