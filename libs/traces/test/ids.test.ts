import { decodeTrace, fingerprintTrace } from '../src/index.js';
import { agent, chat, span } from './otlp/exports.js';
import { runsOf } from './otlp/runs-of.js';

const idsIn = ({ conversation_id, user_id }) => [conversation_id, user_id];
const decoded = (fields) => decodeTrace({ run_id: 'r', agent: 'a', ...fields });
const crowd = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`key${at}`, at]));

describe("a run's conversation and user", () => {
  it.each([
    [{}, [null, null]],
    [{ conversation_id: 'c', user_id: 7 }, ['c', '7']],
    [{ conversation_id: ' ', user_id: null }, [null, null]],
    [{ conversation_id: 'undefined', metadata: { user_id: 'None' } }, [null, null]],
    [{ conversation_id: 'c', metadata: { session_id: 's', user_id: 0 } }, ['c', '0']],
    [{ metadata: { sessionId: 's', UserID: 'u' } }, ['s', 'u']],
    [{ metadata: { 'Session-Id': 's', 'enduser.id': 'u' } }, ['s', 'u']],
    [{ metadata: { langfuse_session_id: 's', langfuse_user_id: 'u' } }, ['s', 'u']],
    [{ metadata: { session_id: 's', thread_id: 't' } }, ['t', null]],
    [{ metadata: { thread_id: 't', 'gen_ai.conversation.id': 'c' } }, ['c', null]],
    [{ metadata: { conversation_id: '', session_id: 's', user_id: { name: 'u' } } }, ['s', null]],
    [{ metadata: { ...crowd, user_id: 'u'.repeat(200) } }, [null, 'u'.repeat(200)]],
    [{ metadata: { superuser_id: 'x', session_idle: 'x', user_id: '[redacted:email]' } }, [null, null]],
    [{ conversation_id: '***', user_id: '[email]', metadata: { user_id: '<EMAIL_ADDRESS>' } }, [null, null]],
    [{ conversation_id: 'N/A', user_id: 'Anonymous' }, [null, null]],
    [{ conversation_id: '[hash:0123456789abcdef01234567]', user_id: 'guest-7' }, [expect.any(String), 'guest-7']],
    [{ conversation_id: 'c'.repeat(257), user_id: { name: 'u' }, metadata: { user_id: 'u' } }, [null, 'u']],
    [{ conversation_id: 2 ** 60, metadata: { user_id: 2 ** 60 } }, [null, null]],
  ])('of %j', (fields, expected) => {
    expect(idsIn(fingerprintTrace(decoded(fields), 0))).toEqual(expected);
  });

  const fromOtlp = (onAgent, onCall = {}, resource?) => {
    const root = span({ id: 1, attributes: { ...agent('a'), ...onAgent } });
    const call = span({ id: 2, parent: 1, attributes: { ...chat(1, 1), ...onCall } });
    return idsIn(runsOf([root, call], resource).fingerprints[0]);
  };

  it.each([
    ['gen_ai.conversation.id', 'enduser.id'],
    ['session.id', 'user.id'],
    ['langfuse.session.id', 'langfuse.user.id'],
    ['agentdrift.conversation_id', 'agentdrift.user_id'],
    ['ai.telemetry.metadata.sessionId', 'ai.telemetry.metadata.userId'],
    ['ai.settings.context.threadId', 'ai.settings.context.userId'],
    ['langsmith.metadata.thread_id', 'langsmith.metadata.user_id'],
    ['mastra.metadata.threadId', 'mastra.metadata.userId'],
    ['traceloop.association.properties.session_id', 'traceloop.association.properties.user_id'],
    ['langfuse.observation.metadata.thread_id', 'llm.user'],
  ])('come from %s and %s, on any span', (conversation, user) => {
    const attributes = { [conversation]: 'c', [user]: 7 };
    expect(fromOtlp(attributes)).toEqual(['c', '7']);
    expect(fromOtlp({ metadata: JSON.stringify(crowd) }, attributes)).toEqual(['c', '7']);
  });

  it('come from the attribute that is meant for them first, and from the resource last', () => {
    const metadata = JSON.stringify({ ...crowd, thread_id: 't', user_id: 'u' });
    expect(fromOtlp({ metadata, 'gen_ai.conversation.id': 'c', 'llm.user': 'x' })).toEqual(['c', 'u']);
    expect(fromOtlp({}, { 'session.id': 's' }, { 'session.id': 'process', 'user.id': 'u' })).toEqual(['s', 'u']);
  });
});
