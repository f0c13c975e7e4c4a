import { useState, type ReactNode } from 'react';
import type { Outcome } from '../../src/server/schemas/destinations.ts';
import { call, destinationPath } from '../api.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice, Warnings } from '../parts/failure-notice.tsx';
import { toast } from '../parts/toasts.tsx';
import { refreshLiveAnswers } from '../use-answer.ts';
import { useRequest } from '../use-request.ts';
import { filledIn, type Texts } from './destination-form.ts';
import type { DestinationProps } from './destination-page.tsx';
import { ownTypes, type OwnType } from './own-types.ts';
import { OwnFields } from './place-fields.tsx';

/** Only for a recipient's own connection. One of the config file is changed there. */
export function CredentialsButton({
  share,
  view: { name, type = '', address },
}: DestinationProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const own = ownTypes[type];
  if (!own || address === undefined) return null;
  return (
    <>
      <button className="button" onClick={() => setOpen(true)}>
        Change credentials
      </button>
      {isOpen && <Credentials {...{ share, name, own }} onClose={() => setOpen(false)} />}
    </>
  );
}

interface Props {
  readonly share: string;
  readonly name: string;
  readonly own: OwnType;
  readonly onClose: () => void;
}

function Credentials({ share, name, own, onClose }: Props): ReactNode {
  const [texts, setTexts] = useState<Texts>({});
  const [storeTexts, setStoreTexts] = useState<Texts>({});
  const saving = useRequest<Outcome>();
  const [fields, storeFields] = [credentialsIn(own.fields), credentialsIn(own.store ?? {})];
  const store = replacing(storeFields, storeTexts);
  const connection = { ...replacing(fields, texts), ...(store && { store }) };

  async function save(): Promise<Outcome> {
    const outcome = await call<Outcome>('PATCH', destinationPath(share, name), { connection });
    toast(
      outcome.changed.length > 0
        ? `Changed the credentials of ${name}`
        : `${name} has those credentials already`,
    );
    refreshLiveAnswers();
    if (outcome.warnings.length === 0) onClose();
    return outcome;
  }

  const action = !saving.answer && (
    <button
      className="button primary"
      disabled={Object.keys(connection).length === 0}
      onClick={() => saving.send(save)}
    >
      {saving.isLoading ? 'Testing…' : 'Test and save'}
    </button>
  );
  return (
    <Dialog title={`New credentials for ${name}`} action={action} onClose={onClose}>
      <p>These replace the stored ones, which are never shown. If the test fails, the old ones stay.</p>
      <OwnFields fields={fields} texts={texts} onChange={setTexts} />
      <OwnFields fields={storeFields} texts={storeTexts} onChange={setStoreTexts} />
      <FailureNotice failure={saving.failure} />
      <Warnings warnings={saving.answer?.warnings} />
    </Dialog>
  );
}

function credentialsIn(fields: OwnType['fields']): OwnType['fields'] {
  return Object.fromEntries(Object.entries(fields).filter(([, { isCredential }]) => isCredential));
}

/** A patch that takes out what is left empty, so that no old key stays beside a new token. Undefined if all is empty. */
function replacing(fields: OwnType['fields'], texts: Texts): object | undefined {
  const given = Object.entries(filledIn(fields, texts));
  if (given.every(([, text]) => text === undefined)) return undefined;
  // Luge puts it back where there is still a role.
  const role = 'roleArn' in fields && { externalId: null };
  return { ...Object.fromEntries(given.map(([name, text]) => [name, text ?? null])), ...role };
}
