import type { Extraction, ExtractionSummary, HashesPart, LocalPart } from '../connectors/source.ts';
import type { Job } from '../core/job.ts';
import { totals } from '../log/next-manifest.ts';

/** All that an extraction gave, in scratch. */
export interface ReadParts extends Pick<Extraction, 'keyIsUnique' | 'hashing'> {
  readonly parts: readonly LocalPart[];
  readonly hashes: readonly HashesPart[];
  readonly summary: ExtractionSummary;
}

/** For a request with no `staging`. It closes the extraction. */
export async function readParts(extraction: Extraction, job: Job): Promise<ReadParts> {
  try {
    const parts: LocalPart[] = [];
    const hashes: HashesPart[] = [];
    for await (const part of extraction.parts) {
      if (part.kind === 'local') parts.push(part);
      if (part.kind === 'hashes') hashes.push(part);
      job.signal.throwIfAborted();
      job.report({ step: 'reading', ...totals(parts) });
    }
    const { keyIsUnique, hashing } = extraction;
    return { parts, hashes, keyIsUnique, hashing, summary: await extraction.summary() };
  } finally {
    await extraction.close();
  }
}
