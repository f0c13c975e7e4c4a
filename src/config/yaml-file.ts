import { stat } from 'node:fs/promises';
import { isMap, isScalar, isSeq, LineCounter, parseDocument, type Document, type Node } from 'yaml';
import { LugeError, messageOf } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import { formatSize } from '../core/quantities.ts';
import { describeProblem, type Problem } from '../settings/parse.ts';
import { readText } from '../system/read-text.ts';
import { respelledTenant } from './tenant-numbers.ts';
import { excessiveAlias, repeatedKey, strangeSpace, type YamlProblem } from './yaml-problems.ts';

/** Finding a line takes a walk through each map on its path. */
const mostLocated = 500;

/** A parsed YAML file that can say on which line a setting stands. */
export class YamlFile {
  private constructor(
    private readonly path: string,
    readonly document: Document,
    private readonly lines: LineCounter,
  ) {}

  static async read(path: string): Promise<YamlFile> {
    const found = await stat(path).catch(() => undefined);
    if (!found?.isFile()) {
      throw new LugeError(
        'config-invalid',
        `There is no config file at ${path}.`,
        'Write one with "luge init", or name yours with --config.',
      );
    }
    if (found.size > limits.configBytes) {
      throw new LugeError(
        'config-invalid',
        `${path} is larger than ${formatSize(limits.configBytes)}.`,
        'Split it into several files.',
      );
    }
    const saved = await readText(path).catch((error: unknown) => {
      const message = `${path} cannot be read: ${messageOf(error)}.`;
      throw new LugeError('config-invalid', message, 'Save it as UTF-8, where this user may read it.');
    });
    return YamlFile.parse(saved, path);
  }

  /** `path` says in messages where the text is from. */
  static parse(saved: string, path: string): YamlFile {
    // YAML takes a lone CR for a line break, and the parser does not.
    const text = saved.replace(/\r(?!\n)/g, '\n');
    const lines = new LineCounter();
    // Pretty errors quote the file, which may hold a secret.
    const document = parseDocument(text, {
      lineCounter: lines,
      merge: true,
      prettyErrors: false,
      uniqueKeys: false,
    });
    const [error] = document.errors;
    const problem: YamlProblem | undefined =
      strangeSpace(document, text) ??
      (error
        ? { offset: error.pos[0], message: withoutQuotation(error.message) }
        : (repeatedKey(document) ?? excessiveAlias(document) ?? respelledTenant(document)));
    if (problem) {
      const hint =
        problem.hint ??
        'Correct the YAML. Indent with spaces, and put quotes around a value that has ${…}, * or ": " in it.';
      throw new LugeError(
        'config-invalid',
        `${path}:${lines.linePos(problem.offset).line}: ${problem.message}.`,
        hint,
      );
    }
    return new YamlFile(path, document, lines);
  }

  data(): unknown {
    try {
      // As plain JSON, in which no two settings are one object.
      return JSON.parse(JSON.stringify(this.document.toJS({ maxAliasCount: -1 })));
    } catch (error) {
      throw new LugeError(
        'config-invalid',
        `${this.path}: ${withoutQuotation(messageOf(error))}.`,
        'Check its anchors and aliases, and put quotes around a value that starts with *.',
      );
    }
  }

  refuse(problems: readonly Problem[]): never {
    const located = problems.slice(0, mostLocated).map((problem) => ({
      line: this.lineOf(problem.path),
      text: describeProblem(problem),
    }));
    const shown = located.sort((a, b) => a.line - b.line).slice(0, 10);
    const message = shown.map(({ line, text }) => `${this.path}:${line}: ${text}`).join('\n');
    throw new LugeError(
      'config-invalid',
      message,
      `Correct ${shown.length > 1 ? 'these' : 'it'}, and run the command again.`,
    );
  }

  /** The line of the setting, or of the nearest one above it that is written out. */
  private lineOf(path: readonly PropertyKey[]): number {
    let node: unknown = this.document.contents;
    let offset = 0;
    for (const key of path) {
      const pair = isMap(node)
        ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
        : undefined;
      node = isSeq(node) ? node.items[Number(key)] : pair?.value;
      offset = ((pair?.key ?? node) as Node | undefined)?.range?.[0] ?? offset;
    }
    return this.lines.linePos(offset).line;
  }
}

/** After a colon the parser quotes the file, as it does a password that starts with `*` or `|`. */
function withoutQuotation(message: string): string {
  return message.replace(/(: |\n).*/s, '').slice(0, 200);
}
