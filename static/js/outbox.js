// Saves wait in the browser's storage until the server has confirmed them, so that neither a
// closed tab nor a stopped server loses one. The server ignores a save that it already has.

const RETRY_MS = 2000;

export class Outbox {
  #isSending = false;
  #timer;

  // `listener` has saved(entry, revision), refused(entry, message) and changed(trouble).
  constructor(key, url, listener) {
    Object.assign(this, { prefix: `${key}:outbox:`, url, listener });
  }

  // One storage key each, so that two tabs never write over one another's list.
  get entries() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    return keys.sort().map((key) => ({ key, fields: JSON.parse(localStorage.getItem(key)) }));
  }

  add(fields) {
    const key = `${this.prefix}${Date.now()}:${fields.trace}`;
    localStorage.setItem(key, JSON.stringify(fields));
    this.send();
  }

  async send() {
    if (this.#isSending) return this.listener.changed();
    clearTimeout(this.#timer);
    this.#isSending = true;
    let trouble;
    for (let entry; !trouble && (entry = this.entries[0]); ) {
      this.listener.changed();
      trouble = await this.#deliver(entry);
    }
    this.#isSending = false;
    if (trouble) this.#timer = setTimeout(() => this.send(), RETRY_MS);
    this.listener.changed(trouble ?? null);
  }

  // Resolves to what keeps the entry from being delivered, if anything does.
  async #deliver({ key, fields }) {
    let response, answer;
    try {
      response = await fetch(this.url, {
        method: "POST",
        headers: { Accept: "application/json", "X-CSRFToken": csrfToken() },
        body: new URLSearchParams(fields),
        redirect: "manual",
        signal: AbortSignal.timeout(40_000),
      });
      if (response.type === "opaqueredirect" || response.status === 403) return "signed out";
      if (response.status >= 500) return "offline";
      answer = await response.json();
    } catch {
      return "offline";
    }
    localStorage.removeItem(key);
    if (!response.ok) return void this.listener.refused(fields, answer.error);

    // A later edit of the same trace was written on top of this one.
    for (const later of this.entries.filter((entry) => entry.fields.trace === fields.trace)) {
      localStorage.setItem(later.key, JSON.stringify({ ...later.fields, revision: answer.revision }));
    }
    this.listener.saved(fields, answer.revision);
  }
}

// Read each time, since signing in again in another tab replaces it.
function csrfToken() {
  return document.cookie.match(/(?:^|; )firstfault_csrf=([^;]+)/)?.[1] ?? "";
}
