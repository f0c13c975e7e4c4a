// The token is kept for this address, in all of the browser's tabs, until the user signs out.
const key = 'luge.token';

export function storedToken(): string | undefined {
  return localStorage.getItem(key) ?? undefined;
}

/** Without a token it signs out. The page starts afresh, so that nothing stays on it that the last token was shown. */
export function signInWith(token: string | undefined): void {
  if (token === undefined) localStorage.removeItem(key);
  else localStorage.setItem(key, token);
  location.reload();
}

// Only other tabs are told.
addEventListener('storage', (event) => (event.key ?? key) === key && location.reload());
