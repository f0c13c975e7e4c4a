/** Sizes past which Luge refuses at once. docs/configuration.md lists them. */
export const limits = {
  configBytes: 4_000_000,
  secretBytes: 1_000_000,
  yamlAliases: 20_000,
  /** As JSON, with the defaults. A workflow may have to carry two copies, beside its state. */
  shareBytes: 350_000,
  tablesPerShare: 2000,
  includePatterns: 500,
  destinationsPerShare: 5000,
  /** Those that a workflow's own settings can hold. More are kept in the share's store. */
  destinationsInWorkflow: 100,
  tenantsPerDestination: 1000,
  tenantLength: 1000,
  columnsPerTable: 2000,
  nameLength: 128,
  filterLength: 20_000,
  valueBytes: 256_000_000,
  entityBytes: 4_000_000,
  schemaBytes: 1_000_000,
  columnsPerFamily: 1500,
  nestingDepth: 64,
  keysErased: 100_000,
  keyFileBytes: 50_000_000,
  /** Of each kind, for each copy that differs. */
  keysNamed: 100,
  /** Copies that were not the same, described in one share's status. */
  verdictsKept: 500,
  /** Recipients that were not the same, described for each table. */
  recipientVerdictsShown: 20,
  /** Events that wait for one webhook. Past this, the oldest are dropped. */
  unsentEventBytes: 1_500_000,
} as const;
