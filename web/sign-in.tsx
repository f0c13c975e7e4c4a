import { useState, type ReactNode } from 'react';
import { Notice } from './parts/notice.tsx';
import { signInWith, storedToken } from './token.ts';

export function SignIn(): ReactNode {
  const [token, setToken] = useState('');
  return (
    <main className="sign-in">
      <form
        className="card"
        onSubmit={(event) => {
          event.preventDefault();
          signInWith(token.trim());
        }}
      >
        <img src="/icon.svg" alt="" />
        <h1>Sign in to Luge</h1>
        <p className="muted">
          Enter the token that this console was given in <code>LUGE_CONSOLE_TOKEN</code>, or its read-only
          one. This browser keeps it until you sign out.
        </p>
        {storedToken() && <Notice level="error" title="That is not the console's token." />}
        <input
          type="password"
          aria-label="Token"
          placeholder="Token"
          pattern="\s*[!-~]+\s*"
          required
          autoFocus
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
        <button className="button primary">Sign in</button>
      </form>
    </main>
  );
}
