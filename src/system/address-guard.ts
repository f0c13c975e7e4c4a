import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP, type BlockList, type LookupFunction } from 'node:net';
import { LugeError } from '../core/errors.ts';
import { addressRanges, canonicalHost, isAmong, isPublicAddress } from './public-address.ts';

export type Resolver = (name: string) => Promise<LookupAddress[]>;

const variable = 'LUGE_RECIPIENT_HOSTS';

/** Keeps a connection that a recipient has written to public addresses, and to the hosts that the operator lists. */
export class AddressGuard {
  private readonly names: ReadonlySet<string | undefined>;
  private readonly ranges: BlockList;

  constructor(
    /** Names, addresses and ranges, with commas between them. */
    listed = process.env[variable] ?? '',
    private readonly resolve: Resolver = (name) => lookup(name, { all: true }),
  ) {
    const entries = listed.split(/[\s,]+/).filter(Boolean);
    const isName = (entry: string): boolean => !isIP(entry) && canonicalHost(entry) !== undefined;
    this.names = new Set(entries.filter(isName).map(canonicalHost));
    try {
      this.ranges = addressRanges(entries.filter((entry) => !isName(entry)));
    } catch {
      const hint = 'List names, addresses and ranges, with no ports: db.internal,10.2.0.0/16.';
      throw new LugeError('config-invalid', `${variable} holds something that is no host.`, hint);
    }
  }

  /** All of a host's addresses, IPv4 first. One that is not allowed refuses the host. */
  async addressesOf(host: string): Promise<LookupAddress[]> {
    const name = canonicalHost(host);
    if (name === undefined)
      throw new LugeError('config-invalid', 'A host is neither a name nor an address.', 'Correct it.');
    const family = isIP(name);
    const found = family ? [{ address: name, family }] : await this.resolve(name).catch(() => []);
    if (found.length === 0)
      throw new LugeError('unavailable', `The host "${name}" was not found.`, 'Check its name.');
    const isAllowed = ({ address }: LookupAddress): boolean =>
      isPublicAddress(address) || isAmong(this.ranges, address);
    if (this.names.has(name) || found.every(isAllowed)) return found.toSorted((a, b) => a.family - b.family);
    throw new LugeError(
      'config-invalid',
      `The host "${name}" is not at a public address.`,
      `Use one that is, or have Luge's operator list it in ${variable}.`,
    );
  }

  /** For a driver that finds addresses and follows redirects by itself, so that only a trusted host will do. */
  requireListed(host: string): void {
    const name = canonicalHost(host) ?? '';
    if (isIP(name) ? isAmong(this.ranges, name) : this.names.has(name)) return;
    throw new LugeError(
      'config-invalid',
      `The host "${name}" is not the service's own, and Luge cannot see where it would send this driver.`,
      `Leave that setting out, or have Luge's operator list the host in ${variable}.`,
    );
  }

  /** For a socket, so that it connects to the very address that was checked. Node calls it for names only. */
  readonly lookup: LookupFunction = (host, { all }, done) => {
    this.addressesOf(host).then(
      (found) => (all ? done(null, found) : done(null, found[0]!.address, found[0]!.family)),
      (error: Error) => done(error, []),
    );
  };
}
