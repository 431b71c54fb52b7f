import { DirectBus } from '../src/bus/direct-bus.js';
import { itKeepsTheBusContract } from './bus-contract.js';

describe('the direct bus', () => {
  itKeepsTheBusContract(() => new DirectBus());
});
