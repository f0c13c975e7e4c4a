// The search attributes that workflows carry where Temporal's namespace has them.

export const shareAttribute = { name: 'LugeShare', type: 'KEYWORD' } as const;
export const tableAttribute = { name: 'LugeTable', type: 'KEYWORD' } as const;
export const attributeNames = [shareAttribute.name, tableAttribute.name];

export interface SearchAttribute {
  readonly key: typeof shareAttribute | typeof tableAttribute;
  readonly value: string;
}

export function searchAttributesOf(share: string, table?: string): SearchAttribute[] {
  return [
    { key: shareAttribute, value: share },
    ...(table === undefined ? [] : [{ key: tableAttribute, value: table }]),
  ];
}
