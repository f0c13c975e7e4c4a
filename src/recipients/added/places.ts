import type { Location } from '../../connectors/connector.ts';

/** A folder or a schema, as a path that starts at its service. */
export type Place = readonly string[];

/** `root` is a folder inside the connection's own. */
export function folderPlace(type: string, { container, inside }: Location, root: string): Place {
  return [type, ...segments([...container.map((part) => part?.toLowerCase()), inside, root])];
}

/** Most databases ignore the letter case of a schema's name. */
export function schemaPlace(type: string, { container, inside }: Location, schema = inside): Place {
  return [JSON.stringify([type, ...container, schema]).toLowerCase()];
}

function segments(parts: readonly (string | undefined)[]): string[] {
  return parts.flatMap((part) => part?.split(/[/\\]/).filter(Boolean) ?? []);
}

/** Who delivers where. Whoever can read a folder can read those inside it, so no place may lie within another. */
export class Places {
  private readonly owners = new Map<string, string>();
  /** For each folder, the owner of one that is in it. */
  private readonly within = new Map<string, string>();

  add(place: Place, owner: string): void {
    this.owners.set(place.join('/'), owner);
    for (const path of pathsTo(place)) this.within.set(path, owner);
  }

  /** The owner of this place, of one around it, or of one inside it. */
  rival(place: Place): string | undefined {
    const around = pathsTo(place).find((path) => this.owners.has(path));
    return around === undefined ? this.within.get(place.join('/')) : this.owners.get(around);
  }
}

function pathsTo(place: Place): string[] {
  return place.map((_, index) => place.slice(0, index + 1).join('/'));
}
