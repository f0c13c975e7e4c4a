import { useState, type ReactNode } from 'react';
import type { Outcome } from '../../src/server/schemas/destinations.ts';
import type { Choices, Grants } from '../../src/server/schemas/recipient.ts';
import { call, destinationPath, sharePath } from '../api.ts';
import { Dialog } from '../parts/dialog.tsx';
import { FailureNotice, Warnings } from '../parts/failure-notice.tsx';
import { Card, PageHeader } from '../parts/layout.tsx';
import { Notice } from '../parts/notice.tsx';
import { Answered } from '../parts/placeholders.tsx';
import { toast } from '../parts/toasts.tsx';
import { useMayAct } from '../role.ts';
import { linkTo } from '../routes.ts';
import { useAnswer } from '../use-answer.ts';
import { useRequest } from '../use-request.ts';
import { ContentFields } from './content-fields.tsx';
import { emptyForm, lackOf, settingsOf, type DestinationForm } from './destination-form.ts';
import { destinationsTrail } from './destinations-tab.tsx';
import { PlaceFields } from './place-fields.tsx';
import { PreviewButton } from './rows-preview.tsx';

export function NewDestination({ share }: { share: string }): ReactNode {
  const asked = useAnswer<Choices>(`${sharePath(share)}/destination-choices`);
  const [form, setForm] = useState(emptyForm);
  const mayAct = useMayAct();
  const change = (changes: Partial<DestinationForm>): void => setForm({ ...form, ...changes });
  return (
    <>
      <PageHeader trail={destinationsTrail(share)} title="New destination" />
      <Answered asked={asked}>
        {(choices) =>
          mayAct ? (
            <>
              <PlaceFields {...{ form, choices, change }} />
              <ContentFields {...{ form, choices, change }} />
              <TryAndSave share={share} form={form} />
            </>
          ) : (
            <Notice level="info" title="Adding a destination takes the console's full token." />
          )
        }
      </Answered>
    </>
  );
}

function TryAndSave({ share, form }: { share: string; form: DestinationForm }): ReactNode {
  const [name, settings] = [form.name.trim(), settingsOf(form)];
  const path = destinationPath(share, name);
  const lack = lackOf(form);
  const isReady = lack === undefined;
  // A result is of the settings that it was asked for, and goes when they change.
  const about = JSON.stringify([name, form.kind, settings]);
  const grants = useRequest<Grants>(about);
  const test = useRequest<{ warnings: string[] }>(about);
  const saving = useRequest<Outcome>(about);
  const open = (): void => location.assign(linkTo({ share, destination: name }));

  async function save(): Promise<Outcome> {
    const outcome = await call<Outcome>('POST', `${sharePath(share)}/destinations`, {
      destinations: { [name]: settings },
    });
    toast(`Added ${name}`);
    if (outcome.warnings.length === 0) open();
    return outcome;
  }

  return (
    <Card title="Try it, and save">
      <div className="bar">
        <button
          className="button"
          disabled={!isReady}
          onClick={() =>
            grants.send(() => call('POST', `${path}/grants`, { settings, isShared: form.kind === 'sharing' }))
          }
        >
          Show grants
        </button>
        <button
          className="button"
          disabled={!isReady}
          onClick={() => test.send(() => call('POST', `${path}/test`, { settings }))}
        >
          {test.isLoading ? 'Testing…' : 'Test connection'}
        </button>
        <PreviewButton share={share} destination={name} settings={settings} isDisabled={!isReady} />
        <button className="button primary last" disabled={!isReady} onClick={() => saving.send(save)}>
          {saving.isLoading ? 'Saving…' : 'Save'}
        </button>
      </div>
      <FailureNotice failure={saving.failure ?? test.failure ?? grants.failure} />
      {test.answer && !saving.failure && (
        <Notice level="info" title="The test passed. Nothing is saved yet." />
      )}
      <Warnings warnings={test.answer?.warnings} />
      {grants.answer && <GrantList {...grants.answer} />}
      <p className="none">{lack ?? 'Saving tests it again, and its first delivery follows at once.'}</p>
      {!!saving.answer?.warnings.length && (
        <Dialog title={`Added ${name}, with warnings`} onClose={open}>
          <Warnings warnings={saving.answer.warnings} />
        </Dialog>
      )}
    </Card>
  );
}

function GrantList({ grants }: Grants): ReactNode {
  return (
    <ul className="grants" aria-label="Grants">
      {grants.length === 0 && <li>This connection needs no grant from them.</li>}
      {grants.map(({ step, text }) => (
        <li key={step}>
          {step}
          {text && <pre>{text}</pre>}
        </li>
      ))}
    </ul>
  );
}
