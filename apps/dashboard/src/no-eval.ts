import { config } from 'zod';

// The contracts' constants bring their schemas along, and zod would try `eval`, which the page's policy refuses.
config({ jitless: true });
