import { createContext, use } from 'react';

/** False for someone who signed in with the read-only token. The server refuses them whatever a page shows. */
export const MayAct = createContext(true);

export function useMayAct(): boolean {
  return use(MayAct);
}
