// The line of traces: those this tab has been through, the one on screen, and a few fetched ahead.

const MOST_AHEAD = 5;
const FEWEST_AHEAD = 3;
const RETRY_MS = 2000;
const PATIENCE_MS = 30_000;

export class Line {
  position = 0;
  // What keeps more traces from being fetched: null, "offline" or "signed out".
  trouble = null;
  #isFetching = false;

  // `unsent()` gives the ids of finished traces that the server still takes to be waiting.
  constructor(url, { cards, progress }, { unsent, changed }) {
    Object.assign(this, { url, cards, unsent, changed });
    this.doneBefore = progress.done;
    this.#noteWhatIsLeft(progress);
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
    if (this.#isFetching || this.beyond === 0 || ahead > FEWEST_AHEAD) return;
    this.#isFetching = true;
    this.trouble = await this.#fetch(Math.min(MOST_AHEAD, MOST_AHEAD - ahead));
    this.changed();
    if (this.trouble) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    this.#isFetching = false;
    this.fill();
  }

  async #fetch(count) {
    const url = new URL(this.url);
    const stillWaiting = this.cards.filter((card) => !card.isFinished || card.outcome === "later");
    const held = new Set([...stillWaiting.reverse().map((card) => card.id), ...this.unsent()]);
    for (const id of held) url.searchParams.append("held", id);
    url.searchParams.set("count", count);
    try {
      const response = await fetch(url, {
        headers: { Accept: "application/json" },
        redirect: "manual",
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
      if (response.type === "opaqueredirect") return "signed out";
      const { cards, progress } = await response.json();
      this.cards.push(...cards);
      this.#noteWhatIsLeft(progress);
      return null;
    } catch {
      return "offline";
    }
  }

  #noteWhatIsLeft({ done, total, time_left: timeLeft }) {
    this.beyond = total === null ? null : total - done;
    this.timeLeft = timeLeft;
  }
}
