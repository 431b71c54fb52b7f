import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import { stopIdleTimers } from '../src/bus/kafka-idle-timer.js';

describe("a Kafka connection's request queue", () => {
  beforeAll(() => {
    stopIdleTimers();
    jest.useFakeTimers();
  });
  const createQueue = () => new RequestQueue({ requestTimeout: 1000, logger: { debug() {} } });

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
