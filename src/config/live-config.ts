import { EventEmitter } from 'node:events';
import { Connections } from '../connectors/connections.ts';
import { toFailure, type Failure } from '../core/errors.ts';
import { sameSettings } from '../settings/changes.ts';
import { ConfigFiles } from './config-files.ts';
import { filesOf, readConfig, type Config } from './load-config.ts';

/** The last good config. Its connections stay open until it is released. */
export interface Loan {
  readonly config: Config;
  readonly connections: Connections;
  /** Why the file as it is now cannot be used. */
  readonly problem?: Failure;
  readonly release: () => void;
}

/** A file that could not be used is read again this often unchanged, as the fault may have been a passing one. */
const retryMs = 10_000;

/** The config file as it is now. Work ends on the connections that it began with, which are closed after it. */
export class LiveConfig extends EventEmitter<{ changed: []; refused: [Failure] }> {
  private latest: Connections;
  private files: ConfigFiles;
  private refusal?: { readonly problem: Failure; readonly at: number };
  private looking?: Promise<void>;
  /** How many loans each set of open connections has. */
  private readonly loans = new Map<Connections, number>();

  constructor(private config: Config) {
    super();
    this.files = filesOf(config);
    this.latest = this.open(config);
  }

  async borrow(): Promise<Loan> {
    await this.look();
    return this.borrowLatest();
  }

  /** With no look at the file. */
  borrowLatest(): Loan {
    const { config, latest: connections, refusal } = this;
    this.count(connections, 1);
    return { config, connections, problem: refusal?.problem, release: () => this.count(connections, -1) };
  }

  async use<T>(work: (loan: Loan) => Promise<T>): Promise<T> {
    const loan = await this.borrow();
    try {
      return await work(loan);
    } finally {
      loan.release();
    }
  }

  /** Takes up the file if it or a secret has changed, and is good. */
  look(): Promise<void> {
    return (this.looking ??= this.reloadIfDue().finally(() => (this.looking = undefined)));
  }

  async hasReplaced(connections: Connections): Promise<boolean> {
    await this.look();
    return connections !== this.latest;
  }

  fingerprint(): string {
    return this.latest.fingerprint();
  }

  /** Blanks the secrets of all connections that are open. */
  redact(text: string): string {
    return [...this.loans.keys()].reduce((safe, connections) => connections.redact(safe), text);
  }

  async close(): Promise<void> {
    await Promise.all([...this.loans.keys()].map((connections) => connections.close()));
  }

  private async reloadIfDue(): Promise<void> {
    const isRetryDue = this.refusal !== undefined && Date.now() - this.refusal.at > retryMs;
    if (!isRetryDue && !(await this.files.haveChanged())) return;
    this.files = await ConfigFiles.at(this.files.path);
    await readConfig(this.files.path, this.files).then(
      (config) => this.takeUp(config),
      (error: unknown) => this.refuse(toFailure(error)),
    );
  }

  private takeUp(config: Config): void {
    const isSame = sameSettings(this.config.connections, config.connections);
    [this.config, this.refusal] = [config, undefined];
    if (isSame) return;
    const old = this.latest;
    this.latest = this.open(config);
    this.count(old, 0);
    this.emit('changed');
  }

  private refuse(problem: Failure): void {
    const isNews = problem.message !== this.refusal?.problem.message;
    this.refusal = { problem, at: Date.now() };
    if (isNews) this.emit('refused', problem);
  }

  private open(config: Config): Connections {
    const connections = new Connections(config.connections, config.directory);
    this.loans.set(connections, 0);
    return connections;
  }

  private count(connections: Connections, change: number): void {
    const loans = this.loans.get(connections)! + change;
    this.loans.set(connections, loans);
    if (loans > 0 || connections === this.latest) return;
    this.loans.delete(connections);
    void connections.close();
  }
}
