// How the actions taken through the API lie in a share's store. Recipients may be able to read that, so names are encrypted.
import type { Connections } from '../connectors/connections.ts';
import { isLugeError, LugeError, type ErrorCode } from '../core/errors.ts';
import { shareNotesFolder, type NotesHome } from '../destinations/followed-folder.ts';
import { RevisedDocument } from '../log/revised-document.ts';
import { KeyRing, type Sealed } from '../recipients/added/key-ring.ts';

/** What an action was about. With neither list, it was about the whole share. */
export interface ActionSubject {
  readonly tables?: readonly string[];
  readonly destinations?: readonly string[];
  /** How many more names there were than the lists hold. */
  readonly others?: number;
  readonly detail?: string;
}

export interface RecordedAction {
  readonly id: string;
  readonly at: string;
  readonly title: string;
  /** One that was cut off stays `begun`. */
  readonly outcome: 'begun' | 'done' | 'failed';
  /** Only the code, as a failure's message may repeat what the request held. */
  readonly code?: ErrorCode;
  /** Absent without the key that encrypted it. */
  readonly subject?: ActionSubject;
}

interface StoredAction extends Omit<RecordedAction, 'subject'> {
  readonly sealed?: Sealed;
}

/** For each title and outcome, so that a script which asks for a sync each minute pushes out no purge. */
export const actionsKept = 100;

export class ActionRecord {
  private constructor(
    private readonly document: RevisedDocument<{ readonly actions: readonly StoredAction[] }>,
    private readonly url: string,
    private readonly directory: string,
    private readonly owner: readonly string[],
  ) {}

  static async open(connections: Connections, share: NotesHome): Promise<ActionRecord> {
    const folder = await shareNotesFolder(connections, share, 'actions');
    const document = new RevisedDocument(folder, { actions: [] as readonly StoredAction[] });
    return new ActionRecord(document, folder.url, connections.directory, [share.name, 'actions']);
  }

  /** Newest first. */
  async read(): Promise<RecordedAction[]> {
    const [{ actions }, keys] = await Promise.all([
      this.document.read().catch(this.explain),
      KeyRing.load(this.directory),
    ]);
    return actions.map(({ sealed, ...action }) => {
      const text = sealed && ifPossible(() => keys.open(sealed, this.owner, 'The names'));
      return { ...action, subject: text ? (JSON.parse(text) as ActionSubject) : undefined };
    });
  }

  /** Each replaces the one with its id. Without a key, the rest of it is still recorded. */
  async write(given: readonly RecordedAction[]): Promise<void> {
    const keys = await KeyRing.load(this.directory, { create: true });
    const added = given.map(({ subject = {}, ...action }) => ({
      ...action,
      sealed: ifPossible(() => keys.seal(JSON.stringify(subject), this.owner)),
    }));
    await this.document
      .update(({ actions }) => ({ actions: latestActions(actions, added) }))
      .catch(this.explain);
  }

  /** Encrypts with the first key all that can be opened. */
  async rekey(): Promise<void> {
    if ((await this.document.read().catch(this.explain)).actions.length === 0) return;
    const keys = await KeyRing.load(this.directory);
    const resealed = (sealed: Sealed): Sealed =>
      ifPossible(() => keys.seal(keys.open(sealed, this.owner, 'The names'), this.owner)) ?? sealed;
    await this.document.update(({ actions }) => ({
      actions: actions.map((action) => ({ ...action, sealed: action.sealed && resealed(action.sealed) })),
    }));
    await this.document.forgetEarlier();
  }

  private readonly explain = (error: unknown): never => {
    if (!isLugeError(error, 'delivery-damaged')) throw error;
    throw new LugeError(error.code, error.message, `Put it back from a copy, or delete ${this.url}.`);
  };
}

/** Those of both lists that are kept, newest first. Where both have an id, `added` has the last word. */
export function latestActions<Action extends Omit<RecordedAction, 'subject'>>(
  known: readonly Action[],
  added: readonly Action[],
): Action[] {
  const byId = new Map([...known, ...added].map((action) => [action.id, action]));
  const counts = new Map<string, number>();
  return [...byId.values()]
    .sort((a, b) => b.at.localeCompare(a.at))
    .filter(({ title, outcome }) => {
      const kind = `${outcome} ${title}`;
      return counts.set(kind, (counts.get(kind) ?? 0) + 1).get(kind)! <= actionsKept;
    });
}

function ifPossible<T>(useKey: () => T): T | undefined {
  try {
    return useKey();
  } catch (error) {
    if (!isLugeError(error)) throw error;
    return undefined;
  }
}
