import { BlockList, isIP, isIPv6 } from 'node:net';

/** IANA's special-purpose ranges, multicast, and the address at which Azure serves its own machines. */
const specialV4 = addressRanges([
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '168.63.129.16',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.0.2.0/24',
  '192.88.99.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '198.51.100.0/24',
  '203.0.113.0/24',
  '224.0.0.0/3',
]);

/** Mapped and translated IPv4 addresses lie outside it, and tunnelled ones in the special ranges. */
const globalV6 = addressRanges(['2000::/3']);
const specialV6 = addressRanges(['2001::/23', '2001:db8::/32', '2002::/16', '3fff::/20']);

export function isPublicAddress(address: string): boolean {
  if (isIPv6(address)) return isAmong(globalV6, address) && !isAmong(specialV6, address);
  return isIP(address) !== 0 && !isAmong(specialV4, address);
}

/** Of addresses, and ranges such as `10.0.0.0/8`. It throws at any other text. */
export function addressRanges(ranges: readonly string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [, address = '', bits] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return list;
}

export function isAmong(ranges: BlockList, address: string): boolean {
  return ranges.check(address, familyOf(address));
}

/** One spelling of a host, in which `0x7f.1` is `127.0.0.1`. Undefined for text that is no name or address. */
export function canonicalHost(host: string): string | undefined {
  const bare = host.replace(/^\[(.*)\]$/, '$1');
  if (!isIPv6(bare) && !/^[\w.-]+$/.test(bare)) return undefined;
  return URL.parse(`http://${isIPv6(bare) ? `[${bare}]` : bare}`)?.hostname.replace(/^\[|\]$/g, '');
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIPv6(address) ? 'ipv6' : 'ipv4';
}
