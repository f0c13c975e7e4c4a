/** What a connection in the config file has filled in: `${NAME}`, `${NAME:-default}` or `${file:PATH}`. */
export const placeholders = /\$\{(?:(?<name>\w+)(?::-(?<fallback>[^}]*))?|file:(?<file>[^}]+))\}/;
