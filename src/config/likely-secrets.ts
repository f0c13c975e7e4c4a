import { isNumber, isTime, type Column } from '../core/column.ts';

/** How a name ends says what it holds: `reset_token` is one, and `token_count` is not. */
const secrets = [
  'pass(word|wd|phrase)?|pwd?|secret|token|jwt|credentials?|salt',
  '(api|private|secret|access|signing|encryption|master|auth|session)_?key',
  '(recovery|backup)_codes?|(totp|otp|mfa)_(seed|key)|connection_string',
];
const numericSecrets = ['[th]?otp(_code)?|pass_?code|pin|cv[cv]|(reset|verification|mfa)_code'];

/** Words after the name that only say in which form it is kept. */
const forms =
  '(_?(hash(ed)?|digest|sha\\d*|md5|bcrypt|enc(rypted)?|ciphertext|plain(text)?|value|pem|\\d+))*';

/** Names that end like a secret's, and seldom are one. */
const harmless =
  /(^|_)((page|next|sync|continuation|idempotency)_token|(boarding|day|season|first|second)_pass)$/;

const endingIn = (names: readonly string[]): RegExp => new RegExp(`(^|_)(${names.join('|')})${forms}$`);
const [secretText, secretNumber] = [endingIn([...secrets, ...numericSecrets]), endingIn(numericSecrets)];

/** A guess from names and types. A person must confirm it. */
export function likelySecrets(columns: readonly Column[]): string[] {
  return columns.filter(isLikelySecret).map(({ name }) => name);
}

function isLikelySecret({ name, type }: Column): boolean {
  if (type.kind === 'boolean' || isTime(type)) return false;
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_');
  return (isNumber(type) ? secretNumber : secretText).test(words) && !harmless.test(words);
}
