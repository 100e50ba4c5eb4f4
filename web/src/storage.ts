// Reads and writes the browser's storage without ever throwing, since it may be full or turned off.

function orElse<Value>(action: () => Value, otherwise: Value): Value {
  try {
    return action();
  } catch {
    return otherwise;
  }
}

function accessTo(area: () => Storage) {
  return {
    read: (key: string): string | null => orElse(() => area().getItem(`sandtutor:${key}`), null),
    /** Returns whether the value was stored. */
    write: (key: string, value: string): boolean =>
      orElse(() => (area().setItem(`sandtutor:${key}`, value), true), false),
    remove: (key: string): void => orElse(() => area().removeItem(`sandtutor:${key}`), undefined),
  };
}

/** What all tabs share, and outlives them. In a class, a key for anything personal must hold the person's. */
export const { read, write, remove } = accessTo(() => localStorage);
/** What only this tab has. */
export const ofTab = accessTo(() => sessionStorage);

export function keysUnder(prefix: string): string[] {
  const keys = orElse(() => Object.keys(localStorage), []);
  return keys.filter((key) => key.startsWith(`sandtutor:${prefix}`)).map((key) =>
    key.replace("sandtutor:", "")
  );
}
