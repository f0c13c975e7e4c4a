// The thread in which Temporal's worker runs workflows.
require('./code-cache.cjs').requireCached(require.resolve('../dist/worker/workflow-thread.cjs'));
