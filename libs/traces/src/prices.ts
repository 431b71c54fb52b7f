import { HOUR_MS } from '@agentdrift/contracts';
import { calcPrice } from '@pydantic/genai-prices';
import { LRUCache } from 'lru-cache';

export interface Usage {
  input: number;
  output: number;
  cached: number;
}

/** Below every model's first price tier, cost is linear in tokens. */
const LINEAR_INPUT_TOKENS = 30_000;
const PROBE_TOKENS = 1000;

interface Rates extends Usage {
  perCall: number;
}

// Cached, because a look-up in the price table is slower than the rest of a fingerprint. Some prices vary by the hour.
const ratesByModelAndHour = new LRUCache<string, Rates | false>({ max: 10_000 });

function tablePrice(model: string, provider: string | undefined, at: number, usage: Usage): number | undefined {
  const tokens = { input_tokens: usage.input, output_tokens: usage.output, cache_read_tokens: usage.cached };
  const timestamp = new Date(at);
  const unprefixed = model.slice(model.lastIndexOf('/') + 1);
  const price =
    (provider ? calcPrice(tokens, model, { timestamp, providerId: provider }) : null) ??
    calcPrice(tokens, unprefixed, { timestamp });
  return price?.total_price;
}

function linearRates(model: string, provider: string | undefined, at: number): Rates | false {
  const price = (input: number, output: number, cached: number): number | undefined =>
    tablePrice(model, provider, at, { input, output, cached });
  const perCall = price(0, 0, 0);
  if (perCall === undefined) return false;
  const perToken = (total: number | undefined): number => (total! - perCall) / PROBE_TOKENS;
  return {
    perCall,
    input: perToken(price(PROBE_TOKENS, 0, 0)),
    output: perToken(price(0, PROBE_TOKENS, 0)),
    cached: perToken(price(PROBE_TOKENS, 0, PROBE_TOKENS)),
  };
}

/** What one call cost in US dollars at that time, or undefined for a model that the price table does not know. */
export function priceCall(model: string, provider: string | undefined, at: number, usage: Usage): number | undefined {
  // If there are more cached tokens than input tokens, the sender's input count must exclude the cache.
  const input = usage.cached > usage.input ? usage.input + usage.cached : usage.input;
  const hour = Math.floor(at / HOUR_MS);
  const key = `${hour} ${provider} ${model}`;
  let rates = ratesByModelAndHour.get(key);
  if (rates === undefined) ratesByModelAndHour.set(key, (rates = linearRates(model, provider, hour * HOUR_MS)));
  if (!rates) return undefined;
  if (input > LINEAR_INPUT_TOKENS) return tablePrice(model, provider, hour * HOUR_MS, { ...usage, input });
  return (
    rates.perCall + (input - usage.cached) * rates.input + usage.cached * rates.cached + usage.output * rates.output
  );
}
