import ipaddr from 'ipaddr.js';
import { SetupError } from '../setup-error.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Where a connection is about to go: the name that was asked for, and one address that it resolved to. */
export interface Destination {
  host: string;
  port: number;
  address: string;
}

export type AddressRule = (destination: Destination) => boolean;

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
const HOST_AND_PORT = /^(?:\[(?<bracketed>.+)\]|(?<plain>[^:]+))(?::(?<port>\d{1,5}))?$/;
const HOST_NAME = /^(\*\.)?[\w-]+(\.[\w-]+)*$/;

const canonicalName = (host: string): string => host.toLowerCase().replace(/\.$/, '');

/** An IPv6 address that only wraps an IPv4 one, by mapping or for NAT64, is judged as that one. */
function unwrapped(text: string): Address {
  const address = ipaddr.process(text);
  return address.range() === 'rfc6052' ? ipaddr.fromByteArray(address.toByteArray().slice(-4)) : address;
}

const isWithin = (address: Address, range: [Address, number]): boolean =>
  address.kind() === range[0].kind() && address.match(range);

const isPublic = (address: Address): boolean =>
  address.range() === 'unicast' && (address.kind() === 'ipv4' || isWithin(address, GLOBAL_IPV6));

function hostRule(host: string): AddressRule | undefined {
  if (ipaddr.isValid(host)) return ({ address }) => unwrapped(address).toString() === unwrapped(host).toString();
  const name = canonicalName(host);
  if (!HOST_NAME.test(name)) return undefined;
  if (name.startsWith('*.')) return (destination) => canonicalName(destination.host).endsWith(name.slice(1));
  return (destination) => canonicalName(destination.host) === name;
}

function entryRule(entry: string): AddressRule {
  if (ipaddr.isValidCIDR(entry)) return ({ address }) => isWithin(unwrapped(address), ipaddr.parseCIDR(entry));
  const { bracketed, plain, port } = HOST_AND_PORT.exec(entry)?.groups ?? {};
  const matchesHost = hostRule(bracketed ?? plain ?? entry);
  if (!matchesHost) {
    throw new SetupError(
      'AGENTDRIFT_ALLOWED_HOSTS: expected entries such as hooks.internal, *.svc.cluster.local, 127.0.0.1:9093 or 10.0.0.0/8',
    );
  }
  return (destination) => matchesHost(destination) && (port === undefined || Number(port) === destination.port);
}

/** Allows every public address, and any other that an entry of `AGENTDRIFT_ALLOWED_HOSTS` covers. */
export function addressRule(allowedHosts: readonly string[]): AddressRule {
  const exceptions = allowedHosts.map(entryRule);
  return (destination) => isPublic(unwrapped(destination.address)) || exceptions.some((allows) => allows(destination));
}
