// The line of traces: those this tab has been through, the one on screen, and a few fetched ahead.

const FETCHED_AT_ONCE = 5;
const FEWEST_AHEAD = 3;
const RETRY_MS = 2000;
const PATIENCE_MS = 30_000;

export class Line {
  position = 0;
  // What keeps more traces from being fetched: null, "offline" or "signed out".
  trouble = null;
  #isFetching = false;
  #lastFetched = 0;

  // `unsent()` gives the ids of finished traces that the server still takes to be waiting.
  constructor(url, { cards, done, beyond, timeLeft }, { unsent, changed }) {
    Object.assign(this, { url, cards, doneBefore: done, beyond, timeLeft, unsent, changed });
  }

  get current() {
    return this.cards[this.position];
  }

  // Only the server's word ends the line: a failed request never does.
  get isOver() {
    return !this.current && this.beyond === 0;
  }

  // Counted here, since the server hears of each save a moment later.
  get progress() {
    const fresh = this.cards.filter((card) => !card.wasDone);
    const done = this.doneBefore + fresh.filter((card) => card.isFinished).length;
    const total = this.beyond === null ? null : this.doneBefore + fresh.length + this.beyond;
    return { done, total, timeLeft: this.timeLeft };
  }

  async fill() {
    const ahead = this.cards.length - this.position - 1;
    if (this.#isFetching || this.beyond === 0 || ahead >= FEWEST_AHEAD) return;
    this.#isFetching = true;
    this.trouble = await this.#fetch();
    this.changed();
    if (this.trouble) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    this.#isFetching = false;
    this.fill();
  }

  async #fetch() {
    const url = new URL(this.url);
    const stillWaiting = this.cards.filter((card) => !card.isFinished || card.outcome === "later");
    const held = new Set([...stillWaiting.reverse().map((card) => card.id), ...this.unsent()]);
    for (const id of held) url.searchParams.append("held", id);
    url.searchParams.set("count", FETCHED_AT_ONCE);
    url.searchParams.set("after", this.#lastFetched);
    try {
      const response = await fetch(url, {
        headers: { Accept: "application/json" },
        redirect: "manual",
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
      if (response.type === "opaqueredirect") return "signed out";
      const { cards, beyond, timeLeft } = await response.json();
      this.cards.push(...cards);
      this.#lastFetched = cards.at(-1)?.id ?? 0;
      Object.assign(this, { beyond, timeLeft });
      return null;
    } catch {
      return "offline";
    }
  }
}
