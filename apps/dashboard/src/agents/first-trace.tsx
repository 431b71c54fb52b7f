import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { href } from '../navigation.js';
import { useMay } from '../shell/session.js';
import { Card, Segmented } from '../ui/layout.js';
import { TextBlock } from '../ui/text.js';

const WAYS = {
  curl: `curl ${location.origin}/api/v1/traces \\
  -H "Authorization: Bearer $AGENTDRIFT_API_KEY" \\
  -H "Content-Type: application/json" \\
  -d '{"traces": [{"run_id": "r-1", "agent": "my-agent", "status": "success",
       "spans": [{"type": "llm", "name": "answer", "model": "gpt-4o-mini", "output": "Hello"}]}]}'`,
  OpenTelemetry: `export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${location.origin}/v1/traces
export OTEL_EXPORTER_OTLP_TRACES_HEADERS="Authorization=Bearer%20$AGENTDRIFT_API_KEY"
export OTEL_SERVICE_NAME=my-agent`,
  'A file': `AGENTDRIFT_ENDPOINT=${location.origin} npx --no-install agentdrift import traces.jsonl`,
};
type Way = keyof typeof WAYS;

export function FirstTrace(): ReactNode {
  const [way, setWay] = useState<Way>('curl');
  const options = (Object.keys(WAYS) as Way[]).map((name): [Way, string] => [name, name]);
  return (
    <Card
      title="Send your first trace"
      note="An agent appears here with its first run. There is nothing to register."
      aside={<Segmented label="Way to send" options={options} value={way} onChange={setWay} />}
    >
      <p>
        Set <code>AGENTDRIFT_API_KEY</code> to a key with the ingest role
        {useMay()('project:manage') ? (
          <>
            , from <Link href={href(['settings', 'keys'])}>API keys</Link>
          </>
        ) : (
          ', from an administrator'
        )}
        . The TypeScript and Python SDKs read it too, with <code>AGENTDRIFT_ENDPOINT={location.origin}</code>.
      </p>
      <TextBlock label="Command" value={WAYS[way]} />
    </Card>
  );
}
