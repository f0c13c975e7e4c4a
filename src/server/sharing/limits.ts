/** docs/delta-sharing.md lists them. Each server counts by itself. */
export const sharingLimits = {
  bodyBytes: 1_000_000,
  /** For a request to arrive whole. */
  requestMs: 30_000,
  /** For a connection on which nothing moves. */
  idleMs: 120_000,
  itemsPerPage: 500,
  urlLifetimeMs: 3_600_000,
  /** The three counts below are for this long. */
  windowMs: 10_000,
  callsPerRecipient: 300,
  fileRequestsPerRecipient: 10_000,
  /** Requests whose token the server has not seen to be good, as each costs a read of the store. */
  unknownPerAddress: 100,
} as const;
