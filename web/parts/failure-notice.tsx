import type { ReactNode } from 'react';
import type { Failure } from '../../src/core/errors.ts';
import { Notice } from './notice.tsx';

export function FailureNotice({ failure }: { failure: Failure | undefined }): ReactNode {
  return (
    failure && (
      <Notice level="error" title={failure.message}>
        {failure.hint}
      </Notice>
    )
  );
}

export function Warnings({ warnings = [] }: { warnings: readonly string[] | undefined }): ReactNode {
  return warnings.map((warning) => <Notice key={warning} level="warning" title={warning} />);
}
