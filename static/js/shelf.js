// A named part of the browser's storage. One storage key for each item, so that two tabs never
// write over one another's list.

export class Shelf {
  // What the storage had no room for lasts as long as the tab.
  #overflow = new Map();

  constructor(name) {
    this.prefix = `${name}:`;
  }

  get isDurable() {
    return this.#overflow.size === 0;
  }

  // Pairs of key and item, in the order of their keys.
  get entries() {
    const stored = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    const keys = new Set([...stored.map((key) => key.slice(this.prefix.length)), ...this.#overflow.keys()]);
    return [...keys].sort().map((key) => [key, this.get(key)]).filter(([, item]) => item);
  }

  get(key) {
    return this.#overflow.get(`${key}`) ?? JSON.parse(localStorage.getItem(this.prefix + key));
  }

  set(key, item) {
    try {
      localStorage.setItem(this.prefix + key, JSON.stringify(item));
      this.#overflow.delete(`${key}`);
    } catch {
      this.#overflow.set(`${key}`, item);
    }
  }

  delete(key) {
    this.#overflow.delete(`${key}`);
    localStorage.removeItem(this.prefix + key);
  }
}
