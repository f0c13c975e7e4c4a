import { useEffect, useState, type ReactNode } from 'react';
import { isLugeError, toFailure, type Failure } from '../../src/core/errors.ts';
import type { Preview } from '../../src/server/schemas/edit.ts';
import { call, sharePath } from '../api.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice } from '../parts/failure-notice.tsx';
import { Tick } from '../parts/field.tsx';
import { Loading } from '../parts/placeholders.tsx';
import { Changes } from './changes.tsx';
import { requestOf, save } from './draft-store.ts';
import { CheckNotice, EffectNotice } from './review-notices.tsx';
import type { EditableDraft } from './use-draft.ts';

interface Props {
  readonly draft: EditableDraft;
  readonly onConflict: () => void;
  readonly onClose: () => void;
}

/** Shows what an edit will do, and then saves it. */
export function Review({ draft, onConflict, onClose }: Props): ReactNode {
  const { base, edits, isSaving } = draft;
  const [preview, setPreview] = useState<Preview>();
  const [refusal, setRefusal] = useState<Failure>();
  const [agreed, setAgreed] = useState<readonly string[]>([]);
  const { name } = base.share;
  const { effects = [], checks = [] } = preview ?? {};
  const failure = refusal ?? draft.failure;

  useEffect(() => {
    call<Preview>('POST', `${sharePath(name)}/settings/preview`, requestOf(draft)).then(
      setPreview,
      (error) => (isLugeError(error, 'conflict') ? onConflict() : setRefusal(toFailure(error))),
    );
  }, []);

  // A failing check does not forbid saving, as a destination that is down must not keep a share from being edited.
  const risks = [
    effects.some(({ level }) => level === 'danger') &&
      'Keep only the latest increment, and remove the other rows',
    checks.some(({ level }) => level === 'error') && 'Save although the check fails',
  ].filter((risk) => risk !== false);
  const consent = risks.map((risk) => (
    <Tick
      key={risk}
      checked={agreed.includes(risk)}
      onChange={(isOn) => setAgreed(isOn ? [...agreed, risk] : agreed.filter((each) => each !== risk))}
    >
      {risk}
    </Tick>
  ));
  const action = (
    <button
      className={`button ${risks.length > 0 ? 'danger' : 'primary'}`}
      disabled={!preview || agreed.length < risks.length}
      // A disabled button would lose the focus.
      aria-disabled={isSaving}
      onClick={() =>
        isSaving || void save(name, { base, edits }).then((hasMoved) => hasMoved && onConflict())
      }
    >
      {isSaving ? 'Saving…' : 'Save'}
    </button>
  );
  return (
    <Dialog title="What saving will do" {...{ consent, action, onClose }} isUnderWay={isSaving}>
      <FailureNotice failure={failure} />
      {!preview && !failure && <Loading />}
      {(['error', 'warning'] as const).map((level) =>
        checks.map((check, index) => check.level === level && <CheckNotice key={index} {...check} />),
      )}
      {effects.map((effect, index) => (
        <EffectNotice key={index} {...effect} />
      ))}
      {preview && <Changes changes={preview.changes} />}
    </Dialog>
  );
}
