// A layer may import only the layers before it.
const layers = [
  'core',
  'settings',
  'scheduler',
  'workflows',
  'system',
  'engine',
  'stores',
  'connectors',
  'config',
  'log',
  'sync',
  'verify',
  'destinations',
  'retention',
  'tenants',
  'discovery',
  'recipients',
  'erasure',
  'overrides',
  'sharing',
  'trials',
  'activities',
  'worker',
  'client',
  'server',
  'cli',
];

const pure = 'core|settings|scheduler';

const pointOneWay = layers.slice(0, -1).map((layer, index) => ({
  name: `${layer}-imports-only-earlier-layers`,
  severity: 'error',
  from: { path: `^src/${layer}/` },
  to: {
    path: `^src/(${layers.slice(index + 1).join('|')})/`,
    // Workflows call activities through their types.
    ...(layer === 'workflows' && { dependencyTypesNot: ['type-only'] }),
  },
}));

module.exports = {
  forbidden: [
    ...pointOneWay,
    {
      name: 'every-folder-is-a-layer',
      severity: 'error',
      from: {},
      to: { path: '^src/[^/]+/', pathNot: `^src/(${layers.join('|')})/` },
    },
    {
      name: 'workflows-import-only-pure-folders',
      severity: 'error',
      from: { path: '^src/workflows/' },
      to: { path: '^src/', pathNot: `^src/(${pure}|workflows)/|^src/activities/index.ts$` },
    },
    {
      name: 'workflow-code-does-no-io',
      severity: 'error',
      from: { path: `^src/(${pure}|workflows)/` },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'temporal-stays-at-the-edge',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/(workflows|activities|worker|client)/' },
      to: { path: '@temporalio/' },
    },
    { name: 'no-circles', severity: 'error', from: {}, to: { circular: true } },
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
