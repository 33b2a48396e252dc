// The pin of the note being written: set by a selection, by a step, or by words in quotation marks.

import { find } from "./page.js";
import { describe, drawPin, pinOfQuotation, pinOfSelection } from "./pins.js";

export class Pinning {
  pin = null;
  #isQuoted = false;

  // `changed()` hears of each pin that is set or removed by hand.
  constructor({ stage, box, changed }) {
    Object.assign(this, { stage, box, changed });
    find("unpin").addEventListener("click", () => this.#setByHand(null));
    document.addEventListener("selectionchange", () => {
      const chosen = document.activeElement !== box && pinOfSelection(stage);
      if (chosen) this.#setByHand(chosen);
    });
  }

  restore(pin) {
    this.#isQuoted = false;
    this.#set(pin, { reveal: true });
  }

  followQuotation() {
    if (this.pin && !this.#isQuoted) return;
    this.#set(pinOfQuotation(this.stage, this.box.value));
    this.#isQuoted = Boolean(this.pin);
  }

  pinStep() {
    const step = this.stage.querySelector(".at[data-part], .at [data-part]");
    const chosen = pinOfSelection(this.stage) ?? (step && { part: step.dataset.part });
    if (!chosen) return;
    this.#setByHand(chosen);
    this.box.focus();
  }

  #setByHand(pin) {
    this.#isQuoted = false;
    this.#set(pin);
    this.changed();
  }

  #set(pin, options) {
    this.pin = pin || null;
    drawPin(this.stage, this.pin, options);
    find("pin").hidden = !pin;
    find("pin").firstElementChild.textContent = pin ? `Pinned to ${describe(pin)}` : "";
  }
}
