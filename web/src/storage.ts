// Reads and writes localStorage without ever throwing, since it may be full or turned off.

function orElse<Value>(action: () => Value, otherwise: Value): Value {
  try {
    return action();
  } catch {
    return otherwise;
  }
}

export function read(key: string): string | null {
  return orElse(() => localStorage.getItem(`sandtutor:${key}`), null);
}

/** Returns whether the value was stored. */
export function write(key: string, value: string): boolean {
  return orElse(() => (localStorage.setItem(`sandtutor:${key}`, value), true), false);
}

export function remove(key: string): void {
  orElse(() => localStorage.removeItem(`sandtutor:${key}`), undefined);
}

export function keysUnder(prefix: string): string[] {
  const keys = orElse(() => Object.keys(localStorage), []);
  return keys.filter((key) => key.startsWith(`sandtutor:${prefix}`)).map((key) =>
    key.replace("sandtutor:", "")
  );
}
