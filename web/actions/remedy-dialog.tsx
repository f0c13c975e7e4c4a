import type { ReactNode } from 'react';
import type { Trouble } from '../../src/server/schemas/status.ts';
import { AcceptDialog } from './accept-dialog.tsx';
import { AllowDialog } from './allow-dialog.tsx';
import { FoldDialog } from './fold-dialog.tsx';
import { WorkDialog } from './work-dialog.tsx';

export const remedyTitles = { repair: 'Repair', fold: 'Fold', accept: 'Accept', allow: 'Allow' };

interface Props {
  readonly share: string;
  readonly trouble: Trouble;
  readonly onClose: () => void;
}

export function RemedyDialog({ share, trouble, onClose }: Props): ReactNode {
  const { remedy, table = '', destination = '' } = trouble;
  const common = { share, table, destination, onClose };
  switch (remedy?.kind) {
    case 'repair':
      return <WorkDialog work="repair" scope={{ table, destination: trouble.destination }} {...common} />;
    case 'fold':
      return <FoldDialog {...common} />;
    case 'accept':
      return <AcceptDialog {...common} />;
    case 'allow':
      return <AllowDialog columns={remedy.columns} {...common} />;
    case undefined:
      return null;
  }
}
