import { useState, type ReactNode } from 'react';
import type { MadeProfile, Tokens } from '../../src/server/schemas/recipient.ts';
import { call, destinationPath } from '../api.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice, Warnings } from '../parts/failure-notice.tsx';
import { TextField } from '../parts/field.tsx';
import { Card } from '../parts/layout.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { formatTime } from '../parts/time.tsx';
import { toast } from '../parts/toasts.tsx';
import { useMayAct } from '../role.ts';
import { refreshLiveAnswers, useAnswer } from '../use-answer.ts';
import { useRequest } from '../use-request.ts';

export function SharingTokens({ share, destination }: { share: string; destination: string }): ReactNode {
  const path = `${destinationPath(share, destination)}/tokens`;
  const asked = useAnswer<Tokens>(path, { isLive: true, interval: 30_000 });
  const [isMaking, setMaking] = useState(false);
  const [revoked, setRevoked] = useState<string>();
  const mayAct = useMayAct();
  const make = mayAct && (
    <button className="button aside" onClick={() => setMaking(true)}>
      Make a profile
    </button>
  );
  return (
    <Card title="Delta Sharing" aside={make}>
      <Answered asked={asked}>
        {({ tokens }) =>
          tokens.length === 0 ? (
            <p className="none">
              It has no token. With a profile, they can read this lake with no cloud account.
            </p>
          ) : (
            <ul className="events">
              {tokens.map(({ id, expiresAt, isExpired }) => (
                <li key={id}>
                  <span>
                    <span className="exact">{id}</span>{' '}
                    <small>
                      {isExpired ? 'expired' : 'until'} {formatTime(expiresAt)}
                    </small>
                  </span>
                  {mayAct && (
                    <button className="button" aria-label={`Revoke ${id}`} onClick={() => setRevoked(id)}>
                      Revoke
                    </button>
                  )}
                </li>
              ))}
            </ul>
          )
        }
      </Answered>
      {isMaking && <NewProfile {...{ path, destination }} onClose={() => setMaking(false)} />}
      {revoked && <Revoke path={path} id={revoked} onClose={() => setRevoked(undefined)} />}
    </Card>
  );
}

interface DialogProps {
  readonly path: string;
  readonly onClose: () => void;
}

function NewProfile({ path, destination, onClose }: DialogProps & { destination: string }): ReactNode {
  const [expires, setExpires] = useState('90d');
  const { answer, failure, send } = useRequest<MadeProfile>();
  const make = (): Promise<MadeProfile> =>
    call<MadeProfile>('POST', path, { expires }).finally(refreshLiveAnswers);
  const text = answer && JSON.stringify(answer.profile, null, 2);
  const action = !text && (
    <button className="button primary" onClick={() => send(make)}>
      Make it
    </button>
  );
  return (
    <Dialog title={`A profile for ${destination}`} action={action} onClose={onClose}>
      {text ? (
        <>
          <p>It is a secret, and is not shown again.</p>
          <pre>{text}</pre>
          <a
            className="button"
            autoFocus
            download={`${destination}.share`}
            href={`data:application/json,${encodeURIComponent(text)}`}
          >
            Download {destination}.share
          </a>
        </>
      ) : (
        <TextField title="It expires in" hint="Up to 730d" value={expires} onChange={setExpires} />
      )}
      <FailureNotice failure={failure} />
      <Warnings warnings={answer?.warnings} />
    </Dialog>
  );
}

function Revoke({ path, id, onClose }: DialogProps & { id: string }): ReactNode {
  const { failure, send } = useRequest<void>();
  async function revoke(): Promise<void> {
    await call('DELETE', path, { id }).finally(refreshLiveAnswers);
    toast(`Revoked ${id}`);
    onClose();
  }
  const action = (
    <button className="button danger" onClick={() => send(revoke)}>
      Revoke it
    </button>
  );
  return (
    <Dialog title={`Revoke ${id}?`} action={action} onClose={onClose}>
      <p>
        Its profile stops working at once. A bucket's signed URLs that were handed out work for up to an hour
        more.
      </p>
      <FailureNotice failure={failure} />
    </Dialog>
  );
}
