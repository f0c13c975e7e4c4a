import { useState, type ReactNode } from 'react';
import { describeRemoved } from '../../src/core/describe-removed.ts';
import type { Upkeep } from '../../src/server/schemas/destinations.ts';
import { call, destinationPath } from '../api.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice, Warnings } from '../parts/failure-notice.tsx';
import { Tick } from '../parts/field.tsx';
import { toast } from '../parts/toasts.tsx';
import { linkTo } from '../routes.ts';
import { refreshLiveAnswers } from '../use-answer.ts';
import { useRequest } from '../use-request.ts';
import type { DestinationProps } from './destination-page.tsx';

export function OffboardButton({ share, view: { name, origin } }: DestinationProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [isPurging, setPurging] = useState(false);
  // It is kept here, so that the receipt comes even if the question was closed meanwhile.
  const { answer: receipt, failure, isLoading, send, reset } = useRequest<Upkeep | undefined>();
  const path = destinationPath(share, name);
  const toList = (): void => location.assign(linkTo({ share, isDestinations: true }));

  async function offboard(): Promise<Upkeep | undefined> {
    if (isPurging) return call<Upkeep>('POST', `${path}/purge`, {}).finally(refreshLiveAnswers);
    await call('DELETE', path);
    toast(`Removed ${name}`);
    toList();
    return undefined;
  }

  function close(): void {
    setOpen(false);
    if (isLoading) return;
    setPurging(false);
    reset();
    if (receipt?.failures.length === 0) toList();
  }

  const consent = !isLoading && (
    <Tick checked={isPurging} onChange={setPurging}>
      Also delete all that Luge delivered there, for good
    </Tick>
  );
  const action = !isLoading && (
    <button
      className="button danger"
      disabled={origin === 'file' && !isPurging}
      onClick={() => send(offboard)}
    >
      {isPurging ? 'Delete and remove' : 'Remove'}
    </button>
  );
  return (
    <>
      <button className="button last" onClick={() => setOpen(true)}>
        {isLoading ? 'Offboarding…' : 'Offboard'}
      </button>
      {receipt ? (
        <Receipt {...{ name, origin, receipt }} onClose={close} />
      ) : (
        (isOpen || failure) && (
          <Dialog title={`Offboard ${name}?`} consent={consent} action={action} onClose={close}>
            <p>
              {origin === 'file'
                ? 'It is set in luge.yaml. To stop delivering and leave its data, take it out there and run "luge apply".'
                : 'It gets no more deliveries, its credentials are deleted, and its Delta Sharing tokens end. What it has stays, unless you say otherwise.'}
            </p>
            {isLoading && <p role="status">Offboarding. It goes on if you close this.</p>}
            <FailureNotice failure={failure} />
          </Dialog>
        )
      )}
    </>
  );
}

interface ReceiptProps {
  readonly name: string;
  readonly origin: 'file' | 'added';
  readonly receipt: Upkeep;
  readonly onClose: () => void;
}

function Receipt({ name, origin, receipt: { purged, failures }, onClose }: ReceiptProps): ReactNode {
  const unreached = purged.flatMap((each) => each.unreached.map((sentence) => `Not deleted: ${sentence}`));
  const standing =
    failures.length > 0
      ? 'is paused, and not yet removed'
      : unreached.length > 0
        ? 'is removed, but some data stays'
        : 'is removed';
  return (
    <Dialog title={`${name} ${standing}`} onClose={onClose}>
      {failures.map(({ failure }, position) => (
        <FailureNotice key={position} failure={failure} />
      ))}
      {failures.length > 0 && <p>Offboard it again to finish.</p>}
      <Warnings warnings={unreached} />
      {origin === 'file' && failures.length === 0 && (
        <Warnings
          warnings={['Take it out of luge.yaml too, or "luge apply --force" delivers to it again.']}
        />
      )}
      {purged.map(({ place, removed }) => (
        <p key={place}>
          {place}: {describeRemoved(removed)}
        </p>
      ))}
    </Dialog>
  );
}
