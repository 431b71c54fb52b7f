import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import { stopIdleTimers } from '../src/bus/kafka-idle-timer.js';

const createQueue = () => new RequestQueue({ requestTimeout: 1000, logger: { debug() {} } });

beforeAll(() => jest.useFakeTimers());
afterEach(() => jest.clearAllTimers());

// When this fails after an upgrade of kafkajs, remove the patch.
describe("kafkajs's own request queue", () => {
  it('wakes itself again and again while it is empty', () => {
    const queue = createQueue();
    const check = jest.spyOn(queue, 'checkPendingRequests');
    queue.checkPendingRequests();
    for (let wakes = 0; wakes < 100; wakes++) jest.runOnlyPendingTimers();
    expect(check).toHaveBeenCalledTimes(101);
  });
});

describe('the patched request queue', () => {
  beforeAll(stopIdleTimers);

  it('keeps no timer while it is empty', () => {
    createQueue().checkPendingRequests();
    expect(jest.getTimerCount()).toBe(0);
  });

  it("still sends a request that a broker's throttle held back", () => {
    const [queue, sendRequest] = [createQueue(), jest.fn()];
    queue.maybeThrottle(500);
    queue.checkPendingRequests();
    queue.push({ entry: { correlationId: 1 }, expectResponse: true, sendRequest });
    jest.advanceTimersByTime(499);
    expect(sendRequest).not.toHaveBeenCalled();
    jest.advanceTimersByTime(1);
    expect(sendRequest).toHaveBeenCalledTimes(1);
  });
});
