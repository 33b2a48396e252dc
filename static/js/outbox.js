// Saves wait in the browser's storage until the server has confirmed them, so that neither a
// closed tab nor a stopped server loses one. The server ignores a save that it already has.

const RETRY_MS = 2000;
const PATIENCE_MS = 40_000;
// A browser finishes a request after its page has gone, but only up to 64 KB.
const LONGEST_KEPT_ALIVE = 30_000;

export class Outbox {
  // What keeps saves from being delivered: null, "offline" or "signed out".
  trouble = null;
  #isSending = false;
  #timer;
  #lastKey = 0;

  // `listener` has saved(fields, revision), refused(fields, message) and changed().
  constructor(shelf, url, listener) {
    Object.assign(this, { shelf, url, listener });
    addEventListener("online", () => this.send());
    addEventListener("pagehide", () => this.#sendBeforeLeaving());
  }

  get waiting() {
    return this.shelf.entries.map(([, fields]) => fields);
  }

  add(fields) {
    this.#lastKey = Math.max(Date.now(), this.#lastKey + 1);
    this.shelf.set(`${this.#lastKey}:${fields.trace}`, fields);
    this.send();
  }

  async send() {
    if (this.#isSending) return;
    clearTimeout(this.#timer);
    this.#isSending = true;
    for (let entry; (entry = this.shelf.entries[0]); ) {
      this.trouble = await this.#deliver(...entry);
      this.listener.changed();
      if (this.trouble) break;
    }
    this.#isSending = false;
    if (this.waiting.length) this.#timer = setTimeout(() => this.send(), RETRY_MS);
    else this.trouble = null;
    this.listener.changed();
  }

  async #deliver(key, fields) {
    let response, answer;
    try {
      response = await this.#post(fields);
      if (response.type === "opaqueredirect" || response.status === 403) return "signed out";
      answer = await response.json();
    } catch {
      return "offline";
    }
    // Only Firstfault's own answer settles a save, and not that of a proxy in between.
    if (response.status >= 500 || !(answer?.revision || answer?.error)) return "offline";
    if (response.ok) {
      // A later edit of the same trace was written on top of this one.
      for (const [laterKey, later] of this.shelf.entries) {
        const follows = later.trace === fields.trace && later.revision === fields.revision;
        if (follows) this.shelf.set(laterKey, { ...later, revision: answer.revision });
      }
      this.listener.saved(fields, answer.revision);
    } else {
      this.listener.refused(fields, answer.error);
    }
    this.shelf.delete(key);
    return null;
  }

  // They stay in the outbox, since nobody is left to hear the answer. Two saves of one trace
  // could overtake each other, so only the first goes.
  #sendBeforeLeaving() {
    const firstByTrace = new Map(this.waiting.reverse().map((fields) => [fields.trace, fields]));
    for (const fields of firstByTrace.values()) this.#post(fields).catch(() => {});
  }

  #post(fields) {
    const body = new URLSearchParams(fields);
    return fetch(this.url, {
      method: "POST",
      headers: { Accept: "application/json", "X-CSRFToken": csrfToken() },
      body,
      redirect: "manual",
      keepalive: `${body}`.length < LONGEST_KEPT_ALIVE,
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
  }
}

// Read each time, since signing in again in another tab replaces it.
function csrfToken() {
  return document.cookie.match(/(?:^|; )firstfault_csrf=([^;]+)/)?.[1] ?? "";
}
